//! Quoted strings, whose content is scanned as text again.

use super::Scanner;
use crate::hits::Hit;
use crate::names::Kind;
use crate::separators::separator_after;
use crate::shapes::PEM_START;
use crate::text::{Quoted, byte_at, byte_before, is_base64, is_identifier, skip};
use crate::values::secret_part;

/// A string of base64 that is this long is an image or a file.
const MIN_BLOB: usize = 256;

impl Scanner<'_> {
    /// Escapes whose opening quote is missing, as in the tail of a log line.
    pub(super) fn backslashes(&mut self, start: usize) -> usize {
        let end = skip(self.text, start, |byte| byte == b'\\');
        match byte_at(self.text, end) {
            b'n' | b'r' | b't' => end + 1,
            quote @ (b'"' | b'\'') if (end - start) % 2 == 1 => {
                let rest = Quoted::read(self.text, start, quote);
                self.descend(rest.escaping, rest.content.clone());
                rest.content.end
            }
            _ => end,
        }
    }

    /// The string that opens at `at`, unless the quote is an apostrophe or a stray one.
    pub(super) fn quoted(&self, at: usize) -> Option<Quoted> {
        let (text, quote) = (self.text, self.text[at]);
        let before = byte_before(text, at);
        let is_prefix = || b"bfru".contains(&before) && !is_identifier(byte_before(text, at - 1));
        let ends_colour = || before == b'm' && text[at.saturating_sub(6)..at].contains(&0x1b);
        if before == b'\\' || is_identifier(before) && !is_prefix() && !ends_colour() {
            return None;
        }
        let string = Quoted::read(text, at + 1, quote);
        let is_string = if string.is_closed() {
            !is_identifier(byte_at(text, string.end))
        } else {
            string.end == text.len() || quote == b'"' && !text[at + 1..].starts_with(PEM_START)
        };
        is_string.then_some(string)
    }

    pub(super) fn string(&mut self, at: usize) -> usize {
        let text = self.text;
        let Some(string) = self.quoted(at) else { return at + 1 };
        // `headers["Authorization"] = …` has a bracket between the name and the separator.
        let is_index = byte_at(text, string.end) == b']' && byte_before(text, at) == b'[';
        let separator = separator_after(text, string.end + usize::from(is_index), !is_index);
        if let Some((separator, value)) = separator.filter(|_| !text[..at].ends_with(b"? ")) {
            if is_index {
                self.nesting.close();
            }
            self.inside(&string);
            let key = string.with_decoded(text, |name| self.key(name, at..string.end, true));
            return self.value(&key, separator, value);
        }
        self.string_value(&string, self.nesting.kind().filter(|_| self.is_element(at)));
        self.listed_pair(at, &string).unwrap_or(string.end)
    }

    pub(super) fn string_value(&mut self, string: &Quoted, kind: Option<Kind>) -> usize {
        let before = self.hits.len();
        if let Some(kind) = kind {
            string.escaping.look_inside(self.text, string.content.clone(), self.hits, |value, hits| {
                hits.extend(secret_part(kind, value).map(Hit::from));
            });
        }
        if self.hits.len() == before {
            self.inside(string);
        }
        string.end
    }

    fn inside(&mut self, string: &Quoted) {
        let content = &self.text[string.content.clone()];
        if string.is_word {
            self.shapes_in_word(string.content.clone());
        } else if content.len() < MIN_BLOB || !content.iter().all(|&byte| is_base64(byte)) {
            self.descend(string.escaping, string.content.clone());
        }
    }
}
