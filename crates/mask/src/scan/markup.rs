//! Tags of HTML and XML. A name and its value lie within one tag, and no value runs past its `>`.

use std::ops::Range;

use super::Scanner;
use crate::names::Kind;
use crate::nesting::Role;
use crate::text::{byte_at, contains, is_word, skip};
use crate::values::secret_part;

impl Scanner<'_> {
    /// `<password>value</password>`
    pub(super) fn element(&mut self, name: Range<usize>) -> usize {
        let (text, start) = (self.text, name.end + 1);
        let Some(kind) = self.policy.names.kind(&text[name.clone()]) else { return start };
        let end = skip(text, start, |byte| byte != b'<' && byte != b'\n');
        let is_closed = text[end..].strip_prefix(b"</").is_some_and(|tag| tag.starts_with(&text[name]));
        let part = secret_part(kind, &text[start..end]).filter(|_| is_closed);
        part.map_or(start, |part| self.add(start + part.start..end))
    }

    /// Takes the position of a `<`.
    pub(super) fn tag(&mut self, at: usize) -> usize {
        let (text, policy) = (self.text, self.policy);
        if std::mem::take(&mut self.nesting.is_in_broken_tag) {
            (self.nesting.pair_name, self.nesting.pair_value) = (None, None);
        }
        let name_end = skip(text, at + 1, |byte| is_word(byte) || byte == b':');
        let mut is_script = &text[at + 1..name_end] == b"script";
        if is_script && byte_at(text, name_end) == b'>' {
            return self.script(name_end);
        }
        if !byte_at(text, at + 1).is_ascii_alphabetic() || !byte_at(text, name_end).is_ascii_whitespace() {
            return at + 1;
        }
        let (mut kind, mut value) = (None, None);
        let end = read_attributes(text, name_end, |name, range| {
            let (name, content) = (name.to_ascii_lowercase(), &text[range.clone()]);
            match Role::of(&name) {
                Role::PairName => kind = kind.or(policy.names.kind(content)),
                Role::PairValue => value = Some(range),
                _ if name == b"type" && content.eq_ignore_ascii_case(b"password") => {
                    kind = Some(Kind::Secret)
                }
                _ if name == b"type" => is_script &= content == b"module" || contains(content, "script"),
                _ => {}
            }
        });
        let Some(end) = end else {
            self.nesting.is_in_broken_tag = true;
            return at + 1;
        };
        if let Some((kind, value)) = kind.zip(value)
            && let Some(part) = secret_part(kind, &text[value.clone()])
        {
            self.add(value.start + part.start..value.end);
        }
        self.part(at + 1..end);
        if is_script { self.script(end) } else { end }
    }
}

/// Gives each attribute's name and value, and returns where the tag ends. It may be cut off. A stray quote or
/// `<` means that it is no tag, which keeps a run of near misses linear.
fn read_attributes(text: &[u8], mut at: usize, mut take: impl FnMut(&[u8], Range<usize>)) -> Option<usize> {
    let skip_space = |at| skip(text, at, |byte| byte.is_ascii_whitespace());
    let is_bare = |byte: u8| !byte.is_ascii_whitespace() && !b"<>\"'".contains(&byte);
    loop {
        let start = skip_space(at);
        match text.get(start) {
            None | Some(b'>') => return Some(start),
            Some(&byte) if !is_bare(byte) => return None,
            _ => {}
        }
        let name_end = skip(text, start, |byte| is_bare(byte) && byte != b'=');
        at = skip_space(name_end);
        if byte_at(text, at) != b'=' {
            continue;
        }
        let first = skip_space(at + 1);
        let value = if let quote @ (b'"' | b'\'') = byte_at(text, first) {
            let end = skip(text, first + 1, |byte| byte != quote);
            at = text.len().min(end + 1);
            first + 1..end
        } else {
            at = skip(text, first, is_bare);
            first..at
        };
        take(&text[start..name_end], value);
    }
}
