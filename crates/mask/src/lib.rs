//! Oriel's redactor. [`Masker`] hides secrets in payloads on their way out; the `scrub_*` functions and
//! [`KnownSecrets`] remove credentials before they are stored.
//!
//! Nothing is parsed and printed again: secrets are located, and every other byte is copied.

mod bare;
mod code;
mod command;
mod echoes;
mod escapes;
mod hits;
mod http;
mod known;
mod names;
mod nesting;
mod pieces;
mod policy;
mod scan;
mod separators;
mod shapes;
mod sql;
mod stderr;
mod text;
mod url;
mod values;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub use command::scrub_command;
pub use echoes::Echoes;
pub use http::{scrub_header, scrub_oauth_body, scrub_server_url, scrub_url};
pub use known::KnownSecrets;
pub use names::is_secret_name;
pub use stderr::StderrScrubber;

use policy::Policy;

/// What stands in for a secret, whatever its length.
pub const MASK: &str = "[redacted]";

/// Whether `masked` could have been made from `text`, with each [`MASK`] standing for any text.
pub fn may_stand_for(masked: &str, text: &str) -> bool {
    let Some((start, last)) = masked.rsplit_once(MASK) else { return masked == text };
    let mut pieces = start.split(MASK);
    let middle = pieces.next().and_then(|first| text.strip_prefix(first)?.strip_suffix(last));
    middle.and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

/// A project's additions to the built-in rules. Names match in any letter case and punctuation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// More secret names. `tenant` also covers `x-tenant` and `homeTenant`.
    pub secret_names: Vec<String>,
    /// Whole names that are not secret. A value with the shape of a credential is masked all the same.
    pub unmask: Vec<String>,
    /// Also mask random-looking words, under any name.
    pub entropy: Option<Entropy>,
}

/// When a word counts as random.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entropy {
    pub min_length: usize,
    /// Shannon entropy, in bits per character.
    pub threshold: f64,
}

impl Default for Entropy {
    fn default() -> Self {
        Self { min_length: 24, threshold: 4.5 }
    }
}

/// Masks secret-looking values in any text. Valid JSON stays valid, at every level of escaping.
#[derive(Clone, Debug)]
pub struct Masker {
    policy: Option<Policy>,
}

impl Default for Masker {
    fn default() -> Self {
        Self::new(Rules::default())
    }
}

impl Masker {
    /// A masker that is on: it hides what the built-in rules find, as `rules` adjusts them.
    pub fn new(rules: Rules) -> Self {
        Self { policy: Some(Policy::new(&rules)) }
    }

    /// A masker that masks nothing.
    pub fn off() -> Self {
        Self { policy: None }
    }

    /// This masker, which also masks these values wherever they are.
    pub fn knowing(&self, known: Arc<KnownSecrets>) -> Self {
        let mut masker = self.clone();
        if let Some(policy) = masker.policy.as_mut().filter(|_| known.values().len() > 0) {
            policy.known.push(known);
        }
        masker
    }

    /// The secrets that the text gives under their names, by which their copies can be found elsewhere.
    pub fn secrets_in(&self, text: &str) -> KnownSecrets {
        let values = self.policy.as_ref().map(|policy| echoes::named_in(&policy.names, text.as_bytes()));
        KnownSecrets::exactly(values.iter().flatten().map(Vec::as_slice))
    }

    /// The project's own secret names, in lower case and without punctuation.
    pub fn added_names(&self) -> Vec<Cow<'_, str>> {
        self.policy
            .iter()
            .flat_map(|policy| &policy.names.secret)
            .map(|name| String::from_utf8_lossy(name))
            .collect()
    }

    /// Whether it lets everything through, as with `--reveal`.
    pub fn is_off(&self) -> bool {
        self.policy.is_none()
    }

    /// Borrows if and only if nothing was masked.
    pub fn mask<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        self.mask_marked(bytes).0
    }

    /// Borrows if and only if nothing was masked.
    pub fn mask_str<'a>(&self, text: &'a str) -> Cow<'a, str> {
        hits::into_text(text, self.mask(text.as_bytes()))
    }

    /// Also gives the place of each [`MASK`] that this call wrote, in order, as ranges of the output.
    pub fn mask_marked<'a>(&self, bytes: &'a [u8]) -> (Cow<'a, [u8]>, Vec<Range<usize>>) {
        match &self.policy {
            Some(policy) => policy.mask(bytes),
            None => (Cow::Borrowed(bytes), Vec::new()),
        }
    }
}
