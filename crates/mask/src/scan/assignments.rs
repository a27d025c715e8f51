//! A name, and the value that follows its separator.

use std::ops::Range;

use super::Scanner;
use crate::bare::Assignment;
use crate::hits::Hit;
use crate::names::{Kind, describes, is_token_owner};
use crate::nesting::Role;
use crate::separators::{Separator, initializer_after_type, separator_after};
use crate::shapes::{PEM_START, is_private_jwk_member};
use crate::text::{
    Quoted, byte_at, has_digit, is_among, is_base64, is_word, skip, skip_string_prefix, triple_quoted,
};
use crate::values::{is_number, is_number_byte, is_secret_number, secret_part, spells_its_name};

pub(super) struct Key {
    pub range: Range<usize>,
    is_quoted: bool,
    /// What the name itself says.
    pub own: Option<Kind>,
    /// What the name or the group around it says.
    kind: Option<Kind>,
    role: Role,
    is_tokens: bool,
}

impl Scanner<'_> {
    pub(super) fn key(&self, name: &[u8], range: Range<usize>, is_quoted: bool) -> Key {
        let (names, role) = (&self.policy.names, Role::of(name));
        let own = match self.nesting.pair_name {
            Some((level, kind)) if role == Role::PairValue && level == self.nesting.level => Some(kind),
            _ if self.nesting.secret_field == Some(self.nesting.level)
                && matches!(role, Role::PairValue | Role::Text) =>
            {
                Some(Kind::Pass)
            }
            _ => names.kind(name),
        };
        let inherited = self.nesting.kind().filter(|&group| match group {
            _ if names.is_strict || names.is_unmasked(name) => false,
            Kind::Secret | Kind::Header | Kind::AmongTokens => !describes(name),
            _ => is_among(name, "value default const example examples anyOf oneOf allOf items"),
        });
        let kind = if inherited == Some(Kind::Secret) { inherited } else { own.or(inherited) };
        let is_tokens = name.eq_ignore_ascii_case(b"tokens") && !names.is_unmasked(name);
        let is_credential = kind == Some(Kind::AmongTokens)
            && is_token_owner(name)
            && separator_after(self.text, range.end, is_quoted)
                .is_some_and(|(_, value)| b"\"'{".contains(&byte_at(self.text, value)));
        let kind = if is_credential { Some(Kind::Token) } else { kind };
        Key { range, is_quoted, own, kind, role, is_tokens }
    }

    pub(super) fn value(&mut self, key: &Key, separator: Separator, at: usize) -> usize {
        let text = self.text;
        let at = skip_string_prefix(text, at);
        if let Some(content) = key.own.filter(|_| !key.is_quoted).and_then(|_| triple_quoted(text, at)) {
            return (self.add(content) + 3).min(text.len());
        }
        match byte_at(text, at) {
            quote @ (b'"' | b'\'') => {
                let string = match key.own {
                    Some(_) => Some(Quoted::read(text, at + 1, quote))
                        .filter(|string| string.is_closed() || !text[at + 1..].starts_with(PEM_START)),
                    None => self.quoted(at),
                };
                let Some(string) = string else { return at + 1 };
                // In `label: "password": "…"` the string is the next key.
                if key.kind.is_none() && byte_at(text, string.end) == b':' {
                    return at;
                }
                match key.role {
                    Role::PairName => string.with_decoded(text, |name| self.pair_name(name)),
                    Role::PairValue => self.nesting.pair_value = Some((self.nesting.level, string.clone())),
                    Role::Locator
                        if self.nesting.level > 0
                            && string.with_decoded(text, |it| self.is_secret_field(it)) =>
                    {
                        self.nesting.secret_field = Some(self.nesting.level);
                    }
                    _ => {}
                }
                let (name, content) = (&text[key.range.clone()], string.content.clone());
                if is_private_jwk_member(text, name, content.clone()) {
                    self.add(content);
                    return string.end;
                }
                self.string_value(&string, key.kind.filter(|_| !spells_its_name(name, &text[content])))
            }
            b'{' | b'[' => {
                let holds_tokens = key.is_tokens && text[at] == b'{';
                self.nesting.open(key.kind.or(holds_tokens.then_some(Kind::AmongTokens)));
                if key.role == Role::NameList {
                    self.nesting.name_list.get_or_insert(self.nesting.level);
                }
                at + 1
            }
            b'`' if key.own.is_some() => self.template(at, key.own),
            _ => self.bare_value(key, separator, at),
        }
    }

    /// A JavaScript template that is a single word, with nothing filled in.
    fn template(&mut self, at: usize, kind: Option<Kind>) -> usize {
        let end = skip(self.text, at + 1, |byte| is_word(byte) || is_base64(byte));
        let content = &self.text[at + 1..end];
        let is_secret = has_digit(content) && kind.is_some_and(|kind| secret_part(kind, content).is_some());
        if is_secret && byte_at(self.text, end) == b'`' { self.add(at + 1..end) } else { at + 1 }
    }

    fn bare_value(&mut self, key: &Key, separator: Separator, at: usize) -> usize {
        let text = self.text;
        if key.role == Role::PairName {
            self.pair_name(&text[at..skip(text, at, is_word)]);
        }
        if key.is_quoted
            && separator == Separator::Colon
            && let Some(end) = self.number(at, key.kind)
        {
            return end;
        }
        let Some(kind) = key.own.filter(|_| !text[at..].starts_with(PEM_START)) else { return at };
        if separator == Separator::Colon
            && let Some(initializer) = initializer_after_type(text, at)
        {
            return self.value(key, Separator::SpacedEquals, initializer);
        }
        let is_json_literal = || is_among(&text[at..skip(text, at, is_word)], "true false null");
        if key.is_quoted && is_json_literal() {
            return at;
        }
        let assignment = Assignment { text, name: key.range.clone(), separator, value: at, kind };
        assignment.secret().map_or(at, |secret| self.add(secret))
    }

    /// A JSON number, if one starts at `start`.
    pub(super) fn number(&mut self, start: usize, kind: Option<Kind>) -> Option<usize> {
        let end = skip(self.text, start, is_number_byte);
        let number = &self.text[start..end];
        if !is_number(number) || is_word(byte_at(self.text, end)) {
            return None;
        }
        if kind.is_some_and(|kind| is_secret_number(kind, number)) {
            self.hits.push(Hit { range: start..end, quote_escapes: Some(0) });
        }
        Some(end)
    }
}
