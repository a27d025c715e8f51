//! Elements, blocks, ICU messages and interpolations. It recovers from every fault, and never recurses.

use std::ops::Range;

use super::expression::{self, Grammar};
use super::{Attribute, Block, Dialect, Element, Syntax, Template, binding_of, html, is_name_byte};

const BLOCKS: [&str; 11] =
    ["if", "else", "for", "empty", "switch", "case", "default", "defer", "placeholder", "loading", "error"];
/// How many unclosed elements an end tag may reach across, which keeps broken markup linear.
const MAX_UNCLOSED: usize = 256;

#[derive(Clone, Copy)]
enum Open {
    Element(usize),
    Block(usize),
    /// A case of an ICU message.
    Case,
}

struct Parser<'t> {
    text: &'t str,
    at: usize,
    has_blocks: bool,
    open: Vec<Open>,
    open_cases: usize,
    /// The depth at which `ngNonBindable`, and foreign content, began.
    inert_from: Option<usize>,
    foreign_from: Option<usize>,
    out: Template,
}

pub fn parse(text: &str, dialect: Dialect) -> Template {
    let (has_blocks, out) = (dialect == Dialect::Blocks, Template::default());
    let mut parser = Parser {
        text,
        at: 0,
        has_blocks,
        open: vec![],
        open_cases: 0,
        inert_from: None,
        foreign_from: None,
        out,
    };
    while parser.at < text.len() {
        parser.step();
    }
    for open in std::mem::take(&mut parser.open) {
        if let Open::Block(index) = open {
            let name = parser.out.blocks[index].name.clone();
            parser.fail(name.start - 1, format!("The @{} block is not closed", &text[name]));
        }
    }
    parser.out
}

