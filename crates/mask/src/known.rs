//! The secrets that a process was started with, so that they can be taken out of what it prints.

use std::borrow::Cow;
use std::fmt;

use memchr::memmem::Finder;

use crate::MASK;
use crate::command::{find_in_arguments, value_start};
use crate::escapes::{Escaping, MAX_DEPTH};
use crate::hits::{self, Hit};
use crate::names::{built_in, last_word};
use crate::policy::{Policy, Purpose};
use crate::text::{byte_at, byte_before, has_digit, is_among, is_word};
use crate::values::is_literal;

/// Shorter values would match all over ordinary output.
const MIN_LENGTH: usize = 4;
/// Shorter values only count where they stand alone.
const MIN_EMBEDDED_LENGTH: usize = 8;
/// URLs are encoded at most this many times over.
const MAX_PERCENT_DEPTH: usize = 3;

/// The secret values in a process's environment and arguments.
#[derive(Clone, Default)]
pub struct KnownSecrets {
    finders: Vec<Finder<'static>>,
}

impl fmt::Debug for KnownSecrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("KnownSecrets").field("count", &self.finders.len()).finish()
    }
}

impl KnownSecrets {
    /// Picks the secrets out of a process's variables and arguments, by their names and their shapes.
    pub fn from_process(env: impl IntoIterator<Item = (String, String)>, args: &[String]) -> Self {
        let policy = Policy::default().with_purpose(Purpose::Command);
        let mut values = Vec::new();
        let mut collect = |text: &str, hits: Vec<Hit>| {
            for secret in hits.into_iter().map(|hit| &text.as_bytes()[hit.range]) {
                add_spellings(secret, &mut values);
                items(secret).for_each(|item| add_spellings(item, &mut values));
            }
        };
        for (name, value) in env {
            let mut hits = policy.find(value.as_bytes());
            hits.extend(
                value_start(name.as_bytes(), value.as_bytes()).map(|start| (start..value.len()).into()),
            );
            if holds_keys(name.as_bytes(), value.as_bytes()) {
                hits.push((0..value.len()).into());
            }
            collect(&value, hits);
        }
        args.iter().zip(find_in_arguments(args)).for_each(|(arg, hits)| collect(arg, hits));
        values.sort();
        values.dedup();
        Self::exactly(values.iter().map(Vec::as_slice))
    }

    pub(crate) fn exactly<'a>(values: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self { finders: values.into_iter().map(|value| Finder::new(value).into_owned()).collect() }
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &[u8]> {
        self.finders.iter().map(Finder::needle)
    }

    /// Adds a value that is known to be secret, whatever it looks like.
    pub fn add(&mut self, value: &str) {
        let mut spellings = Vec::new();
        add_spellings(value.as_bytes(), &mut spellings);
        spellings.sort();
        spellings.dedup();
        self.finders.extend(spellings.iter().map(|value| Finder::new(value).into_owned()));
    }

    /// The line without the known values, be they raw, JSON-escaped or percent-encoded.
    pub fn scrub<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        hits::apply(line, self.hits(line)).0
    }

    pub(crate) fn hits(&self, line: &[u8]) -> Vec<Hit> {
        let mut hits = Vec::new();
        if !self.finders.is_empty() {
            self.find_unescaping(line, Escaping::DoubleQuoted, MAX_DEPTH, &mut hits);
        }
        hits
    }

    /// Whether the text ends in the start of a known value.
    pub fn may_continue(&self, text: &[u8]) -> bool {
        self.values().any(|value| (1..value.len()).any(|length| text.ends_with(&value[..length])))
    }

    /// Searches the text as it is, and after each round of decoding that changes it.
    fn find_unescaping(&self, text: &[u8], escaping: Escaping, rounds: usize, hits: &mut Vec<Hit>) {
        match escaping {
            Escaping::Percent => self.find(text, hits),
            _ => self.find_unescaping(text, Escaping::Percent, MAX_PERCENT_DEPTH, hits),
        }
        if rounds > 0 && escaping.occurs_in(text) {
            escaping.look_inside(text, 0..text.len(), hits, |decoded, hits| {
                if decoded.len() < text.len() {
                    self.find_unescaping(decoded, escaping, rounds - 1, hits);
                }
            });
        }
    }

    fn find(&self, text: &[u8], hits: &mut Vec<Hit>) {
        for finder in &self.finders {
            let length = finder.needle().len();
            let counts = |&start: &usize| {
                let neighbours = [byte_before(text, start), byte_at(text, start + length)];
                length >= MIN_EMBEDDED_LENGTH || !neighbours.iter().any(u8::is_ascii_alphanumeric)
            };
            hits.extend(finder.find_iter(text).filter(counts).map(|start| Hit::from(start..start + length)));
        }
    }
}

/// The items of `a,b`, `a;b` or `["a", "b"]`. Spaces part keys, but not the words of a passphrase.
fn items(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_list = !value.starts_with(b"{") && value.iter().any(|byte| b",;[".contains(byte));
    let listed = value.split(|byte| b",;[]\"'".contains(byte)).filter(move |_| is_list);
    listed.chain(value.split(|&byte| byte == b' ').filter(|word| may_be_key(word)))
}

fn may_be_key(word: &[u8]) -> bool {
    word.len() >= 6
        && word.iter().copied().all(is_word)
        && has_digit(word)
        && word.iter().any(u8::is_ascii_alphabetic)
}

/// `STRIPE_KEY`, `WORK_PAT`, `OPENAI_KEYS`. A miss is stored for good, so the value need not look generated.
fn holds_keys(name: &[u8], value: &[u8]) -> bool {
    let singular = name.strip_suffix(b"S").unwrap_or(name);
    is_among(last_word(singular), "key pat token")
        && built_in(singular).is_some()
        && items(value).any(may_be_key)
}

/// Adds each line of a value: as given, decoded, and with a form's `+` for a space.
fn add_spellings(value: &[u8], values: &mut Vec<Vec<u8>>) {
    let decoded =
        [Escaping::Percent, Escaping::DoubleQuoted].map(|it| it.with_decoded(value, <[u8]>::to_vec));
    for spelling in [value, &decoded[0], &decoded[1]] {
        let lines = spelling.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        for line in lines.filter(|line| !is_trivial(line)) {
            values.push(line.to_vec());
            values.push(line.iter().map(|&byte| if byte == b' ' { b'+' } else { byte }).collect());
        }
    }
}

fn is_trivial(value: &[u8]) -> bool {
    value.len() < MIN_LENGTH
        || is_literal(value)
        || is_among(value, "enabled disabled default auto redacted")
        || value == MASK.as_bytes()
}
