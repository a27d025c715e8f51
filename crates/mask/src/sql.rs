//! Passwords in SQL, where a keyword announces them with no separator.

use std::ops::Range;

use crate::names::Kind;
use crate::text::{Quoted, byte_at, contains, is_among, is_identifier, is_upper_case, skip};
use crate::values::secret_part;

/// How far back the start of a statement is looked for.
const MAX_STATEMENT: usize = 160;
const STATEMENTS: [&str; 7] =
    ["create user", "alter user", "create role", "alter role", "grant ", "set password", "with password"];

/// The password after `PASSWORD`, `IDENTIFIED BY` or `IDENTIFIED WITH plugin BY`, given the first word.
pub(crate) fn password_after(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let keyword = &text[word.clone()];
    let is_identified = keyword.eq_ignore_ascii_case(b"identified");
    if !is_identified && !keyword.eq_ignore_ascii_case(b"password") {
        return None;
    }
    let skip_space = |at| skip(text, at, |byte| byte.is_ascii_whitespace());
    let word_at = |at| &text[at..skip(text, at, is_identifier)];
    let past_word = |at| skip_space(skip(text, at, is_identifier));
    let mut at = skip_space(word.end);
    if is_identified {
        if is_among(word_at(at), "with") {
            at = past_word(past_word(at));
        }
        at = is_among(word_at(at), "by as").then(|| past_word(at))?;
    } else if byte_at(text, at) == b'(' {
        at += 1;
    }
    at += usize::from(matches!(text[at..], [b'E' | b'N', b'\'', ..]));
    let value = match byte_at(text, at) {
        quote @ (b'\'' | b'"') if quote == b'\'' || is_identified => literal(text, at, quote),
        // Oracle needs no quotes.
        _ if keyword == b"IDENTIFIED" && !is_among(word_at(at), "password random values the a an") => {
            at..skip(text, at, |byte| is_identifier(byte) || b"$#".contains(&byte))
        }
        _ => return None,
    };
    let before = &text[word.start.saturating_sub(MAX_STATEMENT)..word.end];
    let is_sql = is_upper_case(keyword) || STATEMENTS.iter().any(|statement| contains(before, statement));
    (is_sql && at > word.end && secret_part(Kind::Secret, &text[value.clone()]).is_some()).then_some(value)
}

/// The content of the literal that opens at `at`, in which a doubled quote stands for one.
fn literal(text: &[u8], at: usize, quote: u8) -> Range<usize> {
    let mut part = Quoted::read(text, at + 1, quote);
    while part.is_closed() && byte_at(text, part.end) == quote {
        part = Quoted::read(text, part.end + 1, quote);
    }
    at + 1..part.content.end
}
