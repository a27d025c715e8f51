//! Secrets that a logger has wrapped over lines, or that an error message has shortened with an ellipsis.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use crate::hits::{self, Hit};
use crate::text::{has_digit, is_identifier, skip};
use crate::values::changes;

/// A shorter piece gives little away, and would turn up by chance.
const MIN_PIECE: usize = 8;
const ENDINGS: [&str; 5] = ["password", "passphrase", "secret", "token", "api_key"];

static ELLIPSIS: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("..."));

/// Whether the text is a line of a log, or has a part left out.
pub(crate) fn may_hold_pieces(text: &[u8]) -> bool {
    !text.starts_with(b"{") || ELLIPSIS.find(text).is_some() || memmem::find(text, "…".as_bytes()).is_some()
}

/// Where the text has a part of the secret, and not all of it. A cut leaves that at the edge of a word.
pub(crate) fn find(secret: &[u8], text: &[u8], found: &mut Vec<Range<usize>>) {
    // The words of a phrase or of a JSON document are ordinary data.
    if secret.len() <= MIN_PIECE || !secret.iter().copied().all(is_inside_word) {
        return;
    }
    for word in words(text).filter(|word| word.len() >= MIN_PIECE) {
        for seed in [word.start, word.end - MIN_PIECE] {
            let common = |at: usize| {
                let before = text[word.start..seed].iter().rev().zip(secret[..at].iter().rev());
                let after = text[seed..word.end].iter().zip(&secret[at..]);
                let is_same = |(ours, theirs): &(&u8, &u8)| ours == theirs;
                seed - before.take_while(is_same).count()..seed + after.take_while(is_same).count()
            };
            let longest =
                memmem::find_iter(secret, &text[seed..seed + MIN_PIECE]).map(common).max_by_key(Range::len);
            found.extend(longest.filter(|it| it.len() < secret.len() && is_telling(&text[it.clone()])));
        }
    }
}

fn is_inside_word(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'\\".contains(&byte)
}

fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = skip(text, at, |byte| !is_inside_word(byte) || byte == b'.');
        at = start;
        while text.get(at).is_some_and(|&byte| is_inside_word(byte)) && !text[at..].starts_with(b"...") {
            at += 1;
        }
        (start < at).then_some(start..at)
    })
}

/// Not the `postgres` of `postgres-7Kq2`.
fn is_telling(piece: &[u8]) -> bool {
    piece.iter().any(u8::is_ascii_alphabetic) && (has_digit(piece) || changes(piece) > 1 || piece.len() >= 16)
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
