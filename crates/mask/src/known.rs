//! Secrets that are known by their values, such as those that a process was started with.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use aho_corasick::AhoCorasick;
use memchr::memmem::Finder;

use crate::MASK;
use crate::command::{find_in_arguments, value_start};
use crate::escapes::{Escaping, MAX_DEPTH};
use crate::hits::{self, Hit};
use crate::names::{built_in, last_word};
use crate::policy::{Policy, Purpose};
use crate::text::{byte_at, byte_before, has_digit, is_among, is_word, skip_back};
use crate::values::is_literal;

/// Shorter values would match all over ordinary output.
const MIN_LENGTH: usize = 4;
/// Shorter values only count where they stand alone.
const MIN_EMBEDDED_LENGTH: usize = 8;
/// URLs are encoded at most this many times over.
const MAX_PERCENT_DEPTH: usize = 3;
/// Up to this many values are searched for one by one.
const MAX_UNINDEXED: usize = 8;

/// Secret values, which are found in any escaping.
#[derive(Clone, Default)]
pub struct KnownSecrets {
    secrets: Vec<Secret>,
    /// Finds every secret's `run` in one pass.
    index: Option<AhoCorasick>,
}

#[derive(Clone)]
struct Secret {
    value: Finder<'static>,
    /// Its longest run of letters and digits. Escaping leaves that as it is, so a text without it needs no decoding.
    run: Finder<'static>,
}

impl fmt::Debug for KnownSecrets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("KnownSecrets").field("count", &self.secrets.len()).finish()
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
        let mut known = Self::default();
        for value in &values {
            known.insert(value);
        }
        known
    }

    /// These very values, however many they are.
    pub fn exactly<'a>(values: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let secrets: Vec<Secret> = values.into_iter().map(Secret::new).collect();
        let runs = secrets.iter().map(|secret| secret.run.needle());
        let index = (secrets.len() > MAX_UNINDEXED).then(|| AhoCorasick::new(runs).ok()).flatten();
        Self { secrets, index }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.secrets.iter().map(|secret| secret.value.needle())
    }

    /// Adds a value that is known to be secret, whatever it looks like.
    pub fn add(&mut self, value: &str) {
        let mut spellings = Vec::new();
        add_spellings(value.as_bytes(), &mut spellings);
        for value in &spellings {
            self.insert(value);
        }
    }

    /// Returns whether it is new.
    pub(crate) fn insert(&mut self, value: &[u8]) -> bool {
        let is_new = !self.values().any(|known| known == value);
        if is_new {
            self.secrets.push(Secret::new(value));
            self.index = None;
        }
        is_new
    }

    pub(crate) fn keep_newest(&mut self, count: usize) {
        self.secrets.drain(..self.secrets.len().saturating_sub(count));
        self.index = None;
    }

    /// The line without the known values, be they raw, JSON-escaped or percent-encoded.
    pub fn scrub<'a>(&self, line: &'a [u8]) -> Cow<'a, [u8]> {
        hits::apply(line, self.hits(line)).0
    }

    /// As [`scrub`](Self::scrub).
    pub fn scrub_str<'a>(&self, text: &'a str) -> Cow<'a, str> {
        hits::into_text(text, self.scrub(text.as_bytes()))
    }

    /// The values that the text holds, in any escaping.
    pub fn found_in(&self, text: &[u8]) -> Vec<&[u8]> {
        let found = self.candidates(text).into_iter().filter(|secret| !secret.hits(text).is_empty());
        found.map(|secret| secret.value.needle()).collect()
    }

    pub(crate) fn hits(&self, text: &[u8]) -> Vec<Hit> {
        let mut hits = Vec::new();
        if !self.secrets.is_empty() {
            find_unescaping(&self.candidates(text), text, Escaping::DoubleQuoted, MAX_DEPTH, &mut hits);
        }
        hits
    }

    /// Whether the text ends in the start of a known value.
    pub fn may_continue(&self, text: &[u8]) -> bool {
        self.values().any(|value| (1..value.len()).any(|length| text.ends_with(&value[..length])))
    }

    /// Those whose run is in the text.
    fn candidates(&self, text: &[u8]) -> Vec<&Secret> {
        let Some(index) = &self.index else {
            return self.secrets.iter().filter(|secret| secret.run.find(text).is_some()).collect();
        };
        let mut found = BTreeSet::new();
        found.extend(index.find_overlapping_iter(text).map(|run| run.pattern()));
        found.into_iter().map(|at| &self.secrets[at]).collect()
    }
}

impl Secret {
    fn new(value: &[u8]) -> Self {
        let run = value.split(|byte| !byte.is_ascii_alphanumeric()).max_by_key(|run| run.len());
        Self {
            value: Finder::new(value).into_owned(),
            run: Finder::new(run.unwrap_or_default()).into_owned(),
        }
    }

    fn hits(&self, text: &[u8]) -> Vec<Hit> {
        let mut hits = Vec::new();
        find_unescaping(&[self], text, Escaping::DoubleQuoted, MAX_DEPTH, &mut hits);
        hits
    }

    fn find(&self, text: &[u8], hits: &mut Vec<Hit>) {
        let length = self.value.needle().len();
        let counts = |&start: &usize| {
            let neighbours = [byte_before(text, start), byte_at(text, start + length)];
            length >= MIN_EMBEDDED_LENGTH || !neighbours.iter().any(u8::is_ascii_alphanumeric)
        };
        // The letter of an escape may pass for its first, and a mask must not leave half of that.
        let whole = |start: usize| {
            let backslashes = start - skip_back(text, start, |byte| byte == b'\\');
            let is_escaped = b"bfnrt/".contains(&text[start]);
            Hit::from(start - if is_escaped { backslashes } else { 0 }..start + length)
        };
        hits.extend(self.value.find_iter(text).filter(counts).map(whole));
    }
}

/// Searches the text as it is, and after each round of decoding that changes it.
fn find_unescaping(secrets: &[&Secret], text: &[u8], escaping: Escaping, rounds: usize, hits: &mut Vec<Hit>) {
    match escaping {
        _ if secrets.is_empty() => return,
        Escaping::Percent => secrets.iter().for_each(|secret| secret.find(text, hits)),
        _ => find_unescaping(secrets, text, Escaping::Percent, MAX_PERCENT_DEPTH, hits),
    }
    if rounds > 0 && escaping.occurs_in(text) {
        escaping.look_inside(text, 0..text.len(), hits, |decoded, hits| {
            if decoded.len() < text.len() {
                find_unescaping(secrets, decoded, escaping, rounds - 1, hits);
            }
        });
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
pub(crate) fn add_spellings(value: &[u8], values: &mut Vec<Vec<u8>>) {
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
