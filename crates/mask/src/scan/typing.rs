//! What a browser is told to type into a secret field, and what it reports of that.

use std::ops::Range;

use super::Scanner;
use crate::names::{Kind, last_word};
use crate::text::{Quoted, byte_at, byte_before, is_among, is_line_end, skip, skip_back};
use crate::values::secret_part;

/// A longer selector or label is not read.
const MAX_LOCATOR: usize = 96;

impl Scanner<'_> {
    /// `#password`, `input[type=password]` or `Password field`, but not `#password-error`.
    pub(super) fn is_secret_field(&self, mut locator: &[u8]) -> bool {
        loop {
            locator = &locator[..skip_back(locator, locator.len(), |byte| !byte.is_ascii_alphanumeric())];
            let word = last_word(locator);
            if !locator.ends_with(word) || !is_among(word, "field input textbox box text") {
                return matches!(self.policy.names.kind(locator), Some(Kind::Secret | Kind::Token));
            }
            locator = &locator[..locator.len() - word.len()];
        }
    }

    /// The text of `getByLabel('Password').fill('…')`, given the method's name.
    pub(super) fn typed_text(&self, method: Range<usize>) -> Option<Quoted> {
        let text = self.text;
        if byte_before(text, method.start) != b')'
            || !matches!(
                &text[method.clone()],
                b".fill" | b".type" | b".pressSequentially" | b".send_keys" | b".sendKeys"
            )
            || !matches!(text[method.end..], [b'(', b'"' | b'\'', ..])
        {
            return None;
        }
        let before = &text[method.start.saturating_sub(MAX_LOCATOR)..method.start];
        let (quote, before) =
            before[..skip_back(before, before.len(), |byte| b") }".contains(&byte))].split_last()?;
        let locator = before.rsplit(|byte| byte == quote).next()?;
        (b"\"'".contains(quote) && self.is_secret_field(locator)).then(|| self.quoted(method.end + 1))?
    }

    /// The value in an accessibility snapshot's `textbox "Password" [ref=e3]: …`, given where the label starts.
    pub(super) fn textbox_value(&self, at: usize) -> Option<Range<usize>> {
        let text = self.text;
        let label = (byte_at(text, at) == b'"').then(|| self.quoted(at))??;
        let mut colon = label.end;
        while text[colon..].starts_with(b" [") {
            colon = (skip(text, colon + 2, |byte| byte > b' ' && byte != b']') + 1).min(text.len());
        }
        if !text[colon..].starts_with(b": ") || !self.is_secret_field(&text[label.content]) {
            return None;
        }
        let value = colon + 2..skip(text, colon + 2, |byte| !is_line_end(byte));
        secret_part(Kind::Secret, &text[value.clone()]).map(|_| value)
    }
}
