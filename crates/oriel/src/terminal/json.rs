//! JSON for a terminal. It works on the text, since parsing and printing would change numbers.

use std::io::{self, Write};

use anyhow::Result;

use super::cell::active_characters;
use super::{Cell, style};

const MAX_STRING_CHARS: usize = 4000;
const MAX_LINES: usize = 500;
const MAX_INDENT: usize = 40;

/// JSON allows some characters unescaped that a terminal would act on. Escaped, they mean the same.
pub(super) struct Inert<W>(pub W);

impl<W: Write> Write for Inert<W> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let mut start = 0;
        for (at, active) in active_characters(json).filter(|&(_, character)| character > '~') {
            self.0.write_all(&json[start..at])?;
            write!(self.0, "\\u{:04x}", u32::from(active))?;
            start = at + active.len_utf8();
        }
        self.0.write_all(&json[start..]).map(|()| json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

struct Token<'a> {
    text: &'a str,
    rest: &'a str,
    /// If a line ends here, the spaces that the next one starts with.
    next_indent: Option<usize>,
}

fn tokens(json: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut rest, mut depth) = (json.trim(), 0usize);
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let length = match first {
            '"' | '-' | '0'..='9' | 'a'..='z' => scalar_length(rest),
            _ => first.len_utf8(),
        };
        let text = &rest[..length];
        rest = rest[length..].trim_ascii_start();
        let (opens, closes_next) = (matches!(first, '{' | '['), rest.starts_with(['}', ']']));
        // An empty object or array stays on one line.
        let next_indent = (opens != closes_next || first == ',').then(|| {
            depth = (depth + usize::from(opens)).saturating_sub(usize::from(closes_next));
            2 * depth.min(MAX_INDENT)
        });
        Some(Token { text, rest, next_indent })
    })
}

/// For a file, with a newline at its end.
pub fn indented(json: &str) -> String {
    let mut out = String::with_capacity(2 * json.len());
    for Token { text, next_indent, .. } in tokens(json) {
        out.push_str(if text == ":" { ": " } else { text });
        if let Some(spaces) = next_indent {
            out.push('\n');
            out.extend(std::iter::repeat_n(' ', spaces));
        }
    }
    out + "\n"
}

pub(super) fn pretty(json: &str, is_whole: bool, mut print: impl FnMut(&Cell) -> Result<()>) -> Result<()> {
    let (mut line, mut lines) = (Cell::default(), 0);
    for Token { text, rest, next_indent } in tokens(json) {
        match text.as_bytes()[0] {
            b':' => line.push(": ", style::PLAIN),
            b'"' if rest.starts_with(':') => line.push(text, style::CLIENT),
            b'"' => match text.char_indices().nth(MAX_STRING_CHARS).filter(|_| !is_whole) {
                Some((end, _)) => {
                    line.push(&text[..end], style::PLAIN);
                    line.push(format!("… {} more bytes (--full)", text.len() - end), style::DIM);
                }
                None => line.push(text, style::PLAIN),
            },
            b'{' | b'[' | b'}' | b']' | b',' => line.push(text, style::PLAIN),
            _ => line.push(text, style::WAITING),
        }
        if let Some(spaces) = next_indent {
            print(&std::mem::replace(&mut line, Cell::plain(" ".repeat(spaces))))?;
            lines += 1;
            if lines == MAX_LINES && !is_whole {
                return print(&Cell::new(format!("… {} more bytes (--full)", rest.len()), style::DIM));
            }
        }
    }
    print(&line)
}

fn scalar_length(json: &str) -> usize {
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<serde::de::IgnoredAny>();
    values.next().and_then(Result::ok).map_or(json.len(), |_| values.byte_offset())
}
