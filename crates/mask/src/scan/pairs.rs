//! Names and values that are siblings, rather than a key and its value.

use super::Scanner;
use crate::names::{Kind, is_extension_header, is_plain_name};
use crate::text::{Quoted, byte_at, byte_before, has_digit, is_among, is_word, skip, skip_string_prefix};
use crate::values::{is_user_flag, password_of_user, scheme_length};

impl Scanner<'_> {
    /// `["--api-key", "…"]` and `["Authorization", "…"]`, but not `["password", "username"]`.
    pub(super) fn listed_pair(&mut self, at: usize, name: &Quoted) -> Option<usize> {
        let text = self.text;
        let skip_space = |at| skip(text, at, |byte| byte.is_ascii_whitespace());
        let comma = skip_space(name.end);
        if byte_at(text, comma) != b',' || self.nesting.name_list.is_some() {
            return None;
        }
        let name_text = &text[name.content.clone()];
        let kind = name.with_decoded(text, |name| self.policy.names.kind(name).filter(|_| is_all_word(name)));
        let next = skip_string_prefix(text, skip_space(comma + 1));
        if kind.is_none() && !is_user_flag(name_text) || !matches!(byte_at(text, next), b'"' | b'\'') {
            return None;
        }
        let value = self.quoted(next)?;
        let (value_text, after) = (&text[value.content.clone()], byte_at(text, skip_space(value.end)));
        if after == b':' {
            return None;
        }
        let Some(kind) = kind else {
            let password = password_of_user(value_text)?;
            self.add(value.content.start + password..value.content.end);
            return Some(value.end);
        };
        let (opener_at, opener) = self.byte_before_space(at - usize::from(byte_before(text, at) == b'b'));
        let is_two = matches!(opener, b'[' | b'(') && (matches!(after, b']' | b')') || !value.is_closed());
        let is_header = kind == Kind::Header || is_extension_header(name_text);
        let is_pair = if name_text.starts_with(b"-") {
            !value_text.starts_with(b"--")
        } else if is_plain_name(value_text) {
            let is_name = self.policy.names.kind(value_text).is_some() && value_text.len() > 8
                || is_among(value_text, "Accept Content-Type Cookie Origin Host User-Agent");
            is_two && !is_name && (is_header || opener == b'[' && self.is_element(opener_at))
        } else {
            is_two && opener == b'['
                || (is_two || is_header) && (has_digit(value_text) || scheme_length(value_text) > 0)
        };
        is_pair.then(|| self.string_value(&value, Some(kind)))
    }

    /// The `name` of `{name: "Authorization", value: "…"}`.
    pub(super) fn pair_name(&mut self, name: &[u8]) {
        let level = self.nesting.level;
        let Some(kind) = self.policy.names.kind(name) else {
            // Without braces, a new name starts the next item of a YAML list.
            self.nesting.pair_name.take_if(|_| level == 0);
            return;
        };
        self.nesting.pair_name = Some((level, kind));
        let value = self.nesting.pair_value.take_if(|(at, _)| *at == level);

        if let Some((_, value)) = value.filter(|_| level > 0) {
            self.string_value(&value, Some(kind));
        }
    }
}

fn is_all_word(text: &[u8]) -> bool {
    text.iter().all(|&byte| is_word(byte))
}
