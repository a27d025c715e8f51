//! One pass over any text. It follows quotes and brackets loosely, so that JSON, cut-off JSON, reprs,
//! config files and logs all read as names and values. The content of a string is scanned as text again.
//!
//! In valid JSON the quotes are followed exactly, and a hit is either inside one string or a whole
//! number. That is why JSON stays valid.

mod markup;
mod pairs;

use std::ops::Range;

use crate::bare::Assignment;
use crate::escapes::{Escaping, MAX_DEPTH};
use crate::hits::{self, Hit};
use crate::names::{Kind, describes, is_token_owner};
use crate::nesting::{Nesting, Role};
use crate::policy::{Policy, Purpose};
use crate::separators::{Separator, initializer_after_type, separator_after};
use crate::shapes::{self, MIN_KEY, PEM_START};
use crate::text::{
    Quoted, byte_at, byte_before, has_digit, is_among, is_base64, is_blank, is_identifier, is_word, skip,
    skip_back, skip_colour, skip_string_prefix, triple_quoted,
};
use crate::values::{
    entropy, is_number, is_number_byte, is_secret_number, is_user_flag, password_of_user, secret_part,
};
use crate::{Entropy, sql, url};

/// A string of base64 that is this long is an image or a file.
const MIN_BLOB: usize = 256;

/// Adds the hits of a text that lies `depth` strings deep. What is too deep to read is masked whole.
pub(crate) fn find(policy: &Policy, text: &[u8], depth: usize, hits: &mut Vec<Hit>) {
    if depth > MAX_DEPTH {
        return hits::add(hits, text, 0..text.len());
    }
    Scanner { policy, text, depth, hits, nesting: Nesting::default(), path_end: 0 }.run(0);
}

struct Key {
    range: Range<usize>,
    is_quoted: bool,
    /// What the name itself says.
    own: Option<Kind>,
    /// What the name or the group around it says.
    kind: Option<Kind>,
    role: Role,
    is_tokens: bool,
}

struct Scanner<'a> {
    policy: &'a Policy,
    text: &'a [u8],
    depth: usize,
    hits: &'a mut Vec<Hit>,
    nesting: Nesting,
    /// Where the last URL's path, or its last matrix parameter, ended.
    path_end: usize,
}

