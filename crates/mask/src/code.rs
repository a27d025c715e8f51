//! What source code looks like, where a value would otherwise be taken for a secret.

use std::ops::Range;

use crate::names::{built_in, last_word};
use crate::text::{byte_at, byte_before, contains, has_digit, is_among, is_identifier, is_line_end, skip};
use crate::values::is_random;

pub(crate) const TYPES: &str = "string str bytes int integer number bool boolean any unknown object char text float \
    varchar void never self this value u8 u16 u32 u64 u128 usize i32 i64 f32 f64 uint8array buffer \
    read write";
/// How far from a name the signs of minified code are looked for.
const NEARBY: usize = 120;

/// Whether an unquoted value is an operand in minified JavaScript: `{password:!0,token:e.token}`, `r.secret=t;`.
/// `assignment` runs from the name to the value.
pub(crate) fn is_minified(text: &[u8], assignment: Range<usize>) -> bool {
    let near = &text[assignment.start.saturating_sub(NEARBY)..text.len().min(assignment.end + NEARBY)];
    let value = &text[assignment.end..text.len().min(assignment.end + NEARBY)];
    let start = skip(value, 0, |byte| byte == b'!');
    let end = skip(value, start, |byte| is_identifier(byte) || byte == b'$');
    let (operand, next) = (&value[start..end], byte_at(value, end));
    let is_made_by_minifier = (1..=3).contains(&operand.len()) || is_among(operand, "this null function");
    let is_listed = b",}".contains(&next) && text[assignment.end - 1] == b':' && !has_digit(operand);
    let is_short_member = byte_at(text, assignment.start + 1) == b'.';
    if value.starts_with(b"this.") {
        return true;
    }
    let is_dense = || {
        near.iter().any(|byte| b"{}".contains(byte))
            && near.iter().filter(|&&byte| byte == b' ').count() * 12 <= near.len()
    };
    (is_made_by_minifier && b".,;(){}[]|&?=+:".contains(&next) || is_listed)
        && !is_line_end(byte_before(text, assignment.start))
        && !text[assignment].contains(&b' ')
        && (is_short_member || is_dense())
}

/// A call, an index, a generic type, a path, a borrow or a template. `rest` starts with `word`.
pub(crate) fn is_expression(rest: &[u8], word: &[u8]) -> bool {
    let name_start = skip(rest, 0, |byte| b"&*!$@#".contains(&byte));
    let name_end = skip(rest, name_start, |byte| is_identifier(byte) || byte == b'.' || byte == b'?');
    let name = &rest[name_start..name_end];
    let is_name = !is_random(name) || !has_digit(name);
    match &rest[name_end..] {
        [b'(' | b'[' | b'{' | b'<' | b'|' | b'`' | b'\'', ..] if name.is_empty() => true,
        [b'(' | b'[' | b'<', b'/', ..] => false,
        [b'(' | b'[' | b'<', inside @ ..] | [b'!', b'(' | b'[', inside @ ..] => {
            let line = &inside[..skip(inside, 0, |byte| !is_line_end(byte))];
            is_name && (!has_digit(word) || line.iter().any(|byte| b")]>".contains(byte)))
        }
        [b'$' | b'#', ..] if name.ends_with(b".") => true,
        [b':', b':', ..] => is_name,
        [b'/', b'*' | b'^' | b'/', ..] if name.is_empty() => true,
        _ if contains(name, "?.") && !has_digit(name) => true,
        _ => {
            let is_whole_word = name_end >= word.len();
            name_start > 0 && is_whole_word && (!has_digit(name) || is_among(name, TYPES))
                || contains(word, "${")
                || matches!(word, [b'%', b's' | b'd' | b'v' | b'r', ..] if !has_digit(word))
        }
    }
}

/// `self.token`, `api_key2`, `newPassword`
pub(crate) fn is_variable_name(word: &[u8]) -> bool {
    let is_member = word.contains(&b'.')
        && word.split(|&byte| byte == b'.').all(|part| {
            part.len() < 32 && !is_random(part) && part.first().is_some_and(|byte| !byte.is_ascii_digit())
        });
    let is_compound = last_word(word).len() < word.len() && !has_digit(word) && built_in(word).is_some();
    !word.contains(&b'-') && (is_member || is_compound)
}

/// `SecretString`, `Token`
pub(crate) fn is_type_name(word: &[u8]) -> bool {
    word[0].is_ascii_uppercase()
        && is_among(
            last_word(word),
            "string str token key credential credentials type data bytes cookie config",
        )
}
