//! Secrets that a logger has wrapped over lines, or that an error message has shortened with an ellipsis.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use crate::hits::{self, Hit};
use crate::text::{contains, has_digit, is_identifier, skip};
use crate::values::{changes, is_random};

/// A shorter piece gives little away, and would turn up by chance.
const MIN_PIECE: usize = 8;
/// No message keeps more of what it shortens.
const MAX_SHOWN: usize = 256;
/// Of the ellipses in a text, and of a piece's places in a key. More is no error message, and no key.
const MAX_TRIED: usize = 16;
const ENDINGS: [&str; 5] = ["password", "passphrase", "secret", "token", "api_key"];

static ELLIPSIS: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("..."));
static SIGN: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("…"));

/// The starts of secrets that an ellipsis follows, and the ends that follow one.
pub(crate) fn shortened<'a>(secrets: &[&[u8]], text: &'a [u8]) -> Vec<&'a [u8]> {
    let mut found = Vec::new();
    // Both spellings take three bytes.
    for at in ELLIPSIS.find_iter(text).chain(SIGN.find_iter(text)).take(MAX_TRIED) {
        let (before, after) = (&text[..at], &text[at + 3..]);
        for secret in secrets.iter().filter(|it| is_one_word(it)) {
            let lengths = || (MIN_PIECE..secret.len().min(MAX_SHOWN)).rev();
            let start = lengths().find(|&length| before.ends_with(&secret[..length]));
            let end = lengths().find(|&length| after.starts_with(&secret[secret.len() - length..]));
            found.extend(start.map(|length| &before[at - length..]));
            found.extend(end.map(|length| &after[..length]));
        }
    }
    // Not the `postgres` of `postgres-7Kq2`.
    found.retain(|it| it.iter().any(u8::is_ascii_alphabetic) && (has_digit(it) || is_telling(it)));
    found
}

/// Where a line of a log has a part of a generated key, and not all of it. Wrapping leaves that at the edge of a word.
pub(crate) fn wrapped(secrets: &[&[u8]], line: &[u8]) -> Vec<Range<usize>> {
    let keys: Vec<_> = secrets.iter().filter(|it| is_random(it) && is_one_word(it)).collect();
    let mut found = Vec::new();
    for word in words(line).filter(|word| word.len() >= MIN_PIECE && is_telling(&line[word.clone()])) {
        for (key, seed) in keys.iter().flat_map(|key| [(key, word.start), (key, word.end - MIN_PIECE)]) {
            let common = |at: usize| {
                let before = line[word.start..seed].iter().rev().zip(key[..at].iter().rev());
                let after = line[seed..word.end].iter().zip(&key[at..]);
                let is_same = |(ours, theirs): &(&u8, &u8)| ours == theirs;
                seed - before.take_while(is_same).count()..seed + after.take_while(is_same).count()
            };
            let places = memmem::find_iter(key, &line[seed..seed + MIN_PIECE]).take(MAX_TRIED);
            let longest = places.map(common).max_by_key(Range::len);
            found.extend(longest.filter(|it| it.len() < key.len() && is_telling(&line[it.clone()])));
        }
    }
    found
}

/// The parts of a phrase, a JSON document or a URL are ordinary data.
fn is_one_word(secret: &[u8]) -> bool {
    secret.iter().copied().all(is_inside_word) && !contains(secret, "://")
}

fn is_inside_word(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'\\".contains(&byte)
}

fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = skip(text, at, |byte| !is_inside_word(byte));
        at = skip(text, start, is_inside_word);
        (start < at).then_some(start..at)
    })
}

fn is_telling(piece: &[u8]) -> bool {
    changes(piece) > 1 || piece.len() >= 2 * MIN_PIECE
}

/// Pydantic cuts the middle out of the input that it quotes, names too: `{'user': 'an...sword': 'hunter'}`.
/// JSON leaves those quotes as they are, so this holds at any depth.
pub(crate) fn find_after_cut_names(text: &[u8], hits: &mut Vec<Hit>) {
    for start in ELLIPSIS.find_iter(text).map(|at| at + 3) {
        let end = skip(text, start, is_identifier);
        let rest = text[start..end].to_ascii_lowercase();
        if rest.len() >= 3
            && text[end..].starts_with(b"': '")
            && ENDINGS.iter().any(|name| name.as_bytes().ends_with(&rest))
        {
            hits::add(
                hits,
                text,
                end + 4..skip(text, end + 4, |byte| byte >= b' ' && !b"'\"\\".contains(&byte)),
            );
        }
    }
}
