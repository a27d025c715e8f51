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
        self.0.iter().map(|(text, _)| text.width()).sum()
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
pub(super) fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

pub(super) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push_str("  "),
            _ if is_active(character) => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}
