//! One pass over any text. It follows quotes and brackets loosely, so that JSON, cut-off JSON, reprs,
//! config files and logs all read as names and values. The content of a string is scanned as text again.
//!
//! In valid JSON the quotes are followed exactly, and a hit is either inside one string or a whole
//! number. That is why JSON stays valid.

use std::borrow::Cow;
use std::ops::Range;

use crate::bare::{Assignment, Separator};
use crate::escapes::{Escaping, MAX_DEPTH};
use crate::hits::{self, Hit};
use crate::names::{Kind, Names, describes, is_extension_header, is_plain_name};
use crate::shapes::{self, MIN_KEY, PEM_START};
use crate::text::{
    Quoted, byte_at, byte_before, has_digit, is_among, is_base64, is_blank, is_identifier, is_word, skip,
    skip_back,
};
use crate::values::{entropy, is_number, is_number_byte, is_secret_number, scheme_length, secret_part};
use crate::{Entropy, Rules, url};

/// A mask can take a stray quote with it and so bring another secret into view.
const MAX_PASSES: usize = 8;
/// A string of base64 that is this long is an image or a file.
const MIN_BLOB: usize = 256;

/// What the text is. Outside payloads, a false alarm costs little and a miss is stored for good.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Purpose {
    #[default]
    Payload,
    Command,
    /// A URL or a header.
    Address,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub names: Names,
    pub purpose: Purpose,
    entropy: Option<Entropy>,
}

impl Policy {
    pub fn new(rules: &Rules) -> Self {
        Self { names: Names::new(rules), purpose: Purpose::Payload, entropy: rules.entropy }
    }

    pub fn with_purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    pub fn mask<'a>(&self, text: &'a [u8]) -> (Cow<'a, [u8]>, Vec<Range<usize>>) {
        let (mut masked, mut marks) = (Cow::Borrowed(text), Vec::new());
        for _ in 0..MAX_PASSES {
            let mut hits = self.find(&masked);
            if hits.is_empty() {
                break;
            }
            hits.extend(marks.into_iter().map(Hit::from));
            let (output, new_marks) = hits::apply(&masked, hits);
            (masked, marks) = (Cow::Owned(output.into_owned()), new_marks);
        }
        (masked, marks)
    }

    pub fn find(&self, text: &[u8]) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.find_at_depth(text, 0, &mut hits);
        hits
    }

    fn find_at_depth(&self, text: &[u8], depth: usize, hits: &mut Vec<Hit>) {
        if depth > MAX_DEPTH {
            return hits::add(hits, text, 0..text.len());
        }
        Scanner { policy: self, text, depth, hits, nesting: Nesting::default(), path_end: 0 }.run();
    }
}

/// Where the scanner is among objects and arrays, as far as that bears on secrets.
#[derive(Default)]
struct Nesting {
    level: usize,
    /// The levels at which the kind of the contents changes.
    groups: Vec<(usize, Option<Kind>)>,
    /// The level of a list of names, such as a schema's `required`.
    name_list: Option<usize>,
    /// `{name: "Authorization"}`, waiting for the `value` at its level.
    pair_name: Option<(usize, Kind)>,
    /// `{value: "…"}`, waiting for the `name` at its level.
    pair_value: Option<(usize, Quoted)>,
}

impl Nesting {
    fn kind(&self) -> Option<Kind> {
        self.groups.last().and_then(|&(_, kind)| kind)
    }

    fn open(&mut self, kind: Option<Kind>) {
        self.level += 1;
        if kind != self.kind() {
            self.groups.push((self.level, kind));
        }
    }

    fn close(&mut self) {
        let level = self.level;
        self.groups.pop_if(|(opened, _)| *opened == level);
        self.name_list.take_if(|opened| *opened == level);
        self.pair_name.take_if(|(at, _)| *at == level);
        self.pair_value.take_if(|(at, _)| *at == level);
        self.level = level.saturating_sub(1);
    }
}

/// The keys that mean something next to their siblings.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    PairName,
    PairValue,
    NameList,
    Other,
}

impl Role {
    fn of(key: &[u8]) -> Self {
        match key {
            b"name" | b"Name" | b"key" | b"Key" | b"header" | b"field" | b"ParameterKey" => Self::PairName,
            b"value" | b"Value" | b"values" | b"ParameterValue" => Self::PairValue,
            b"required" | b"enum" | b"keywords" | b"columns" | b"fields" => Self::NameList,
            _ => Self::Other,
        }
    }
}

