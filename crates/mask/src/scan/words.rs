//! A word outside quotes: a name, a flag, a URL's scheme, or a credential by its own looks.

use std::ops::Range;

use super::Scanner;
use crate::bare::Assignment;
use crate::command::PasswordFlag;
use crate::names::Kind;
use crate::separators::{Separator, separator_after};
use crate::shapes::{self, MIN_KEY, PEM_START};
use crate::text::{Quoted, byte_at, byte_before, has_digit, is_among, is_blank, is_word, skip, skip_back};
use crate::values::{entropy, is_number, is_user_flag, password_of_user};
use crate::{Entropy, sql, url};

impl Scanner<'_> {
    pub(super) fn word(&mut self, start: usize) -> usize {
        let text = self.text;
        let end = skip(text, start, is_word);
        let word = &text[start..end];
        if word.ends_with(PEM_START) {
            return shapes::private_key(text, end - PEM_START.len()).map_or(end, |key| self.add(key));
        }
        if self.nesting.kind().is_some() && is_number(word) && self.is_element(start) {
            return self.number(start, self.nesting.kind()).unwrap_or(end);
        }
        self.shapes_in_word(start..end);
        if text[end..].starts_with(b"://") {
            let (host, path_end) =
                url::find_before_query(text, word, end + 3, self.policy.purpose, self.hits);
            self.path_end = path_end;
            return host;
        }
        if let Some(password) = self.basic_auth_password(start..end).or_else(|| self.typed_text(start..end)) {
            return self.string_value(&password, Some(Kind::Secret));
        }
        if let Some((separator, value)) = separator_after(text, end, false) {
            if word == b"token" && text[..start].ends_with(b"expected ") {
                return value;
            }
            let name = start_of_name(text, start..end)..end;
            let key = self.key(&text[name.clone()], name, false);
            return self.value(&key, separator, value);
        }
        if let Some(password) = sql::password_after(text, start..end) {
            return (self.add(password) + 1).min(text.len());
        }
        if word.eq_ignore_ascii_case(b"values") {
            sql::inserted(text, start..end, &self.policy.names, self.hits);
        }
        if text[end..].starts_with(b" -")
            && let Some(password) = PasswordFlag::of(word).and_then(|flag| flag.find_in_line(text, end))
        {
            self.add(password);
        }
        match byte_at(text, end) {
            b' ' if word == b"textbox" => self.textbox_value(end + 1).map_or(end, |value| self.add(value)),
            b' ' if word.starts_with(b"process.env.") => self.default_of(start..end),
            b' ' if word[0] == b'-' || is_spaced_setting(text, start..end) => self.flag(start..end),
            b' ' if text[end..].starts_with(b" is ") => self.sentence(start..end),
            b' ' => shapes::after_scheme(word, text, end).map_or(end, |secret| self.add(secret)),
            b'>' if byte_before(text, start) == b'<' => self.element(start..end),
            _ => end,
        }
    }

    pub(super) fn shapes_in_word(&mut self, range: Range<usize>) {
        let word = &self.text[range.clone()];
        if word.len() >= MIN_KEY
            && let Some(key) = shapes::key_in_word(word)
        {
            self.add(range.start + key.start..range.start + key.end);
        } else if let Some(Entropy { min_length, threshold }) = self.policy.entropy
            && word.len() >= min_length
            && !is_number(word)
            && has_digit(word)
            && entropy(word) >= threshold
        {
            self.add(range);
        }
    }

    /// Python's `auth=("ann", "…")` and `BasicAuth("ann", "…")`.
    fn basic_auth_password(&self, name: Range<usize>) -> Option<Quoted> {
        let (text, word) = (self.text, &self.text[name.clone()]);
        let is_argument = word == b"auth" && byte_at(text, name.end) != b'(';
        if !is_argument && !word.ends_with(b"BasicAuth") && !word.ends_with(b"DigestAuth") {
            return None;
        }
        let after = |sign, at| (byte_at(text, at) == sign).then(|| skip(text, at + 1, is_blank));
        let string = |at| b"\"'".contains(&byte_at(text, at)).then(|| self.quoted(at)).flatten();
        let user = string(after(b'(', skip(text, name.end, |byte| b" =".contains(&byte)))?)?;
        string(after(b',', user.end)?)
    }

    /// `--token value`, and curl's `-u user:password`.
    fn flag(&mut self, name: Range<usize>) -> usize {
        let (text, value) = (self.text, skip(self.text, name.end, is_blank));
        if is_user_flag(&text[name.clone()]) {
            let start = value + usize::from(matches!(byte_at(text, value), b'"' | b'\''));
            let end = skip(text, start, |byte| byte > b' ' && byte != b'"' && byte != b'\'');
            if let Some(password) = password_of_user(&text[start..end]) {
                self.add(start + password..end);
            }
            return name.end;
        }
        let key = self.key(&text[name.clone()], name, false);
        if key.own.is_some() { self.value(&key, Separator::Space, value) } else { key.range.end }
    }

    /// `process.env.API_KEY || "…"`
    fn default_of(&mut self, name: Range<usize>) -> usize {
        let [b' ', b'|' | b'?', b'|' | b'?', b' ', b'"' | b'\'', ..] = self.text[name.end..] else {
            return name.end;
        };
        let key = self.key(&self.text[name.clone()], name.clone(), false);
        self.value(&key, Separator::SpacedEquals, name.end + " || ".len())
    }

    /// `your password is …`
    fn sentence(&mut self, word: Range<usize>) -> usize {
        let (text, value) = (self.text, word.end + " is ".len());
        let name = start_of_name(text, word.clone())..word.end;
        let Some(kind) = self.policy.names.kind(&text[name.clone()]) else { return word.end };
        let assignment = Assignment { text, name, separator: Separator::Is, value, kind };
        assignment.secret().map_or(word.end, |secret| self.add(secret))
    }
}

/// A Dockerfile's `ENV NAME value`, `aws configure set NAME value`, and the `machine HOST login USER password value` of a `.netrc`.
fn is_spaced_setting(text: &[u8], word: Range<usize>) -> bool {
    let before = &text[word.start.saturating_sub(200)..word.start];
    let earlier = || before.rsplit(u8::is_ascii_whitespace).filter(|it| !it.is_empty()).skip(1).step_by(2);
    before.strip_suffix(b"ENV ").is_some_and(|rest| !is_word(byte_before(rest, rest.len())))
        || before.ends_with(b"configure set ")
        || before.ends_with(b"config set ")
        || &text[word] == b"password" && earlier().take(2).eq([&b"login"[..], b"machine"])
}

/// Prose writes some names as two words: `API key`, `session ID`.
fn start_of_name(text: &[u8], word: Range<usize>) -> usize {
    if byte_before(text, word.start) == b' ' && is_among(&text[word.clone()], "key id code phrase number") {
        skip_back(text, word.start - 1, |byte| byte.is_ascii_alphabetic())
    } else {
        word.start
    }
}
