//! A bundle of JavaScript in a page, which must still run once it is masked. Minified, `token:e(t)` reads like a secret,
//! and a regex throws any count of quotes out. So only what is plainly a credential or a literal is touched.

use std::ops::Range;

use memchr::memmem;

use super::Scanner;
use crate::names::{Kind, last_word};
use crate::shapes::{self, PEM_START};
use crate::text::{byte_at, byte_before, contains, has_digit, is_blank, is_word, skip, skip_back};
use crate::url::is_url_byte;
use crate::values::{is_random, scheme_length, secret_part};

/// Nobody writes a longer line of code, or a longer script, into a page by hand.
const MAX_WRITTEN_LINE: usize = 500;
const MAX_WRITTEN_SCRIPT: usize = 100_000;

impl Scanner<'_> {
    /// Takes the end of a `<script>` tag. What is no bundle, or is never closed, is left to be read as any text is.
    pub(super) fn script(&mut self, start: usize) -> usize {
        if start < self.script_end {
            return start;
        }
        let end = memmem::find(&self.text[start..], b"</script").map(|length| start + length);
        self.script_end = end.unwrap_or(self.text.len());
        let code = &self.text[..end.unwrap_or(start)];
        if !is_bundle(&code[start..]) {
            return start;
        }
        let mut at = start;
        while let Some(&byte) = code.get(at) {
            at = match byte {
                _ if is_word(byte) => self.word_in_code(code, at),
                b'"' | b'\'' | b'`' => literal(code, at).map_or(at + 1, |it| self.literal_in_code(it)),
                _ => at + 1,
            };
        }
        code.len()
    }

    fn word_in_code(&mut self, code: &[u8], start: usize) -> usize {
        let end = skip(code, start, is_word);
        let word = &code[start..end];
        if code[end..].starts_with(b"://") {
            return self.part(start..skip(code, end, is_url_byte));
        }
        let secret = match word.ends_with(PEM_START) {
            true => shapes::private_key(code, end - PEM_START.len()),
            false => shapes::key_in_word(word).map(|key| start + key.start..start + key.end),
        };
        secret.or_else(|| shapes::after_scheme(word, code, end)).map_or(end, |secret| self.add(secret))
    }

    /// Stops before the closing quote, which may in truth open a string.
    fn literal_in_code(&mut self, content: Range<usize>) -> usize {
        let value = &self.text[content.clone()];
        let secret = name_before(self.text, content.start - 1).and_then(|(name, is_assigned)| {
            let kind = self.policy.names.kind(name)?;
            let is_sure = is_assigned && matches!(kind, Kind::Secret | Kind::Header);
            let is_credential = if is_sure { !is_label(name, value) } else { is_made_up(value) };
            secret_part(kind, value).filter(|_| is_credential)
        });
        match secret {
            Some(part) => self.add(content.start + part.start..content.end),
            None if has_digit(value) => self.part(content),
            None => content.end,
        }
    }
}

fn is_bundle(script: &[u8]) -> bool {
    let is_code = |text| memmem::find(text, b"){").or_else(|| memmem::find(text, b") {")).is_some();
    script.len() > MAX_WRITTEN_SCRIPT && is_code(script)
        || script.split(|&byte| byte == b'\n').any(|line| line.len() > MAX_WRITTEN_LINE && is_code(line))
}

/// The content of a string that opens at `at` and holds one word, so that it cannot be the code between two strings.
fn literal(code: &[u8], at: usize) -> Option<Range<usize>> {
    let start = at + 1 + scheme_length(&code[at + 1..]);
    let end = skip(code, start, |byte| is_word(byte) || b":/@+=?&%~#!$*^".contains(&byte));
    let is_closed = byte_at(code, skip(code, end, |byte| byte == b'\\')) == code[at];
    let is_code = b"+:?=&".contains(&byte_at(code, start)) && b"+:?&".contains(&code[end - 1]);
    let is_compared = matches!(code[end..], [_, b'=' | b'!', b'=', ..]);
    (is_closed && end - start >= 4 && !is_code && !is_compared).then_some(at + 1..end)
}

/// The name in `name: `, `name = ` or `"name", ` before a quote, and whether it is one of the first two.
fn name_before(code: &[u8], quote: usize) -> Option<(&[u8], bool)> {
    let separator = skip_back(code, quote, |byte| is_blank(byte) || byte == b'\\').checked_sub(1)?;
    let is_quote = |byte: u8| b"\"'\\".contains(&byte);
    let outer = skip_back(code, separator, |byte| is_blank(byte) || byte == b']');
    let end = skip_back(code, outer, is_quote);
    let start = skip_back(code, end, is_word);
    let is_branch = byte_before(code, skip_back(code, start, |it| is_quote(it) || is_blank(it))) == b'?';
    match code[separator] {
        b':' if is_branch => None,
        b':' | b'=' => Some((&code[start..end], true)),
        b',' if end < outer => Some((&code[start..end], false)),
        _ => None,
    }
}

/// `password: "Passwort"`, `NEW_PASSWORD: "new-password"`, `apiKey: "x-api-key"`, `forgotten: "/reset"`
fn is_label(name: &[u8], value: &[u8]) -> bool {
    let is_capitalised = value[0].is_ascii_uppercase() && value[1..].iter().all(u8::is_ascii_lowercase);
    let repeats_name =
        str::from_utf8(last_word(name)).is_ok_and(|word| word.is_empty() || contains(value, word));
    is_capitalised || !has_digit(value) && (repeats_name || value[0] == b'/')
}

/// Not a name such as `markup.heading.1`, nor a date.
fn is_made_up(value: &[u8]) -> bool {
    let is_mixed = has_digit(value) && value.iter().any(u8::is_ascii_alphabetic);
    is_random(value) || is_mixed && value.len() >= 6 && !value.contains(&b'.')
}
