//! Finds text in frames, however JSON has escaped it.

use std::fmt::Write;

use oriel_mask::{MASK, Masker};
use regex::bytes::{Regex, RegexBuilder};

use crate::{Error, Result};

#[derive(Debug, Clone)]
pub(crate) struct TextPattern {
    regex: Regex,
    /// Whether masking could create a match where the exact bytes have none.
    may_match_mask: bool,
}

impl TextPattern {
    pub fn new(text: &str) -> Result<Self> {
        let mut pattern = String::new();
        for character in text.chars() {
            push_spellings(&mut pattern, character);
        }
        let regex = RegexBuilder::new(&pattern)
            .case_insensitive(true)
            .unicode(!text.is_ascii())
            .build()
            .map_err(|_| Error::Invalid("the text to search for is too long".into()))?;
        let lower = text.to_lowercase();
        Ok(Self { regex, may_match_mask: lower.contains(['[', ']', '"']) || MASK.contains(&lower) })
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        self.regex.is_match(bytes)
    }

    /// Searches what the reader would see, so that a right guess at a secret finds nothing.
    pub fn is_in_masked(&self, bytes: &[u8], masker: &Masker) -> bool {
        (self.may_match_mask || self.is_in(bytes)) && self.is_in(&masker.mask(bytes))
    }
}

/// JSON inside a JSON string doubles its backslashes, hence `\\+`.
fn push_spellings(pattern: &mut String, character: char) {
    let literal = regex::escape(character.encode_utf8(&mut [0; 4]));
    let short_escape = match character {
        '\\' => return pattern.push_str(r"\\+"),
        '"' => r#"|\\+""#,
        '/' => r"|\\+/",
        '\n' => r"|\\+n",
        '\t' => r"|\\+t",
        // Go escapes the first three, and .NET all of these.
        '<' | '>' | '&' | '\'' | '+' | '`' => "",
        _ if character.is_ascii_graphic() || character == ' ' => return pattern.push_str(&literal),
        _ => "",
    };
    let _ = write!(pattern, "(?:{literal}{short_escape}");
    let mut cases: Vec<char> = [character]
        .into_iter()
        .chain(character.to_lowercase().take(1))
        .chain(character.to_uppercase().take(1))
        .collect();
    cases.sort_unstable();
    cases.dedup();
    for case in cases {
        pattern.push('|');
        for unit in case.encode_utf16(&mut [0; 2]) {
            let _ = write!(pattern, r"\\+u{unit:04x}");
        }
    }
    pattern.push(')');
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_escaped_text_in_any_case() {
        assert!(TextPattern::new("café <😀>/").unwrap().is_in(br#""CAF\u00C9 \u003c\ud83d\ude00>\/""#));
    }

    #[test]
    fn sees_the_masked_text() {
        let finds = |text| {
            TextPattern::new(text).unwrap().is_in_masked(br#"{"password":"hunter22"}"#, &Masker::default())
        };
        assert_eq!([finds("hunter"), finds("password"), finds("redacted")], [false, true, true]);
    }
}
