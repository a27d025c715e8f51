//! What stands between a name and its value.

use crate::text::{is_blank, is_identifier, skip, skip_colour};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Separator {
    /// `name: value`
    Colon,
    /// `name=value`
    Equals,
    /// `name = value`, `name := value`, `name => value`
    SpacedEquals,
    /// `--name value`
    Space,
    /// `the name is value`
    Is,
}

/// The separator after a name that ends at `end`, and where the value starts. JSON allows line breaks
/// around the colon; after a bare name they end the assignment.
pub(crate) fn separator_after(text: &[u8], end: usize, is_quoted: bool) -> Option<(Separator, usize)> {
    let is_gap = |byte: u8| is_blank(byte) || is_quoted && byte.is_ascii_whitespace();
    let end = skip_emphasis(text, end);
    let at = skip(text, end, is_gap);
    let (separator, length) = match text.get(at..)? {
        [b':', b':', ..] | [b'=', b'=', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => (Separator::SpacedEquals, 2),
        [b':', ..] => (Separator::Colon, 1),
        [b'=', ..] if at == end => return Some((Separator::Equals, skip_colour(text, at + 1))),
        [b'=', ..] => (Separator::SpacedEquals, 1),
        _ => return None,
    };
    Some((separator, skip_colour(text, skip(text, skip_emphasis(text, at + length), is_gap))))
}

/// Past a terminal's colour codes or Markdown's `**`.
fn skip_emphasis(text: &[u8], at: usize) -> usize {
    match text[at..] {
        [b'*', b'*', b':' | b' ', ..] => at + 2,
        _ => skip_colour(text, at),
    }
}

/// The string in `password: str = "…"`, given where the type starts.
pub(crate) fn initializer_after_type(text: &[u8], at: usize) -> Option<usize> {
    let end = skip(text, at, |byte| is_identifier(byte) || byte == b'&');
    matches!(text[end..], [b' ', b'=', b' ', b'"' | b'\'', ..]).then_some(end + 3)
}
