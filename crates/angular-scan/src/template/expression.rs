//! Finds the pipes of a template expression, and the faults that its tokens show.

use std::ops::Range;

use super::{PipeUse, Template, is_name_byte};

#[derive(Clone, Copy, PartialEq)]
pub enum Grammar {
    Expression,
    /// An event handler: statements, and no pipes.
    Action,
    /// `*ngFor="let a of b"` and block parameters, where words follow each other.
    Micro,
}

struct Group {
    closer: u8,
    /// Where the piped input began.
    start: usize,
    open_ternaries: u32,
}

struct Scanner<'t> {
    text: &'t str,
    grammar: Grammar,
    at: usize,
    groups: Vec<Group>,
    after_value: bool,
    fault: Option<(usize, String)>,
    pipes: &'t mut Vec<PipeUse>,
}

pub fn scan(text: &str, range: Range<usize>, grammar: Grammar, into: &mut Template) {
    let groups = vec![Group { closer: 0, start: range.start, open_ternaries: 0 }];
    let (text, pipes) = (&text[..range.end], &mut into.pipes);
    let mut scanner =
        Scanner { text, grammar, at: range.start, groups, after_value: false, fault: None, pipes };
    scanner.run();
    // The compiler decodes character references first, and these tokens are not decoded.
    let source = &text[range];
    let is_reference = |rest: &str| {
        rest.split_once(';').is_some_and(|(name, _)| name.bytes().all(|it| is_name_byte(it) || it == b'#'))
    };
    if let Some((at, fault)) = scanner.fault.filter(|_| !source.split('&').skip(1).any(is_reference)) {
        into.errors.push((at, format!("{fault} in `{}`", crate::text::one_line(source))));
    }
}

/// Beyond ASCII, only a no-break space can stand outside a string.
fn is_space(byte: u8) -> bool {
    byte <= b' ' || !byte.is_ascii()
}

