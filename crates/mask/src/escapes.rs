//! Looks through one level of escaping, and maps what is found there back onto the escaped text.

use std::cell::RefCell;
use std::ops::Range;

use crate::hits::{self, Hit};

/// Levels of quoting and escaping that are looked through. At this depth JSON spells one quote with
/// tens of thousands of backslashes.
pub(crate) const MAX_DEPTH: usize = 16;
const MAX_SPARE_CAPACITY: usize = 1 << 20;

thread_local! {
    /// Decoding buffers, kept so that a clean frame costs no allocation.
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Escaping {
    DoubleQuoted,
    SingleQuoted,
    Percent,
}

impl Escaping {
    /// Runs `find` on the decoded `text[range]`. The hits that it adds end up as ranges of `text`
    /// that split no escape.
    pub fn look_inside(
        self,
        text: &[u8],
        range: Range<usize>,
        hits: &mut Vec<Hit>,
        find: impl FnOnce(&[u8], &mut Vec<Hit>),
    ) {
        let (raw, first) = (&text[range.clone()], hits.len());
        self.with_decoded(raw, |decoded| find(decoded, hits));
        if hits.len() == first {
            return;
        }
        hits::merge(hits, first);
        let (mut raw_at, mut decoded_at) = (0, 0);
        let mut locate = |target: usize| {
            while decoded_at < target {
                let (length, unit) = self.unit(&raw[raw_at..]);
                raw_at += length;
                decoded_at += unit.bytes(&mut [0; 4]).len();
            }
            range.start + raw_at
        };
        for hit in &mut hits[first..] {
            hit.range = locate(hit.range.start)..locate(hit.range.end);
            hit.quote_escapes = hit.quote_escapes.and_then(|count| match self {
                Self::DoubleQuoted => Some(2 * count + 1),
                Self::SingleQuoted => Some(2 * count),
                Self::Percent => None,
            });
        }
    }

    pub fn with_decoded<T>(self, raw: &[u8], read: impl FnOnce(&[u8]) -> T) -> T {
        if !self.occurs_in(raw) {
            return read(raw);
        }
        let mut decoded = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        decoded.reserve(raw.len());
        let mut rest = raw;
        while let Some(at) = memchr::memchr(self.lead(), rest) {
            let (length, unit) = self.unit(&rest[at..]);
            decoded.extend_from_slice(&rest[..at]);
            match unit {
                Unit::Byte(byte) => decoded.push(byte),
                Unit::Char(_) => decoded.extend_from_slice(unit.bytes(&mut [0; 4])),
            }
            rest = &rest[at + length..];
        }
        decoded.extend_from_slice(rest);
        let result = read(&decoded);
        if decoded.capacity() <= MAX_SPARE_CAPACITY {
            decoded.clear();
            SPARE.with_borrow_mut(|spare| spare.push(decoded));
        }
        result
    }

    pub fn occurs_in(self, raw: &[u8]) -> bool {
        raw.contains(&self.lead())
    }

    fn lead(self) -> u8 {
        if self == Self::Percent { b'%' } else { b'\\' }
    }

    /// The first byte or escape of `raw`: its length and meaning. A broken escape stands for itself.
    fn unit(self, raw: &[u8]) -> (usize, Unit) {
        let escape = match (self, raw) {
            _ if raw[0] != self.lead() => None,
            (Self::Percent, _) => hex(raw, 1..3).map(|byte| (3, Unit::Byte(byte as u8))),
            (_, [_, b'n', ..]) => Some((2, Unit::Byte(b'\n'))),
            (_, [_, b'r', ..]) => Some((2, Unit::Byte(b'\r'))),
            (_, [_, b't', ..]) => Some((2, Unit::Byte(b'\t'))),
            (_, [_, b'b', ..]) => Some((2, Unit::Byte(0x08))),
            (_, [_, b'f', ..]) => Some((2, Unit::Byte(0x0c))),
            (_, [_, byte @ (b'"' | b'\'' | b'\\' | b'/'), ..]) => Some((2, Unit::Byte(*byte))),
            (_, [_, b'u', ..]) => unicode_escape(raw),
            _ => None,
        };
        escape.unwrap_or((1, Unit::Byte(raw[0])))
    }
}

#[derive(Clone, Copy)]
enum Unit {
    Byte(u8),
    Char(char),
}

impl Unit {
    fn bytes(self, buffer: &mut [u8; 4]) -> &[u8] {
        match self {
            Self::Byte(byte) => {
                buffer[0] = byte;
                &buffer[..1]
            }
            Self::Char(char) => char.encode_utf8(buffer).as_bytes(),
        }
    }
}

fn unicode_escape(raw: &[u8]) -> Option<(usize, Unit)> {
    let first = hex(raw, 2..6)?;
    let second = hex(raw, 8..12).filter(|_| raw[6..8] == *b"\\u");
    let decoded = char::decode_utf16([first].into_iter().chain(second)).next()?;
    let char = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((6 * char.len_utf16(), Unit::Char(char)))
}

fn hex(raw: &[u8], digits: Range<usize>) -> Option<u16> {
    raw.get(digits)?.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)? as u16))
}
