//! What is removed from a process's stderr, which is stored line by line.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use crate::hits::{self, Hit};
use crate::shapes::{PEM_END, PEM_START, private_key_body};
use crate::text::{is_base64, skip, skip_colour};
use crate::values::is_random;
use crate::{KnownSecrets, pieces};

/// Twice the lines of a 16384-bit RSA key.
const MAX_KEY_LINES: usize = 400;
/// After this many other lines in a row, the key was cut off or only mentioned.
const MAX_OTHER_LINES: usize = 16;
/// Base64 of this length is part of the key even if it does not look random.
const MIN_FULL_LINE: usize = 40;

/// Removes known secrets, and the bodies of private keys that are printed over several lines.
#[derive(Debug)]
pub struct StderrScrubber {
    known: KnownSecrets,
    key: Option<OpenKey>,
}

impl StderrScrubber {
    /// For one process's stderr. `known` holds the secrets that it was started with.
    pub fn new(known: KnownSecrets) -> Self {
        Self { known, key: None }
    }

    /// The next line, without its secrets.
    pub fn scrub<'a>(&mut self, line: &'a [u8]) -> Cow<'a, [u8]> {
        let mut hits = self.known.hits(line);
        hits.extend(pieces::wrapped(&Vec::from_iter(self.known.values()), line).into_iter().map(Hit::from));
        let mut at = 0;
        while at < line.len() {
            if let Some(key) = &mut self.key {
                let end = memmem::find(&line[at..], PEM_END).map(|end| at + end);
                key.find(line, at..end.unwrap_or(line.len()), &mut hits);
                if end.is_some() || key.lines >= MAX_KEY_LINES || key.other_lines > MAX_OTHER_LINES {
                    self.key = None;
                }
                at = end.unwrap_or(line.len());
            } else {
                let mut starts = memmem::find_iter(&line[at..], PEM_START);
                let Some(body) = starts.find_map(|start| private_key_body(line, at + start)) else { break };
                self.key = Some(OpenKey::default());
                at = body;
            }
        }
        hits::apply(line, hits).0
    }

    /// Whether an unfinished line may end in the middle of a secret.
    pub fn may_continue(&self, text: &[u8]) -> bool {
        self.key.is_some() || memmem::find(text, PEM_START).is_some() || self.known.may_continue(text)
    }
}

/// A key whose `END` is still to come.
#[derive(Debug, Default)]
struct OpenKey {
    lines: usize,
    other_lines: usize,
    /// How many bytes a logger put before and after the last full line. The short last line is found by them.
    margins: Option<(usize, usize)>,
}

impl OpenKey {
    fn find(&mut self, line: &[u8], part: Range<usize>, hits: &mut Vec<Hit>) {
        self.lines += 1;
        self.other_lines += 1;
        let runs = || base64_runs(&line[..part.end], part.start);
        let is_full = |run: &Range<usize>| run.len() >= MIN_FULL_LINE || is_random(&line[run.clone()]);
        if let Some(longest) = runs().filter(is_full).max_by_key(Range::len) {
            self.other_lines = 0;
            self.margins = Some((longest.start, line.len() - longest.end));
            // Between a full line and the `END` on the same line, everything is key.
            let rest = (part.end < line.len()).then_some(longest.start..part.end);
            hits.extend(runs().filter(is_full).chain(rest).map(Hit::from));
        } else if let Some((before, after)) = self.margins {
            let is_last_line = |run: &Range<usize>| {
                (run.start == before || line.len() - run.end == after) && run.len().is_multiple_of(4)
            };
            hits.extend(runs().filter(is_last_line).map(Hit::from));
        }
    }
}

/// Each run ends with its padding, so the `msg=` of a log line is a run of its own.
fn base64_runs(text: &[u8], mut at: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        loop {
            at = match text.get(at..)? {
                [b'\\', b'n' | b'r' | b't', ..] => at + 2,
                [byte, ..] if is_base64(*byte) => break,
                _ => skip_colour(text, at).max(at + 1),
            };
        }
        let start = at;
        at = skip(text, skip(text, start, |byte| is_base64(byte) && byte != b'='), |byte| byte == b'=');
        Some(start..at)
    })
}
