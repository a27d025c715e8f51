//! Splits a script into tokens without parsing it, so that its nesting can be measured first.
//!
//! Only a parser can always tell a regular expression from a division. So each is replaced here with something that is
//! as opaque and has no slash, and the parser cannot see other tokens than these. A wrong guess is a syntax error.

use oxc_syntax::identifier::{is_identifier_part, is_white_space};
use oxc_syntax::keyword::is_reserved_keyword;
use oxc_syntax::line_terminator::is_line_terminator;

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'t> {
    /// A bracket, or the `${` of a template.
    Open,
    Close,
    /// Empty after a dot, where no word is a keyword.
    Word(&'t str),
    Literal,
    Arrow,
    Mark(char),
}

#[derive(PartialEq)]
enum Bracket {
    Plain,
    /// Of `if (…)` or a loop, which a statement follows.
    Head,
    Template,
}

pub struct Tokens<'t> {
    text: &'t str,
    at: usize,
    open: Vec<Bracket>,
    last: Token<'t>,
    /// Whether the last token can end an expression.
    is_after_value: bool,
    is_in_template: bool,
    /// The text for the parser, with every offset kept.
    pub plain: Vec<u8>,
}

impl<'t> Iterator for Tokens<'t> {
    /// An offset, a token, and whether that starts a line after a whole expression.
    type Item = (usize, Token<'t>, bool);

    fn next(&mut self) -> Option<Self::Item> {
        if std::mem::take(&mut self.is_in_template) {
            (self.last, self.is_after_value) = self.template();
            return Some((self.at, self.last, false));
        }
        let is_on_new_line = self.skip_space();
        let (start, first) = (self.at, self.rest().chars().next()?);
        let was_after_value = self.is_after_value;
        self.at += first.len_utf8();
        (self.last, self.is_after_value) = self.token(start, first, is_on_new_line);
        Some((start, self.last, is_on_new_line && was_after_value))
    }
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            at: 0,
            open: Vec::new(),
            last: Token::Open,
            is_after_value: false,
            is_in_template: false,
            plain: text.into(),
        }
    }

    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn skip(&mut self, mut wanted: impl FnMut(char) -> bool) {
        self.at += self.rest().find(|it| !wanted(it)).unwrap_or(self.rest().len());
    }

    fn eat(&mut self, wanted: char) -> bool {
        let is_next = self.rest().starts_with(wanted);
        self.at += usize::from(is_next);
        is_next
    }

    /// Up to the first character that `ends` picks and no backslash escapes.
    fn skip_quoted(&mut self, mut ends: impl FnMut(char) -> bool) {
        let mut is_escaped = false;
        self.skip(|it| {
            let goes_on = is_escaped || it == '\\' || !ends(it);
            is_escaped = !is_escaped && it == '\\';
            goes_on
        });
    }

    /// Comments too. Returns whether a line ended.
    fn skip_space(&mut self) -> bool {
        let start = self.at;
        loop {
            self.skip(|it| is_white_space(it) || is_line_terminator(it));
            if self.rest().starts_with("//") || self.rest().starts_with("#!") {
                self.skip(|it| !is_line_terminator(it));
            } else if let Some(comment) = self.rest().strip_prefix("/*") {
                self.at += 2 + comment.find("*/").map_or(comment.len(), |end| end + 2);
            } else {
                return self.text[start..self.at].contains(is_line_terminator);
            }
        }
    }

    /// With whether it can end an expression.
    fn token(&mut self, start: usize, first: char, is_on_new_line: bool) -> (Token<'t>, bool) {
        let is_postfix = self.is_after_value && !is_on_new_line;
        match first {
            '(' | '[' | '{' => {
                let is_head =
                    first == '(' && matches!(self.last, Token::Word("if" | "for" | "while" | "with"));
                self.open.push(if is_head { Bracket::Head } else { Bracket::Plain });
                (Token::Open, false)
            }
            ')' | ']' | '}' => {
                let bracket = self.open.pop();
                self.is_in_template = bracket == Some(Bracket::Template);
                (Token::Close, bracket == Some(Bracket::Plain))
            }
            '`' => self.template(),
            '\'' | '"' => {
                self.skip_quoted(|it| it == first);
                self.eat(first);
                (Token::Literal, true)
            }
            '/' => self.slash(start, is_on_new_line),
            '=' if self.eat('>') => (Token::Arrow, false),
            '!' => (Token::Mark(first), is_postfix),
            '+' | '-' if self.eat(first) => (Token::Mark(first), is_postfix),
            '.' if self.rest().starts_with("..") => {
                self.at += 2;
                (Token::Mark('…'), false)
            }
            // The parser would take the rest of the line for a comment.
            '<' if self.rest().starts_with("!--") => {
                self.plain[self.at + 1] = b' ';
                (Token::Mark(first), false)
            }
            '<' if self.eat('=') => (Token::Mark('≤'), false),
            '0'..='9' => {
                self.skip(|it| it.is_ascii_digit() || it == '_');
                self.eat('.');
                (Token::Literal, true)
            }
            _ if is_identifier_part(first) || first == '#' => self.word(start),
            _ => (Token::Mark(first), false),
        }
    }

    fn word(&mut self, start: usize) -> (Token<'t>, bool) {
        self.skip(is_identifier_part);
        match (self.last, &self.text[start..self.at]) {
            (Token::Mark('.'), _) => (Token::Word(""), true),
            (Token::Word("for"), "await") => (self.last, false),
            (_, "of") => (Token::Word("of"), !self.is_after_value),
            (_, word) => (Token::Word(word), !awaits_more(word)),
        }
    }

    /// Up to the next `${` or the end.
    fn template(&mut self) -> (Token<'t>, bool) {
        loop {
            self.skip_quoted(|it| matches!(it, '`' | '$'));
            if !self.eat('$') {
                self.eat('`');
                return (Token::Literal, true);
            } else if self.eat('{') {
                self.open.push(Bracket::Template);
                return (Token::Open, false);
            }
        }
    }

    fn slash(&mut self, start: usize, is_on_new_line: bool) -> (Token<'t>, bool) {
        let is_after_block = is_on_new_line && self.text[..start].trim_end().ends_with('}');
        // No type starts with a slash, so `unique` or `as` before one is a variable.
        let is_after_name = matches!(self.last, Token::Word(it) if it != "of" && !is_reserved_keyword(it));
        if (self.is_after_value || is_after_name) && !is_after_block {
            self.plain[start] = b'%';
            return (Token::Mark('%'), false);
        }
        let mut is_in_class = false;
        self.skip_quoted(|it| {
            is_in_class = it == '[' || (is_in_class && it != ']');
            (it == '/' && !is_in_class) || is_line_terminator(it)
        });
        let stand_in: &[u8] = if self.eat('/') { b" 0n" } else { b"%" };
        self.skip(is_identifier_part);
        self.plain[start..self.at].fill(b' ');
        self.plain[start..start + stand_in.len()].copy_from_slice(stand_in);
        (Token::Literal, true)
    }
}

fn awaits_more(word: &str) -> bool {
    match word {
        "this" | "super" | "null" | "true" | "false" => false,
        "abstract" | "as" | "asserts" | "infer" | "is" | "keyof" | "readonly" | "satisfies" | "unique" => {
            true
        }
        _ => is_reserved_keyword(word),
    }
}
