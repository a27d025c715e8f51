//! The rules of a scan, and the way from a text to its masked form.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::hits::{self, Hit};
use crate::names::Names;
use crate::{Entropy, KnownSecrets, Rules, pieces, scan};

/// A mask can take a stray quote with it and so bring another secret into view.
const MAX_PASSES: usize = 8;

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
    pub entropy: Option<Entropy>,
    pub known: Vec<Arc<KnownSecrets>>,
}

impl Policy {
    pub fn new(rules: &Rules) -> Self {
        Self { names: Names::new(rules), entropy: rules.entropy, ..Self::default() }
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
        scan::find(self, text, 0, &mut hits);
        pieces::find_after_cut_names(text, &mut hits);
        for known in &self.known {
            hits.extend(known.hits(text));
        }
        hits
    }
}