impl Scanner<'_> {
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn fail(&mut self, why: impl Into<String>) {
        self.fault.get_or_insert((self.at.min(self.text.len()), why.into()));
    }

    fn skip(&mut self, wanted: impl Fn(u8) -> bool) -> Range<usize> {
        let start = self.at;
        while self.at < self.text.len() && wanted(self.peek(0)) {
            self.at += 1;
        }
        start..self.at
    }

    fn restart(&mut self) {
        if let Some(group) = self.groups.last_mut() {
            group.start = self.at;
        }
    }

    fn value(&mut self) {
        if self.after_value && self.grammar != Grammar::Micro {
            self.fail("An operator is missing");
        } else if self.after_value {
            self.restart();
        }
        self.after_value = true;
    }

    fn run(&mut self) {
        let mut last = 0;
        while self.at < self.text.len() {
            match self.peek(0) {
                byte if is_space(byte) => self.at += 1,
                b'/' if self.peek(1) == b'/' => break,
                byte => {
                    self.token(byte, last);
                    last = byte;
                }
            }
        }
        if let Some(group) = self.groups.last().filter(|group| group.closer != 0) {
            self.fail(format!("`{}` is missing", group.closer as char));
        } else if self.groups.iter().any(|group| group.open_ternaries > 0) {
            self.fail("A conditional lacks its `:`");
        } else if !self.after_value && !matches!(last, 0 | b';') && self.grammar != Grammar::Micro {
            self.fail("The expression ends early");
        }
    }

    fn token(&mut self, byte: u8, last: u8) {
        match byte {
            b'\'' | b'"' => self.quoted(byte),
            b'/' if !self.after_value => {
                self.quoted(byte);
                self.skip(is_name_byte);
            }
            b'`' => self.template_text(),
            _ if is_name_byte(byte) || (byte == b'.' && self.peek(1).is_ascii_digit()) => self.word(last),
            b'(' | b'[' | b'{' => {
                self.at += 1;
                let closer = if byte == b'(' { b')' } else { byte + 2 };
                self.groups.push(Group { closer, start: self.at, open_ternaries: 0 });
                self.after_value = false;
            }
            b')' | b']' | b'}' => self.close(byte, last),
            b'|' if self.peek(1) != b'|' => self.pipe(),
            b'!' if self.after_value && self.peek(1) != b'=' => self.at += 1,
            _ => self.operator(byte),
        }
    }

    fn word(&mut self, last: u8) {
        let (start, is_number) = (self.at, matches!(self.peek(0), b'0'..=b'9' | b'.'));
        let word = &self.text[self.skip(|it| is_name_byte(it) || (is_number && it == b'.'))];
        let end = std::mem::replace(&mut self.at, start);
        let is_key = last == b'.' || self.text[end..].trim_start().starts_with(':');
        let is_operator = match word {
            "typeof" | "void" => !is_key,
            "in" | "instanceof" => self.after_value,
            "of" => self.after_value && self.grammar == Grammar::Micro,
            _ => false,
        };
        if !is_operator {
            self.value();
        }
        (self.at, self.after_value) = (end, !is_operator);
        if is_operator && word == "of" {
            self.restart();
        }
    }

    fn quoted(&mut self, quote: u8) {
        self.value();
        self.at += 1;
        let mut in_class = false;
        while self.at < self.text.len() && (self.peek(0) != quote || in_class) {
            in_class = quote == b'/' && (self.peek(0) == b'[' || (in_class && self.peek(0) != b']'));
            self.at += if self.peek(0) == b'\\' { 2 } else { 1 };
        }
        if self.at >= self.text.len() {
            self.fail("A string is not closed");
        }
        self.at += 1;
    }

    /// From a backtick or a `}` to the next `${` or backtick.
    fn template_text(&mut self) {
        self.at += 1;
        while self.at < self.text.len() && self.peek(0) != b'`' {
            if self.peek(0) == b'$' && self.peek(1) == b'{' {
                self.at += 2;
                self.after_value = false;
                return self.groups.push(Group { closer: b'`', start: self.at, open_ternaries: 0 });
            }
            self.at += if self.peek(0) == b'\\' { 2 } else { 1 };
        }
        self.at += 1;
        self.after_value = true;
    }

    fn close(&mut self, byte: u8, last: u8) {
        if !self.after_value && !matches!(last, b'(' | b'[' | b'{' | b',') {
            self.fail(format!("A value is missing before `{}`", byte as char));
        }
        match self.groups.pop_if(|group| group.closer == byte || (group.closer, byte) == (b'`', b'}')) {
            Some(group) if group.closer == b'`' => return self.template_text(),
            Some(group) if group.open_ternaries > 0 => self.fail("A conditional lacks its `:`"),
            Some(_) => {}
            None => self.fail(format!("`{}` closes nothing", byte as char)),
        }
        self.at += 1;
        self.after_value = true;
    }

    fn pipe(&mut self) {
        let input = self.groups.last().map_or(self.at, |group| group.start)..self.at;
        if self.grammar == Grammar::Action {
            self.fail("An event handler cannot use a pipe");
        } else if !self.after_value {
            self.fail("A value is missing before `|`");
        }
        self.at += 1;
        self.skip(is_space);
        match self.skip(is_name_byte) {
            name if name.is_empty() => self.fail("A pipe's name is missing"),
            name => self.pipes.push(PipeUse { name, input }),
        }
        self.after_value = true;
    }

    fn operator(&mut self, byte: u8) {
        const LONG: [&str; 20] = [
            "...", "===", "!==", "**=", "&&=", "||=", "??=", "==", "!=", "<=", ">=", "&&", "||", "??", "=>",
            "**", "+=", "-=", "*=", "/=",
        ];
        let rest = &self.text.as_bytes()[self.at..];
        let is_chain = rest.starts_with(b"?.") && !self.peek(2).is_ascii_digit();
        let length = LONG
            .iter()
            .find(|it| rest.starts_with(it.as_bytes()))
            .map_or(1 + usize::from(is_chain), |it| it.len());
        let is_prefix = matches!(&rest[..length], b"!" | b"+" | b"-" | b"..." | b";" | b"=" | b"#");
        if !self.after_value && !is_prefix && self.grammar != Grammar::Micro {
            self.fail(format!("A value is missing before `{}`", byte as char));
        }
        self.at += length;
        self.after_value = false;
        let Some(group) = self.groups.last_mut() else { return };
        match &rest[..length] {
            b"?" => (group.open_ternaries, group.start) = (group.open_ternaries + 1, self.at),
            b":" if group.open_ternaries > 0 => {
                (group.open_ternaries, group.start) = (group.open_ternaries - 1, self.at)
            }
            b":" if group.closer == b'}'
                || self.pipes.last().is_none_or(|it| it.input.start != group.start) =>
            {
                group.start = self.at;
            }
            b"," | b";" | b"=" => group.start = self.at,
            _ => {}
        }
    }
}
