//! Notices a secret that turns up again where it has no name and no known shape.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;

use crate::known::add_spellings;
use crate::names::{Names, built_in};
use crate::policy::Policy;
use crate::text::{byte_at, has_digit};
use crate::values::is_random;
use crate::{KnownSecrets, Masker, pieces};

/// A shorter value, or a plain word or number, is too often ordinary data: `POSTGRES_PASSWORD=postgres`.
const MIN_LENGTH: usize = 8;
const MIN_WORD_LENGTH: usize = 16;
/// Each secret that is watched for costs a search of every payload, so the oldest give way.
const MAX_GIVEN: usize = 256;
const MAX_LEARNT: usize = 32;
/// A larger payload is a document. Reading those would slow a recorder down.
const MAX_TEACHING_BYTES: usize = 16 << 10;
/// Parts of the names that teach. A payload with none is not scanned.
const CUES: [&str; 11] =
    ["pass", "Pass", "PASS", "ecret", "ECRET", "oken", "OKEN", "key", "Key", "KEY", "earer"];

/// The secrets of one connection: those that it was given, and those that its payloads have named.
#[derive(Clone, Debug, Default)]
pub struct Echoes {
    given: KnownSecrets,
    learnt: KnownSecrets,
    /// The latest payloads, each ended by a zero byte. The first half is the older, and is dropped whole.
    recent: [Vec<u8>; 2],
}

impl Echoes {
    /// Watches for each known secret that `add` accepts.
    pub fn of(known: &KnownSecrets) -> Self {
        let mut echoes = Self::default();
        known.values().for_each(|value| echoes.add(value));
        echoes
    }

    /// Watches for one more secret, unless it has no letter or is too short to tell from ordinary data.
    pub fn add(&mut self, value: &[u8]) {
        let letters = value.iter().filter(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()).count();
        if letters > 0 && value.len() >= if letters == value.len() { MIN_WORD_LENGTH } else { MIN_LENGTH } {
            self.given.insert(value);
            self.given.keep_newest(MAX_GIVEN);
        }
    }

    /// Watches for a value that may be a mere setting, such as a cookie's, if it looks generated.
    pub fn add_if_random(&mut self, value: &[u8]) {
        if is_random(value) {
            self.add(value);
        }
    }

    /// The secrets that it was given.
    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        self.given.values()
    }

    /// Watches for the secrets that the payload names.
    pub fn learn(&mut self, payload: &[u8]) {
        if payload.len() > MAX_TEACHING_BYTES {
            return;
        }
        if has_cue(payload) {
            for value in named_in(&Names::default(), payload) {
                // A request may hold bare what only its response names. As a given one, it is found in both.
                if self.learnt.insert(&value) && self.was_bare(&value) {
                    self.add(&value);
                }
            }
            self.learnt.keep_newest(MAX_LEARNT);
        }
        if self.recent[1].len() + payload.len() >= MAX_TEACHING_BYTES {
            self.recent.swap(0, 1);
            self.recent[1].clear();
        }
        self.recent[1].extend_from_slice(payload);
        self.recent[1].push(0);
    }

    /// Whether a recent payload holds the value where no name or shape masks it.
    fn was_bare(&self, value: &[u8]) -> bool {
        let known = KnownSecrets::exactly([value]);
        let holds = |text: &[u8]| !known.found_in(text).is_empty();
        let mut payloads =
            self.recent.iter().filter(|it| holds(it)).flat_map(|it| it.split(|&byte| byte == 0));
        payloads.any(|payload| holds(payload) && holds(&Masker::default().mask(payload)))
    }

    /// The secrets that the payload holds, less the learnt ones that their names or shapes mask anyway, and the
    /// pieces that it holds of any.
    pub fn found_in<'a>(&'a self, payload: &'a [u8]) -> Vec<&'a [u8]> {
        let secrets = Vec::from_iter(self.given.values().chain(self.learnt.values()));
        if secrets.is_empty() {
            return secrets;
        }
        let mut found = self.given.found_in(payload);
        if payload.len() <= MAX_TEACHING_BYTES {
            found.extend(pieces::shortened(&secrets, payload));
            if !payload.starts_with(b"{") {
                found.extend(pieces::wrapped(&secrets, payload).into_iter().map(|piece| &payload[piece]));
            }
        }
        if !self.learnt.found_in(payload).is_empty() {
            found.extend(self.learnt.found_in(&Masker::default().mask(payload)));
        }
        found
    }

    /// Learns from the payload, and gives a masker that also hides the secrets that it repeats.
    pub fn masker_for<'a>(&mut self, payload: &[u8], masker: &'a Masker) -> Cow<'a, Masker> {
        self.learn(payload);
        match self.found_in(payload) {
            found if found.is_empty() => Cow::Borrowed(masker),
            found => Cow::Owned(masker.knowing(Arc::new(KnownSecrets::exactly(found)))),
        }
    }
}

/// The values in the text that are surely secrets by their names, and too unusual to be anything else elsewhere.
pub(crate) fn named_in(names: &Names, text: &[u8]) -> Vec<Vec<u8>> {
    let mut values = Vec::new();
    let hits = Policy { names: names.strict(), ..Policy::default() }.find(text);
    for value in hits.into_iter().map(|hit| &text[hit.range]).filter(|value| is_unusual(value)) {
        add_spellings(value, &mut values);
    }
    values.retain(|spelling| is_unusual(spelling));
    values.sort();
    values.dedup();
    values
}

/// Not a word, a name, a path, or a label such as "At least 8 characters".
fn is_unusual(value: &[u8]) -> bool {
    let is_phrase = || {
        value.len() >= MIN_WORD_LENGTH
            && !value.iter().any(|byte| b"./".contains(byte) || !byte.is_ascii())
            && built_in(value).is_none()
    };
    value.len() >= MIN_LENGTH
        && value.iter().any(u8::is_ascii_alphabetic)
        && !value.iter().any(u8::is_ascii_whitespace)
        && (has_digit(value) || value.iter().any(|byte| b"!@#$%^&*+~".contains(byte)) || is_phrase())
}

fn has_cue(payload: &[u8]) -> bool {
    static FINDERS: LazyLock<[Finder<'static>; CUES.len()]> = LazyLock::new(|| CUES.map(Finder::new));
    // Ordinary traffic is full of `progressToken` and `maxTokens`.
    let counts = |start: usize, cue: &[u8]| {
        cue != b"oken" || !payload[..start].ends_with(b"progressT") && byte_at(payload, start + 4) != b's'
    };
    FINDERS.iter().any(|cue| cue.find_iter(payload).any(|start| counts(start, cue.needle())))
}
