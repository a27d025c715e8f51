//! Notices when a connection's own secrets turn up in its payloads, where they may have no name and no known shape.

use memchr::memmem::Finder;

use crate::KnownSecrets;

/// A shorter value, or a plain word or number, is too often ordinary data: `POSTGRES_PASSWORD=postgres`.
const MIN_LENGTH: usize = 8;
const MIN_WORD_LENGTH: usize = 16;

/// Each secret, with its longest run of letters and digits. No escaping changes that run, so a payload without it
/// needs no decoding.
#[derive(Default)]
pub struct Echoes(Vec<(KnownSecrets, Finder<'static>)>);

impl Echoes {
    /// Watches for each known secret that `add` accepts.
    pub fn of(known: &KnownSecrets) -> Self {
        let mut echoes = Self::default();
        known.values().for_each(|value| echoes.add(value));
        echoes
    }

    /// Watches for one more secret, unless it has no letter or is too short to tell from ordinary data.
    pub fn add(&mut self, value: &[u8]) {
        let letters = value.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
        if letters > 0 && value.len() >= if letters == value.len() { MIN_WORD_LENGTH } else { MIN_LENGTH } {
            let run = value.split(|byte| !byte.is_ascii_alphanumeric()).max_by_key(|run| run.len());
            self.0.push((KnownSecrets::exactly([value]), Finder::new(run.unwrap_or_default()).into_owned()));
        }
    }

    /// The secrets that a payload holds, in any escaping.
    pub fn found_in<'a>(&'a self, payload: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let found = self
            .0
            .iter()
            .filter(|(secret, run)| run.find(payload).is_some() && !secret.hits(payload).is_empty());
        found.flat_map(|(secret, _)| secret.values())
    }
}
