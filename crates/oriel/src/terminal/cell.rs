//! Styled text that is safe to print.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

#[derive(Debug, Clone, Default)]
pub struct Cell(Vec<(String, Style)>);

impl Cell {
    pub fn new(text: impl Display, style: Style) -> Self {
        Self::default().followed_by(text, style)
    }

    pub fn plain(text: impl Display) -> Self {
        Self::new(text, Style::new())
    }

    pub fn followed_by(mut self, text: impl Display, style: Style) -> Self {
        self.push(text, style);
        self
    }

    pub(super) fn push(&mut self, text: impl Display, style: Style) {
        self.0.push((visible(&text.to_string()), style));
    }

    pub(super) fn width(&self) -> usize {
        self.0.iter().map(|(text, _)| if text.is_ascii() { text.len() } else { text.width() }).sum()
    }

    /// Writes at most `room` columns, ending in `…` if that cuts it. Returns the columns used.
    pub(super) fn write(&self, out: &mut impl Write, room: usize, has_colour: bool) -> io::Result<usize> {
        let width = self.width();
        let mut left = room.saturating_sub(1);
        for (text, style) in self.0.iter().filter(|(text, _)| !text.is_empty()) {
            let style = if has_colour { *style } else { Style::new() };
            let mut fits = |&(_, character): &(usize, char)| {
                left.checked_sub(character.width().unwrap_or(0)).map(|rest| left = rest).is_some()
            };
            match (width > room).then(|| text.char_indices().find(|it| !fits(it))).flatten() {
                None => write!(out, "{style}{text}{style:#}")?,
                Some((end, _)) => {
                    write!(out, "{style}{}…{style:#}", &text[..end])?;
                    return Ok(room.saturating_sub(left));
                }
            }
        }
        Ok(width)
    }
}

/// Whether a terminal would act on it: control codes, and the marks that reorder text.
fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// The active characters in UTF-8 text, each with its place.
pub(super) fn active_characters(text: &[u8]) -> impl Iterator<Item = (usize, char)> {
    const STRIDE: usize = 32;
    let may_start =
        |byte: u8| (byte < b' ') | (byte == 0x7f) | (byte == 0xc2) | (byte == 0xe2) | (byte == 0xef);
    // With no early exit, the compiler tests a whole stride at once.
    let suspects = (0..).step_by(STRIDE).zip(text.chunks(STRIDE));
    let suspects =
        suspects.filter(move |(_, bytes)| bytes.iter().fold(false, |any, &byte| any | may_start(byte)));
    let starts = suspects.flat_map(|(at, bytes)| at..at + bytes.len()).filter(move |&at| may_start(text[at]));
    starts.filter_map(|at| {
        let character = text[at..text.len().min(at + 3)].utf8_chunks().next()?.valid().chars().next()?;
        is_active(character).then_some((at, character))
    })
}

pub(super) fn visible(text: &str) -> String {
    let (mut shown, mut start) = (String::with_capacity(text.len()), 0);
    for (at, active) in active_characters(text.as_bytes()) {
        shown.push_str(&text[start..at]);
        match active {
            '\t' => shown.push_str("  "),
            _ => shown.extend(active.escape_default()),
        }
        start = at + active.len_utf8();
    }
    shown + &text[start..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_active_character_wherever_it_falls() {
        let text: String = ('\0'..='\u{10100}').collect();
        for text in (0..3).map(|skipped| &text[skipped..]) {
            let expected: Vec<_> = text.char_indices().filter(|&(_, it)| is_active(it)).collect();
            assert_eq!(active_characters(text.as_bytes()).collect::<Vec<_>>(), expected);
        }
    }
}