struct Key {
    range: Range<usize>,
    is_quoted: bool,
    /// What the name itself says.
    own: Option<Kind>,
    /// What the name or the group around it says.
    kind: Option<Kind>,
    role: Role,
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
    fn run(&mut self) {
        let mut at = 0;
        while let Some(&byte) = self.text.get(at) {
            at = match byte {
                _ if is_word(byte) => self.word(at),
                b'"' | b'\'' => self.string(at),
                b'{' | b'[' => {
                    self.nesting.open(self.nesting.kind());
                    at + 1
                }
                b'}' | b']' => {
                    self.nesting.close();
                    at + 1
                }
                b'?' | b'&' | b'#' => self.parameter(at + 1),
                b';' if at == self.path_end => self.parameter(at + 1),
                b'\\' => self.backslashes(at),
                // A terminal's colour code ends in a letter, which is no part of the next word.
                0x1b => skip(self.text, at + 1, |byte| b"[;0123456789".contains(&byte)) + 1,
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
            let key = self.key(word, start..end, false);
            return self.value(&key, separator, value);
        }
        match byte_at(text, end) {
            b' ' if word[0] == b'-' => self.flag(start..end),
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
        let value = equals + 1..url::value_end(text, equals + 1, stops);
        if is_matrix {
            self.path_end = value.end;
        }
        if !kind.is_some_and(|kind| url::find_in_value(text, value.clone(), kind, self.hits)) {
            self.descend(Escaping::Percent, value.clone());
        }
        value.end
    }

    /// Escaped JSON whose opening quote is missing, as in the tail of a log line.
    fn backslashes(&mut self, start: usize) -> usize {
        let end = skip(self.text, start, |byte| byte == b'\\');
        match byte_at(self.text, end) {
            b'"' if (end - start) % 2 == 1 => {
                let rest = Quoted::read(self.text, start, b'"');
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
        if is_identifier(before) && !is_prefix() {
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

    /// `["--api-key", "…"]` and `["Authorization", "…"]`, but not `["password", "username"]`.
    fn listed_pair(&mut self, at: usize, name: &Quoted) -> Option<usize> {
        let text = self.text;
        let skip_space = |at| skip(text, at, |byte| byte.is_ascii_whitespace());
        let comma = skip_space(name.end);
        if byte_at(text, comma) != b',' || self.nesting.name_list.is_some() {
            return None;
        }
        let name_text = &text[name.content.clone()];
        let kind = name.with_decoded(text, |name| self.policy.names.kind(name).filter(|_| is_all_word(name)));
        let next = skip_space(comma + 1);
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
        let (opener_at, opener) = self.byte_before_space(at);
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

    fn key(&self, name: &[u8], range: Range<usize>, is_quoted: bool) -> Key {
        let (names, role) = (&self.policy.names, Role::of(name));
        let own = match self.nesting.pair_name {
            Some((level, kind)) if role == Role::PairValue && level == self.nesting.level => Some(kind),
            _ => names.kind(name),
        };
        let inherited = self.nesting.kind().filter(|&group| match group {
            _ if names.is_unmasked(name) => false,
            Kind::Secret | Kind::Header => !describes(name),
            _ => is_among(name, "value default const example examples anyOf oneOf allOf items"),
        });
        let kind = if inherited == Some(Kind::Secret) { inherited } else { own.or(inherited) };
        Key { range, is_quoted, own, kind, role }
    }

    fn value(&mut self, key: &Key, separator: Separator, at: usize) -> usize {
        let text = self.text;
        let is_prefixed = matches!(text[at..], [b'b' | b'r' | b'u', b'"' | b'\'', ..]);
        let at = at + usize::from(is_prefixed);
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
                self.nesting.open(key.kind);
                if key.role == Role::NameList {
                    self.nesting.name_list.get_or_insert(self.nesting.level);
                }
                at + 1
            }
            _ => self.bare_value(key, separator, at),
        }
    }

    fn bare_value(&mut self, key: &Key, separator: Separator, at: usize) -> usize {
        let text = self.text;
        if key.role == Role::PairName {
            self.pair_name(&text[at..skip(text, at, is_word)]);
        }
        if key.is_quoted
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

    fn pair_name(&mut self, name: &[u8]) {
        let level = self.nesting.level;
        self.nesting.pair_name.take_if(|(at, _)| *at == level);
        let value = self.nesting.pair_value.take_if(|(at, _)| *at == level);
        let Some(kind) = self.policy.names.kind(name) else { return };
        self.nesting.pair_name = Some((level, kind));
        // Without braces, an earlier value belongs to the previous item of a YAML list.
        if let Some((_, value)) = value.filter(|_| level > 0) {
            self.string_value(&value, Some(kind));
        }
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
        escaping
            .look_inside(self.text, range, self.hits, |text, hits| policy.find_at_depth(text, depth, hits));
    }
}

/// The separator after a name that ends at `end`, and where the value starts. JSON allows line breaks
/// around the colon; after a bare name they end the assignment.
fn separator_after(text: &[u8], end: usize, is_quoted: bool) -> Option<(Separator, usize)> {
    let is_gap = |byte: u8| is_blank(byte) || is_quoted && byte.is_ascii_whitespace();
    let at = skip(text, end, is_gap);
    let (separator, length) = match text.get(at..)? {
        [b':', b':', ..] | [b'=', b'=', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => (Separator::SpacedEquals, 2),
        [b':', ..] => (Separator::Colon, 1),
        [b'=', ..] if at == end => return Some((Separator::Equals, at + 1)),
        [b'=', ..] => (Separator::SpacedEquals, 1),
        _ => return None,
    };
    Some((separator, skip(text, at + length, is_gap)))
}

/// The string in `password: str = "…"`, given where the type starts.
fn initializer_after_type(text: &[u8], at: usize) -> Option<usize> {
    let end = skip(text, at, |byte| is_identifier(byte) || byte == b'&');
    matches!(text[end..], [b' ', b'=', b' ', b'"' | b'\'', ..]).then_some(end + 3)
}

fn is_all_word(text: &[u8]) -> bool {
    text.iter().all(|&byte| is_word(byte))
}

pub(crate) fn is_user_flag(flag: &[u8]) -> bool {
    matches!(flag, b"-u" | b"--user" | b"--proxy-user")
}

/// Where the password starts in curl's `user:password`. Docker's `-u 1000:1000` has none.
pub(crate) fn password_of_user(value: &[u8]) -> Option<usize> {
    let colon = memchr::memchr(b':', value)?;
    let (user, password) = (&value[..colon], &value[colon + 1..]);
    let is_account =
        is_number(user) || user == password || user.starts_with(b"$") && password.starts_with(b"$");
    let is_name = user.iter().all(|&byte| is_word(byte) || byte == b'@');
    let is_password = !password.starts_with(b"//") && secret_part(Kind::Secret, password).is_some();
    (is_name && is_password && !is_account).then_some(colon + 1)
}