/// Each step takes the position of a token and returns the position to go on from.
impl Scanner<'_> {
    fn run(&mut self, mut at: usize) {
        while let Some(&byte) = self.text.get(at) {
            at = match byte {
                _ if is_word(byte) => self.word(at),
                b'"' | b'\'' => self.string(at),
                b'{' | b'[' => {
                    let is_index = is_identifier(byte_before(self.text, at));
                    self.nesting.open(self.nesting.kind().filter(|_| !is_index));
                    at + 1
                }
                b'}' | b']' => {
                    self.nesting.close();
                    at + 1
                }
                b'?' | b'&' | b'#' => self.parameter(at + 1),
                b';' if at == self.path_end || self.policy.purpose == Purpose::Address => {
                    self.parameter(at + 1)
                }
                // A statement or a call: the braces around it hold code, not data.
                b';' | b'(' => {
                    self.nesting.leave_groups();
                    at + 1
                }
                b'<' => self.tag(at),
                b'@' => {
                    shapes::go_dsn_password(self.text, at).map_or(at + 1, |password| self.add(password) + 1)
                }
                b'\\' => self.backslashes(at),
                // A terminal's colour code ends in a letter, which is no part of the next word.
                0x1b => skip_colour(self.text, at).max(at + 1),
                _ => at + 1,
            };
        }
    }

    fn add(&mut self, range: Range<usize>) -> usize {
        hits::add(self.hits, self.text, range.clone());
        range.end
    }

    fn word(&mut self, start: usize) -> usize {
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
        match byte_at(text, end) {
            b' ' if word[0] == b'-' => self.flag(start..end),
            b' ' if text[end..].starts_with(b" is ") => self.sentence(start..end),
            b' ' => shapes::after_scheme(word, text, end).map_or(end, |secret| self.add(secret)),
            b'>' if byte_before(text, start) == b'<' => self.element(start..end),
            _ => end,
        }
    }

    fn shapes_in_word(&mut self, range: Range<usize>) {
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

    /// `your password is …`
    fn sentence(&mut self, word: Range<usize>) -> usize {
        let (text, value) = (self.text, word.end + " is ".len());
        let name = start_of_name(text, word.clone())..word.end;
        let Some(kind) = self.policy.names.kind(&text[name.clone()]) else { return word.end };
        let assignment = Assignment { text, name, separator: Separator::Is, value, kind };
        assignment.secret().map_or(word.end, |secret| self.add(secret))
    }

    /// `<password>value</password>`
    fn element(&mut self, name: Range<usize>) -> usize {
        let (text, start) = (self.text, name.end + 1);
        let Some(kind) = self.policy.names.kind(&text[name.clone()]) else { return start };
        let end = skip(text, start, |byte| byte != b'<' && byte != b'\n');
        let is_closed = text[end..].strip_prefix(b"</").is_some_and(|tag| tag.starts_with(&text[name]));
        let part = secret_part(kind, &text[start..end]).filter(|_| is_closed);
        part.map_or(start, |part| self.add(start + part.start..end))
    }

    fn parameter(&mut self, start: usize) -> usize {
        let text = self.text;
        let Some(equals) = url::parameter_name_end(text, start) else { return start };
        if matches!(byte_at(text, equals + 1), b'"' | b'\'') {
            return start;
        }
        let is_matrix = text[start - 1] == b';';
        let kind = Escaping::Percent
            .with_decoded(&text[start..equals], |name| url::parameter_kind(self.policy, name));
        let stops: &[u8] = if is_matrix { b"&#?;/" } else { b"&#" };
        let value = equals + 1..url::value_end(text, equals + 1, stops, self.policy.purpose);
        if is_matrix {
            self.path_end = value.end;
        }
        let raw = &text[value.clone()];
        if kind.is_some_and(|kind| secret_part(kind, raw).is_some())
            || url::encodes_secret(self.policy, raw, self.depth)
        {
            return self.add(value);
        }
        self.descend(Escaping::Percent, value.clone());
        value.end
    }

    /// Escapes whose opening quote is missing, as in the tail of a log line.
    fn backslashes(&mut self, start: usize) -> usize {
        let end = skip(self.text, start, |byte| byte == b'\\');
        match byte_at(self.text, end) {
            b'n' | b'r' | b't' => end + 1,
            quote @ (b'"' | b'\'') if (end - start) % 2 == 1 => {
                let rest = Quoted::read(self.text, start, quote);
                self.descend(rest.escaping, rest.content.clone());
                rest.content.end
            }
            _ => end,
        }
    }

    /// The string that opens at `at`, unless the quote is an apostrophe or a stray one.
    fn quoted(&self, at: usize) -> Option<Quoted> {
        let (text, quote) = (self.text, self.text[at]);
        let before = byte_before(text, at);
        let is_prefix = || b"bfru".contains(&before) && !is_identifier(byte_before(text, at - 1));
        let ends_colour = || before == b'm' && text[at.saturating_sub(6)..at].contains(&0x1b);
        if before == b'\\' || is_identifier(before) && !is_prefix() && !ends_colour() {
            return None;
        }
        let string = Quoted::read(text, at + 1, quote);
        let is_string = if string.is_closed() {
            !is_identifier(byte_at(text, string.end))
        } else {
            string.end == text.len() || quote == b'"' && !text[at + 1..].starts_with(PEM_START)
        };
        is_string.then_some(string)
    }

    fn string(&mut self, at: usize) -> usize {
        let text = self.text;
        let Some(string) = self.quoted(at) else { return at + 1 };
        // `headers["Authorization"] = …` has a bracket between the name and the separator.
        let is_index = byte_at(text, string.end) == b']' && byte_before(text, at) == b'[';
        let separator = separator_after(text, string.end + usize::from(is_index), !is_index);
        if let Some((separator, value)) = separator.filter(|_| !text[..at].ends_with(b"? ")) {
            if is_index {
                self.nesting.close();
            }
            self.inside(&string);
            let key = string.with_decoded(text, |name| self.key(name, at..string.end, true));
            return self.value(&key, separator, value);
        }
        self.string_value(&string, self.nesting.kind().filter(|_| self.is_element(at)));
        self.listed_pair(at, &string).unwrap_or(string.end)
    }

    fn is_element(&self, at: usize) -> bool {
        matches!(self.byte_before_space(at).1, b'[' | b',')
    }

    fn byte_before_space(&self, at: usize) -> (usize, u8) {
        let end = skip_back(self.text, at, |byte| byte.is_ascii_whitespace());
        (end.saturating_sub(1), byte_before(self.text, end))
    }

    fn key(&self, name: &[u8], range: Range<usize>, is_quoted: bool) -> Key {
        let (names, role) = (&self.policy.names, Role::of(name));
        let own = match self.nesting.pair_name {
            Some((level, kind)) if role == Role::PairValue && level == self.nesting.level => Some(kind),
            _ => names.kind(name),
        };
        let inherited = self.nesting.kind().filter(|&group| match group {
            _ if names.is_unmasked(name) => false,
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

    fn value(&mut self, key: &Key, separator: Separator, at: usize) -> usize {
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
                    _ => {}
                }
                self.string_value(&string, key.kind)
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
    fn number(&mut self, start: usize, kind: Option<Kind>) -> Option<usize> {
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

    fn string_value(&mut self, string: &Quoted, kind: Option<Kind>) -> usize {
        let before = self.hits.len();
        if let Some(kind) = kind {
            string.escaping.look_inside(self.text, string.content.clone(), self.hits, |value, hits| {
                hits.extend(secret_part(kind, value).map(Hit::from));
            });
        }
        if self.hits.len() == before {
            self.inside(string);
        }
        string.end
    }

    fn inside(&mut self, string: &Quoted) {
        let content = &self.text[string.content.clone()];
        if string.is_word {
            self.shapes_in_word(string.content.clone());
        } else if content.len() < MIN_BLOB || !content.iter().all(|&byte| is_base64(byte)) {
            self.descend(string.escaping, string.content.clone());
        }
    }

    fn descend(&mut self, escaping: Escaping, range: Range<usize>) {
        let (policy, depth) = (self.policy, self.depth + 1);
        escaping.look_inside(self.text, range, self.hits, |text, hits| find(policy, text, depth, hits));
    }
}

/// Prose writes some names as two words: `API key`, `session ID`.
fn start_of_name(text: &[u8], word: Range<usize>) -> usize {
    if byte_before(text, word.start) == b' ' && is_among(&text[word.clone()], "key id code phrase number") {
        skip_back(text, word.start - 1, |byte| byte.is_ascii_alphabetic())
    } else {
        word.start
    }
}