impl<'t> Parser<'t> {
    fn rest(&self) -> &'t [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn peek(&self) -> u8 {
        self.rest().first().copied().unwrap_or(0)
    }

    fn skip(&mut self, mut wanted: impl FnMut(u8) -> bool) -> Range<usize> {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        start..self.at
    }

    fn skip_space(&mut self) {
        self.skip(|byte| byte <= b' ');
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token.as_bytes());
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    /// Up to `end`, which is passed over.
    fn until(&mut self, end: &str, what: &str) -> Range<usize> {
        let (start, found) = (self.at, memchr::memmem::find(self.rest(), end.as_bytes()));
        if found.is_none() {
            self.fail(start, format!("{what} is not closed"));
        }
        self.at = found.map_or(self.text.len(), |length| start + length + end.len());
        start..found.map_or(self.text.len(), |length| start + length)
    }

    /// Up to a byte outside quotes and parentheses.
    fn until_unquoted(&mut self, ends: &[u8]) -> Range<usize> {
        let (mut quote, mut depth, mut is_escaped) = (0, 0, false);
        self.skip(|byte| {
            match byte {
                _ if std::mem::take(&mut is_escaped) => {}
                b'\\' => is_escaped = true,
                _ if quote != 0 => quote = if byte == quote { 0 } else { quote },
                b'"' | b'\'' | b'`' => quote = byte,
                _ if ends.contains(&byte) && (depth == 0 || byte == b';') => return false,
                b'(' => depth += 1,
                b')' => depth -= 1,
                _ => {}
            }
            true
        })
    }

    fn fail(&mut self, at: usize, why: String) {
        self.out.errors.push((at, why));
    }

    fn expression(&mut self, range: Range<usize>, grammar: Grammar) {
        if self.inert_from.is_none() {
            expression::scan(self.text, range, grammar, &mut self.out);
        }
    }

    fn is_at_tag(&self) -> bool {
        matches!(self.rest(), [b'<', b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'!', ..])
    }

    fn step(&mut self) {
        match self.peek() {
            b'<' if self.eat("<!--") => drop(self.until("-->", "A comment")),
            b'<' if self.eat("<![CDATA[") => drop(self.until("]]>", "A CDATA section")),
            b'<' if self.eat("<!") || self.eat("<?") => drop(self.until(">", "A declaration")),
            b'<' if self.eat("</") => self.end_tag(),
            b'<' if self.is_at_tag() => self.start_tag(),
            b'{' if self.rest().starts_with(b"{{") => self.interpolation(true),
            b'{' => self.message(),
            b'}' if self.open_cases > 0 => self.end_case(),
            b'}' if self.has_blocks => self.end_block(),
            b'@' if self.has_blocks => self.block(),
            _ => {
                self.at += 1;
                self.skip(|byte| !matches!(byte, b'<' | b'{' | b'}' | b'@'));
            }
        }
    }

    /// One that a tag interrupts, or that never ends, is plain text.
    fn interpolation(&mut self, ends_at_tag: bool) {
        self.at += 2;
        let (start, mut quote, mut in_comment) = (self.at, 0, false);
        while self.at < self.text.len() && !(ends_at_tag && self.is_at_tag()) {
            match self.rest() {
                [b'}', b'}', ..] if quote == 0 => {
                    if self.text[start..self.at].trim().is_empty() && self.inert_from.is_none() {
                        self.fail(start - 2, "An interpolation is blank".into());
                    }
                    self.expression(start..self.at, Grammar::Expression);
                    self.at += 2;
                    return;
                }
                // The compiler takes the character after the slashes unseen, even one that starts a tag.
                [b'/', b'/', _, ..] if quote == 0 => (self.at, in_comment) = (self.at + 2, true),
                [b'\\', _, ..] => self.at += 1,
                [byte, ..] if *byte == quote => quote = 0,
                [byte @ (b'"' | b'\'' | b'`'), ..] if quote == 0 && !in_comment => quote = *byte,
                _ => {}
            }
            self.at += 1;
        }
    }

    fn interpolations_in(&mut self, range: Range<usize>) {
        let (whole, after) = (self.text, self.at);
        (self.text, self.at) = (&whole[..range.end], range.start);
        while let Some(found) = self.rest().windows(2).position(|pair| pair == b"{{") {
            self.at += found;
            self.interpolation(false);
        }
        (self.text, self.at) = (whole, after);
    }

    /// `{count, plural, =1 {one} other {more}}`
    fn message(&mut self) {
        let start = self.at;
        self.at += 1;
        let subject = self.skip(|byte| !matches!(byte, b',' | b'{' | b'}' | b'<'));
        let has_kind = self.eat(",") && !self.skip(|byte| byte <= b' ' || is_name_byte(byte)).is_empty();
        if !(has_kind && self.eat(",")) {
            self.at = start + 1;
            return self.fail(start, "`{` starts no ICU message; write {{ '{' }} for the character".into());
        }
        self.expression(subject, Grammar::Expression);
        self.next_case();
    }

    fn next_case(&mut self) {
        self.skip(|byte| !matches!(byte, b'{' | b'}'));
        if self.eat("{") {
            self.open.push(Open::Case);
            self.open_cases += 1;
        } else if !self.eat("}") {
            self.fail(self.at, "An ICU message is not closed".into());
        }
    }

    fn end_case(&mut self) {
        self.at += 1;
        self.close_from(self.open.iter().rposition(|open| matches!(open, Open::Case)).unwrap_or(0));
        self.next_case();
    }

    fn block(&mut self) {
        self.at += 1;
        let name = self.skip(is_name_byte);
        if &self.text[name.clone()] == "let" && self.peek() <= b' ' {
            self.skip(|byte| byte <= b' ' || is_name_byte(byte));
            let value = self.eat("=").then(|| self.until_unquoted(b";"));
            return match value.filter(|_| self.eat(";")) {
                Some(value) => self.expression(value, Grammar::Expression),
                None => self.fail(name.start - 1, "@let needs a name, `=`, a value and `;`".into()),
            };
        }
        if !BLOCKS.contains(&&self.text[name.clone()]) {
            return;
        }
        self.skip(|byte| byte <= b' ' || is_name_byte(byte));
        let mut parameters = Vec::new();
        if self.eat("(") {
            while self.at < self.text.len() && !self.eat(")") {
                let parameter = self.until_unquoted(b";)");
                self.expression(parameter.clone(), Grammar::Micro);
                parameters.push(parameter);
                self.skip(|byte| byte <= b' ' || byte == b';');
            }
            self.skip_space();
        }
        let has_track = parameters.iter().any(|it| self.text[it.clone()].trim_start().starts_with("track"));
        if &self.text[name.clone()] == "for" && !has_track && self.inert_from.is_none() {
            self.fail(name.start - 1, "@for needs a `track` expression".into());
        }
        if self.eat("{") {
            self.open.push(Open::Block(self.out.blocks.len()));
            self.out.blocks.push(Block { name, parameters, body: self.at..self.text.len() });
        } else if !self.eat(";") {
            self.fail(name.start - 1, format!("The @{} block lacks its `{{`", &self.text[name]));
        }
    }

    fn end_block(&mut self) {
        let at = self.at;
        self.at += 1;
        if !self.close(|_, open| matches!(open, Open::Block(_))) {
            self.fail(at, "`}` closes no block, or an element in the block is not closed".into());
        }
    }

    fn name_of(&self, open: Open) -> Option<&'t str> {
        let Open::Element(index) = open else { return None };
        Some(&self.text[self.out.elements[index].name.clone()])
    }

    /// Closes the nearest match. False if there is none, or if something in it needed closing first.
    fn close(&mut self, matches: impl Fn(&Self, Open) -> bool) -> bool {
        let mut nearest_first = self.open.iter().enumerate().rev().take(MAX_UNCLOSED);
        let Some((depth, _)) = nearest_first.find(|(_, open)| matches(self, **open)) else { return false };
        let is_clean =
            self.open[depth + 1..].iter().all(|&it| self.name_of(it).is_some_and(html::is_closed_by_parent));
        self.close_from(depth);
        is_clean
    }

    fn close_from(&mut self, depth: usize) {
        for open in self.open.drain(depth..) {
            match open {
                Open::Element(index) => self.out.elements[index].extent.end = self.at,
                Open::Block(index) => self.out.blocks[index].body.end = self.at,
                Open::Case => self.open_cases -= 1,
            }
        }
        self.inert_from.take_if(|from| *from >= depth);
        self.foreign_from.take_if(|from| *from >= depth);
    }

    fn tag_name(&mut self) -> Range<usize> {
        self.skip(|byte| byte > b' ' && !matches!(byte, b'>' | b'<' | b'/' | b'"' | b'\'' | b'='))
    }

    fn end_tag(&mut self) {
        let start = self.at - 2;
        self.skip_space();
        let name = &self.text[self.tag_name()];
        self.skip_space();
        let local = |name: &'t str| name.rsplit(':').next().unwrap_or(name);
        let is_named = |parser: &Self, open| {
            parser.name_of(open).is_some_and(|it| local(it).eq_ignore_ascii_case(local(name)))
        };
        if !self.eat(">") {
            self.fail(start, format!("The end tag of <{name}> lacks its `>`"));
        } else if !self.close(is_named) {
            self.fail(start, format!("</{name}> closes no open element, or an element in it is not closed"));
        }
    }

    fn start_tag(&mut self) {
        let start = self.at;
        self.at += 1;
        let range = self.tag_name();
        let name = &*html::lowercase(&self.text[range.clone()]);
        if self
            .open
            .last()
            .and_then(|&it| self.name_of(it))
            .is_some_and(|it| html::is_closed_by_child(&html::lowercase(it), name))
        {
            let after_name = std::mem::replace(&mut self.at, start);
            self.close_from(self.open.len() - 1);
            self.at = after_name;
        }
        let (first, depth) = (self.out.attributes.len(), self.open.len());
        while self.attribute() {}
        let attributes = first..self.out.attributes.len();
        let is_inert = self.inert_from.is_some();
        if self.out.attributes[first..].iter().any(|it| &self.text[it.name.clone()] == "ngNonBindable") {
            self.inert_from.get_or_insert(depth);
        }
        if matches!(name, "svg" | "math") || name.contains(':') {
            self.foreign_from.get_or_insert(depth);
        }
        let parent = self
            .open
            .iter()
            .rev()
            .find_map(|open| if let Open::Element(it) = open { Some(*it) } else { None });
        self.open.push(Open::Element(self.out.elements.len()));
        self.out.elements.push(Element {
            name: range,
            extent: start..self.text.len(),
            is_inert,
            parent,
            attributes,
        });
        let (closes_itself, is_html) = (self.eat("/>"), self.foreign_from.is_none());
        if closes_itself && is_html && html::needs_end_tag(name) {
            self.fail(start, format!("<{name}> cannot close itself"));
        } else if !closes_itself && !self.eat(">") {
            self.fail(start, format!("The start tag of <{name}> is not ended"));
        }
        if closes_itself || html::is_void(name) {
            self.close_from(depth);
        } else if matches!(name, "script" | "style" | "textarea") || (name == "title" && is_html) {
            let content = self.raw_text(name);
            if matches!(name, "textarea" | "title") {
                self.interpolations_in(content);
            }
            self.close_from(depth);
        }
    }

    /// Up to the end tag of `name`, which is passed over.
    fn raw_text(&mut self, name: &str) -> Range<usize> {
        let start = self.at;
        while let Some(length) = memchr::memmem::find(self.rest(), b"</") {
            let end = self.at + length;
            self.at = end + 2;
            self.skip_space();
            let is_named = self.text[self.tag_name()].eq_ignore_ascii_case(name);
            self.skip_space();
            if is_named && self.eat(">") {
                return start..end;
            }
        }
        self.at = self.text.len();
        self.fail(start, format!("<{name}> is not closed"));
        start..self.at
    }

    fn attribute(&mut self) -> bool {
        self.skip_space();
        let (start, mut depth) = (self.at, 0);
        if self.eat("//") || self.eat("/*") {
            self.until(if self.text[start..].starts_with("//") { "\n" } else { "*/" }, "A comment");
            return true;
        }
        let name = if self.peek() == b'[' {
            self.skip(|byte| {
                depth += i32::from(byte == b'[') - i32::from(byte == b']');
                if depth > 0 { byte != b'\n' } else { byte > b' ' && !b"></\"'=".contains(&byte) }
            })
        } else {
            self.tag_name()
        };
        if name.is_empty() && self.peek() != b'=' {
            return false;
        }
        self.skip_space();
        let mut value = name.end..name.end;
        if self.eat("=") {
            self.skip_space();
            value = match ["\"", "'"].into_iter().find(|quote| self.eat(quote)) {
                Some(quote) => self.until(quote, "An attribute's value"),
                None if self.rest().starts_with(b"{{") => self.skip(|byte| byte != b'>'),
                None => self.tag_name(),
            };
        }
        match binding_of(&self.text[name.clone()]) {
            (Syntax::Property, _) => self.expression(value.clone(), Grammar::Expression),
            (Syntax::Event, _) => self.expression(value.clone(), Grammar::Action),
            (Syntax::Structural, _) => self.expression(value.clone(), Grammar::Micro),
            (Syntax::Plain, name) if name == "i18n" || name.starts_with("i18n-") => {}
            (Syntax::Plain, _) => self.interpolations_in(value.clone()),
        }
        self.out.attributes.push(Attribute { name, value });
        true
    }
}
