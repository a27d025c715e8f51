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

pub(super) fn pretty(json: &str, is_whole: bool, mut print: impl FnMut(&Cell) -> Result<()>) -> Result<()> {
    let (mut line, mut depth, mut lines) = (Cell::default(), 0usize, 0);
    let mut rest = json.trim();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' | '-' | '0'..='9' | 'a'..='z' => scalar_length(rest),
            _ => first.len_utf8(),
        };
        let token = &rest[..length];
        rest = rest[length..].trim_start();
        let closes_next = rest.starts_with(['}', ']']);
        match first {
            ':' => line.push(": ", style::PLAIN),
            '"' if rest.starts_with(':') => line.push(token, style::CLIENT),
            '"' => match token.char_indices().nth(MAX_STRING_CHARS).filter(|_| !is_whole) {
                Some((end, _)) => {
                    line.push(&token[..end], style::PLAIN);
                    line.push(format!("… {} more bytes (--full)", token.len() - end), style::DIM);
                }
                None => line.push(token, style::PLAIN),
            },
            '{' | '[' | '}' | ']' | ',' => line.push(token, style::PLAIN),
            _ => line.push(token, style::WAITING),
        }
        let opens = matches!(first, '{' | '[');
        // An empty object or array stays on one line.
        if opens != closes_next || first == ',' {
            depth = (depth + usize::from(opens)).saturating_sub(usize::from(closes_next));
            print(&std::mem::replace(&mut line, Cell::plain("  ".repeat(depth.min(MAX_INDENT)))))?;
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
