//! Secrets in SQL, where a keyword or a list of columns announces them with no separator.

use std::ops::Range;

use crate::hits::{self, Hit};
use crate::names::{Kind, Names};
use crate::text::{Quoted, byte_at, contains, is_among, is_identifier, is_upper_case, skip, skip_back};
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

/// The strings that `INSERT INTO t (name, password) VALUES (…), (…)` gives to secret columns, given `VALUES`.
pub(crate) fn inserted(text: &[u8], keyword: Range<usize>, names: &Names, hits: &mut Vec<Hit>) {
    let is_space = |byte: u8| byte.is_ascii_whitespace();
    let Some(list) = text[..skip_back(text, keyword.start, is_space)].strip_suffix(b")") else { return };
    let is_padding = |byte: u8| is_space(byte) || b"\"`[]".contains(&byte);
    let start = skip_back(list, list.len(), |byte| is_identifier(byte) || is_padding(byte) || byte == b',');
    let kind_of =
        |column: &[u8]| names.kind(column[..skip_back(column, column.len(), is_padding)].trim_ascii());
    let kinds: Vec<_> = list[start..].split(|&byte| byte == b',').map(kind_of).collect();
    if kinds.iter().all(Option::is_none) {
        return;
    }
    let (mut at, mut depth, mut column) = (keyword.end, 0usize, 0);
    while let Some(&byte) = text.get(at) {
        match (byte, depth) {
            (b'(', 0) => (depth, column) = (1, 0),
            (b',', 0) => {}
            (_, 0) if !is_space(byte) => return,
            (b'(' | b'[', _) => depth += 1,
            (b')' | b']', _) => depth -= 1,
            (b',', 1) => column += 1,
            (b'\'' | b'"', _) => {
                let value = literal(text, at, byte);
                let kind = kinds.get(column).copied().flatten();
                if kind.is_some_and(|kind| secret_part(kind, &text[value.clone()]).is_some()) {
                    hits::add(hits, text, value.clone());
                }
                at = value.end;
            }
            // The next statement is read on its own, which keeps a run of unclosed ones linear.
            _ if is_identifier(byte) => {
                let end = skip(text, at, is_identifier);
                if text[at..end].eq_ignore_ascii_case(b"values") {
                    return;
                }
                at = end - 1;
            }
            _ => {}
        }
        at += 1;
    }
}

/// The content of the literal that opens at `at`, in which a doubled quote stands for one.
fn literal(text: &[u8], at: usize, quote: u8) -> Range<usize> {
    let mut part = Quoted::read(text, at + 1, quote);
    while part.is_closed() && byte_at(text, part.end) == quote {
        part = Quoted::read(text, part.end + 1, quote);
    }
    at + 1..part.content.end
}
