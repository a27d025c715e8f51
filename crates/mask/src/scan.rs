//! One pass over any text. It follows quotes and brackets loosely, so that JSON, cut-off JSON, reprs,
//! config files and logs all read as names and values. The content of a string is scanned as text again.
//!
//! In valid JSON the quotes are followed exactly, and a hit is either inside one string or a whole
//! number. That is why JSON stays valid.

mod assignments;
mod markup;
mod pairs;
mod parameters;
mod script;
mod strings;
mod typing;
mod words;

use std::ops::Range;

use crate::escapes::{Escaping, MAX_DEPTH};
use crate::hits::{self, Hit};
use crate::nesting::Nesting;
use crate::policy::Policy;
use crate::shapes;
use crate::text::{byte_before, is_identifier, is_word, skip_back, skip_colour};

/// Adds the hits of a text that lies `depth` strings deep. What is too deep to read is masked whole.
pub(crate) fn find(policy: &Policy, text: &[u8], depth: usize, hits: &mut Vec<Hit>) {
    if depth > MAX_DEPTH {
        return hits::add(hits, text, 0..text.len());
    }
    Scanner::new(policy, text, depth, hits).run(0);
}

struct Scanner<'a> {
    policy: &'a Policy,
    text: &'a [u8],
    depth: usize,
    hits: &'a mut Vec<Hit>,
    nesting: Nesting,
    /// Where the last URL's path, or its last matrix parameter, ended.
    path_end: usize,
    /// How far the search for `</script` has got.
    script_end: usize,
}

impl<'a> Scanner<'a> {
    fn new(policy: &'a Policy, text: &'a [u8], depth: usize, hits: &'a mut Vec<Hit>) -> Self {
        Self { policy, text, depth, hits, nesting: Nesting::default(), path_end: 0, script_end: 0 }
    }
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
                // A private field of JavaScript's starts no fragment.
                b'#' if byte_before(self.text, at) == b'.' => at + 1,
                b'?' | b'&' | b'#' => self.parameter(at + 1),
                b';' if self.is_in_path(at) => self.parameter(at + 1),
                // A statement or a call: the braces around it hold code, not data.
                b';' | b'(' => {
                    self.nesting.leave_groups();
                    at + 1
                }
                b'<' => self.tag(at),
                b'@' => shapes::dsn_password(self.text, at).map_or(at + 1, |password| self.add(password) + 1),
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

    /// Scans the range on its own, so that no hit runs past it.
    fn part(&mut self, range: Range<usize>) -> usize {
        Scanner::new(self.policy, &self.text[..range.end], self.depth, self.hits).run(range.start);
        range.end
    }

    fn is_element(&self, at: usize) -> bool {
        matches!(self.byte_before_space(at).1, b'[' | b',')
    }

    fn byte_before_space(&self, at: usize) -> (usize, u8) {
        let end = skip_back(self.text, at, |byte| byte.is_ascii_whitespace());
        (end.saturating_sub(1), byte_before(self.text, end))
    }

    fn descend(&mut self, escaping: Escaping, range: Range<usize>) {
        let (policy, depth) = (self.policy, self.depth + 1);
        escaping.look_inside(self.text, range, self.hits, |text, hits| find(policy, text, depth, hits));
    }
}
