//! Located secrets, and their replacement by the mask.

use std::borrow::Cow;
use std::ops::Range;

use crate::MASK;

#[derive(Debug)]
pub(crate) struct Hit {
    pub range: Range<usize>,
    /// Set for a JSON number, whose mask needs quotes: how many backslashes go before each.
    pub quote_escapes: Option<usize>,
}

impl From<Range<usize>> for Hit {
    fn from(range: Range<usize>) -> Self {
        Self { range, quote_escapes: None }
    }
}

/// Notes a secret, unless it is empty or masked already.
pub(crate) fn add(hits: &mut Vec<Hit>, text: &[u8], range: Range<usize>) {
    if !range.is_empty() && text[range.clone()] != *MASK.as_bytes() {
        hits.push(range.into());
    }
}

/// Sorts the hits from index `first` on, and joins those that overlap.
pub(crate) fn merge(hits: &mut Vec<Hit>, first: usize) {
    hits[first..].sort_by_key(|hit| hit.range.start);
    let mut kept = first;
    for next in first + 1..hits.len() {
        if hits[next].range.start < hits[kept].range.end {
            hits[kept].range.end = hits[kept].range.end.max(hits[next].range.end);
        } else {
            kept += 1;
            hits.swap(kept, next);
        }
    }
    hits.truncate(kept + 1);
}

/// The text with a mask for each hit, and where the masks are.
pub(crate) fn apply(text: &[u8], mut hits: Vec<Hit>) -> (Cow<'_, [u8]>, Vec<Range<usize>>) {
    if hits.is_empty() {
        return (Cow::Borrowed(text), Vec::new());
    }
    merge(&mut hits, 0);
    let mut output = Vec::with_capacity(text.len() + MASK.len());
    let mut marks = Vec::with_capacity(hits.len());
    let mut copied = 0;
    for hit in hits {
        let quote = |output: &mut Vec<u8>| {
            if let Some(backslashes) = hit.quote_escapes {
                output.resize(output.len() + backslashes, b'\\');
                output.push(b'"');
            }
        };
        output.extend_from_slice(&text[copied..hit.range.start]);
        quote(&mut output);
        marks.push(output.len()..output.len() + MASK.len());
        output.extend_from_slice(MASK.as_bytes());
        quote(&mut output);
        copied = hit.range.end;
    }
    output.extend_from_slice(&text[copied..]);
    (Cow::Owned(output), marks)
}

pub(crate) fn into_text<'a>(original: &'a str, masked: Cow<'_, [u8]>) -> Cow<'a, str> {
    match masked {
        Cow::Borrowed(_) => Cow::Borrowed(original),
        Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
    }
}
