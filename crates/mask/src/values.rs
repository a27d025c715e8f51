//! Whether a value is a secret, given what its name says.

use std::ops::Range;

use crate::MASK;
use crate::names::Kind;
use crate::text::{has_digit, is_among, is_base64, is_blank, is_identifier, is_word, skip};

const SCHEMES: &str = "Bearer Basic Digest Token DPoP Negotiate NTLM ApiKey Api-Key Key Bot OAuth SSWS \
    AWS4-HMAC-SHA256";

/// The part of a whole value to mask: all of it, or what follows a scheme such as `Bearer`.
pub(crate) fn secret_part(kind: Kind, value: &[u8]) -> Option<Range<usize>> {
    let start = scheme_length(value);
    let secret = &value[start..];
    let is_secret = match kind {
        _ if secret.is_empty() || secret == MASK.as_bytes() || is_reference(secret) => false,
        Kind::Secret | Kind::Header => !is_setting(secret),
        Kind::Token => secret.len() > 3 && !is_setting(secret) || has_digit(secret),
        Kind::Pass => !is_folder(secret) && !is_literal(secret) && !is_verdict(secret),
        Kind::Pin => secret.len() >= 4 && secret.iter().all(u8::is_ascii_digit),
        Kind::Opaque => start > 0 || is_opaque(secret),
    };
    is_secret.then_some(start..value.len())
}

pub(crate) fn is_secret_number(kind: Kind, number: &[u8]) -> bool {
    match kind {
        Kind::Secret | Kind::Header | Kind::Token => true,
        Kind::Pin => number.len() >= 4,
        Kind::Pass => number.len() >= 6 && number.iter().all(u8::is_ascii_digit),
        Kind::Opaque => false,
    }
}

/// The length of a leading authentication scheme and the blanks after it, or 0.
pub(crate) fn scheme_length(value: &[u8]) -> usize {
    match value.iter().take(20).position(|&byte| byte == b' ') {
        Some(end) if is_among(&value[..end], SCHEMES) => skip(value, end, is_blank),
        _ => 0,
    }
}

pub(crate) fn is_literal(value: &[u8]) -> bool {
    value.len() < 10 && is_among(value, "true false null none nil undefined yes no on off")
}

pub(crate) fn is_number(word: &[u8]) -> bool {
    matches!(word, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]) && word.iter().copied().all(is_number_byte)
}

pub(crate) fn is_number_byte(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')
}

pub(crate) fn is_folder(value: &[u8]) -> bool {
    matches!(value, [b'/', ..] | [b'~' | b'.', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'\\', ..])
}

fn is_verdict(value: &[u8]) -> bool {
    is_among(value, "ok pass passed fail failed skip skipped")
        || value.len() < 6 && value.iter().all(|byte| b"0123456789./%".contains(byte))
}

/// `fetch`'s `credentials` modes, and the version range of a dependency such as `cookie`.
fn is_setting(value: &[u8]) -> bool {
    let is_version = |version: &[u8]| {
        version.contains(&b'.') && version.iter().all(|&byte| byte == b'.' || byte.is_ascii_digit())
    };
    matches!(value, b"include" | b"omit" | b"same-origin" | b"true" | b"false")
        || matches!(value, [b'^' | b'~', version @ ..] if is_version(version))
}

/// Says where a secret comes from: `${API_KEY}`, `$API_KEY`, `{{ secrets.key }}`, `{token}`, `<your key>`.
pub(crate) fn is_reference(value: &[u8]) -> bool {
    match value {
        [b'$', b'{', inner @ .., b'}'] | [b'{', b'{', inner @ .., b'}', b'}'] => {
            !inner.windows(2).any(|pair| pair == b":-")
        }
        [b'$', b'(', .., b')'] => true,
        [b'$', name @ ..] | [b'%', name @ .., b'%'] => {
            name.first().is_some_and(u8::is_ascii_uppercase)
                && name.iter().all(|&byte| is_identifier(byte) && !byte.is_ascii_lowercase())
        }
        [b'<', name @ .., b'>'] | [b'{', name @ .., b'}'] => {
            name.iter().all(|&byte| is_word(byte) || byte == b' ') && !has_digit(name)
        }
        _ => false,
    }
}

/// An id, digest or key as a machine makes them, UUIDs included.
pub(crate) fn is_opaque(value: &[u8]) -> bool {
    value.len() >= 8
        && value.iter().all(|&byte| is_word(byte) || is_base64(byte) || b"%:~".contains(&byte))
        && (has_digit(value) && value.iter().any(u8::is_ascii_alphabetic) || is_random(value))
        && (!is_folder(value) || value.ends_with(b"="))
        && !value.windows(3).any(|part| part == b"://")
}

/// Letters and digits change places more often than they do in words, camel case and versions.
pub(crate) fn is_random(value: &[u8]) -> bool {
    let is_change = |pair: &&[u8]| {
        let (left, right) = (pair[0], pair[1]);
        left.is_ascii_lowercase() && right.is_ascii_uppercase()
            || left.is_ascii_alphabetic() && right.is_ascii_digit()
            || left.is_ascii_digit() && right.is_ascii_alphabetic()
    };
    value.len() >= 16 && value.windows(2).filter(is_change).count() * 5 >= value.len().min(60)
}

/// Shannon entropy, in bits per byte.
pub(crate) fn entropy(value: &[u8]) -> f64 {
    let mut counts = [0u32; 256];
    value.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares =
        counts.iter().filter(|&&count| count > 0).map(|&count| f64::from(count) / value.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}
