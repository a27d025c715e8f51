//! Small steps over bytes that the scanners share.

use std::ops::Range;

use crate::escapes::Escaping;

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        byte += 1;
    }
    table
};

/// Part of a name, a flag, a number or a key.
pub(crate) fn is_word(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

pub(crate) fn is_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(crate) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(crate) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// The byte at `at`; past either end, a line end.
pub(crate) fn byte_at(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b'\n')
}

pub(crate) fn byte_before(text: &[u8], at: usize) -> u8 {
    byte_at(text, at.wrapping_sub(1))
}

/// Where the run of accepted bytes that starts at `at` ends.
pub(crate) fn skip(text: &[u8], mut at: usize, accept: impl Fn(u8) -> bool) -> usize {
    while at < text.len() && accept(text[at]) {
        at += 1;
    }
    at
}

/// Where the run of accepted bytes that ends at `at` starts.
pub(crate) fn skip_back(text: &[u8], at: usize, accept: impl Fn(u8) -> bool) -> usize {
    text[..at].iter().rposition(|&byte| !accept(byte)).map_or(0, |last| last + 1)
}

/// Past the terminal colour codes at `at`, if there are any.
pub(crate) fn skip_colour(text: &[u8], mut at: usize) -> usize {
    while byte_at(text, at) == 0x1b && byte_at(text, at + 1) == b'[' {
        let end = skip(text, at + 2, |byte| byte.is_ascii_digit() || byte == b';');
        if byte_at(text, end) != b'm' {
            break;
        }
        at = end + 1;
    }
    at
}

pub(crate) fn contains(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}

/// Whether `word` is in a space-separated list, in any letter case.
pub(crate) fn is_among(word: &[u8], list: &str) -> bool {
    let (list, Some(first)) = (list.as_bytes(), word.first()) else { return false };
    memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), list).any(|start| {
        let end = start + word.len();
        byte_before(list, start) <= b' '
            && byte_at(list, end) <= b' '
            && list
                .get(start..end)
                .is_some_and(|entry| entry.eq_ignore_ascii_case(word) && !word.contains(&b' '))
    })
}

pub(crate) fn has_digit(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit)
}

/// Written like an environment variable.
pub(crate) fn is_upper_case(text: &[u8]) -> bool {
    !text.iter().any(u8::is_ascii_lowercase) && text.iter().any(u8::is_ascii_uppercase)
}

/// Past the `b` of Python's `b'…'`, and the like.
pub(crate) fn skip_string_prefix(text: &[u8], at: usize) -> usize {
    at + usize::from(matches!(text[at..], [b'b' | b'r' | b'u', b'"' | b'\'', ..]))
}

/// The content of the multi-line string of TOML or Python that opens at `at`.
pub(crate) fn triple_quoted(text: &[u8], at: usize) -> Option<Range<usize>> {
    let quotes = text.get(at..at + 3).filter(|quotes| matches!(*quotes, b"\"\"\"" | b"'''"))?;
    let length = memchr::memmem::find(&text[at + 3..], quotes);
    Some(at + 3..length.map_or(text.len(), |length| at + 3 + length))
}

/// A quoted string, which may be cut off.
#[derive(Clone)]
pub(crate) struct Quoted {
    pub content: Range<usize>,
    /// Past the closing quote, if there is one.
    pub end: usize,
    pub escaping: Escaping,
    /// Holds word bytes alone, so neither escapes nor structure.
    pub is_word: bool,
}

impl Quoted {
    /// Reads from `start`, just past the opening quote, to the closing quote or the end of the line.
    pub fn read(text: &[u8], start: usize, quote: u8) -> Self {
        let word_end = skip(text, start, is_word);
        let mut at = word_end;
        while at < text.len() && text[at] != quote && text[at] != b'\n' {
            at = match text[at] {
                b'\\' if byte_at(text, at + 1) != b'\n' => at + 2,
                b'\\' => at + 1,
                _ => memchr::memchr3(quote, b'\\', b'\n', &text[at..]).map_or(text.len(), |next| at + next),
            };
        }
        let is_closed = byte_at(text, at) == quote;
        if !is_closed && at > start && text[at - 1] == b'\r' {
            at -= 1;
        }
        let escaping = if quote == b'"' { Escaping::DoubleQuoted } else { Escaping::SingleQuoted };
        Self { content: start..at, end: at + usize::from(is_closed), escaping, is_word: at == word_end }
    }

    pub fn is_closed(&self) -> bool {
        self.end > self.content.end
    }

    pub fn with_decoded<T>(&self, text: &[u8], read: impl FnOnce(&[u8]) -> T) -> T {
        let raw = &text[self.content.clone()];
        if self.is_word { read(raw) } else { self.escaping.with_decoded(raw, read) }
    }
}
