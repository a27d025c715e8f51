//! Whether a value is a secret, given what its name says.

use std::ops::Range;

use crate::MASK;
use crate::names::{Kind, built_in, folded};
use crate::text::{has_digit, is_among, is_base64, is_blank, is_identifier, is_word, skip};

const SCHEMES: &str = "Bearer Basic Digest Token DPoP Negotiate NTLM ApiKey Api-Key Key Bot OAuth SSWS \
    AWS4-HMAC-SHA256";

/// The part of a whole value to mask: all of it, or what follows a scheme such as `Bearer`.
pub(crate) fn secret_part(kind: Kind, value: &[u8]) -> Option<Range<usize>> {
    let has_scheme = kind == Kind::Header || value.starts_with(b"Bearer ") || value.starts_with(b"Basic ");
    let start = if has_scheme { scheme_length(value) } else { 0 };
    let secret = &value[start..];
    let is_secret = match kind {
        _ if is_absent(secret) || secret == MASK.as_bytes() || is_reference(secret) => false,
        Kind::Secret | Kind::Header => !is_setting(secret),
        Kind::Token => (secret.len() > 3 || has_digit(secret)) && !is_setting(secret) && !is_colour(secret),
        Kind::Pass => {
            !is_folder(secret) && !is_literal(secret) && !is_verdict(secret) && !is_sentence(secret)
        }
        Kind::Pin => secret.iter().filter(|byte| byte.is_ascii_digit()).count() >= 4,
        Kind::Opaque => start > 0 || is_opaque(secret) && (secret.len() >= 12 || changes(secret) > 2),
        Kind::AmongTokens => is_opaque(secret) && is_random(secret),
    };
    is_secret.then_some(start..value.len())
}

/// The probe writes JavaScript's `undefined` so. Masked, it would look like a value.
fn is_absent(value: &[u8]) -> bool {
    matches!(value, b"" | b"[undefined]")
}

pub(crate) fn is_secret_number(kind: Kind, number: &[u8]) -> bool {
    match kind {
        Kind::Secret | Kind::Header | Kind::Token => true,
        Kind::Pin => number.len() >= 4,
        Kind::Pass => number.len() >= 6 && number.iter().all(u8::is_ascii_digit),
        Kind::Opaque | Kind::AmongTokens => false,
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

/// The value of a design token.
fn is_colour(value: &[u8]) -> bool {
    matches!(value, [b'#', digits @ ..] if digits.len() <= 8 && digits.iter().all(u8::is_ascii_hexdigit))
}

fn is_verdict(value: &[u8]) -> bool {
    is_among(value, "ok pass passed fail failed skip skipped")
        || value.len() < 6 && value.iter().all(|byte| b"0123456789./%".contains(byte))
}

/// What a check says when it passes.
fn is_sentence(value: &[u8]) -> bool {
    let is_prose = |word| is_among(word, "a an the is are has have does not no of with");
    let mut words = value.split(|&byte| byte == b' ');
    words.clone().count() > 2 && (value[0].is_ascii_uppercase() || words.any(is_prose))
}

/// `PASSWORD = 'PASSWORD'`, `jwt: "JWT"`: an enum's member or a label. In lower case it may be a poor password.
pub(crate) fn spells_its_name(name: &[u8], value: &[u8]) -> bool {
    folded(name).eq(folded(value)) && !value.iter().all(u8::is_ascii_lowercase)
}

/// `fetch`'s `credentials` modes, and the version of a dependency such as `cookie`.
fn is_setting(value: &[u8]) -> bool {
    let is_version = |version: &[u8]| {
        version.contains(&b'.') && version.iter().all(|&byte| byte == b'.' || byte.is_ascii_digit())
    };
    matches!(value, b"include" | b"omit" | b"same-origin" | b"true" | b"false" | b"Bearer")
        || matches!(value, [b'^' | b'~', version @ ..] if is_version(version))
        || is_version(value) && value.len() <= 8 && memchr::memchr_iter(b'.', value).count() == 2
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
                && is_placeholder(name)
        }
        [b'<', name @ .., b'>'] | [b'{', name @ .., b'}'] => {
            name.iter().all(|&byte| is_word(byte) || byte == b' ') && !has_digit(name) && is_placeholder(name)
        }
        _ => false,
    }
}

/// Tells `$DB_PASS` and `<token>` from a password that starts with a sign.
fn is_placeholder(name: &[u8]) -> bool {
    name.is_empty()
        || name.iter().any(|byte| b"_- ".contains(byte))
        || built_in(name).is_some()
        || is_among(name, "key value")
}

/// An id, digest or key as a machine makes them, UUIDs included.
pub(crate) fn is_opaque(value: &[u8]) -> bool {
    value.len() >= 8
        && value.iter().all(|&byte| is_word(byte) || is_base64(byte) || b"%:~".contains(&byte))
        && (has_digit(value) && value.iter().any(u8::is_ascii_alphabetic) || is_random(value))
        && (!is_folder(value) || value.ends_with(b"="))
        && !(value.contains(&b'/') && (value.contains(&b'.') || value.contains(&b':')))
}

/// Letters and digits change places more often than they do in words, camel case and versions.
pub(crate) fn is_random(value: &[u8]) -> bool {
    value.len() >= 16 && changes(value) * 5 >= value.len().min(60)
}

pub(crate) fn changes(value: &[u8]) -> usize {
    let is_change = |pair: &&[u8]| {
        let (left, right) = (pair[0], pair[1]);
        left.is_ascii_lowercase() && right.is_ascii_uppercase()
            || left.is_ascii_alphabetic() && right.is_ascii_digit()
            || left.is_ascii_digit() && right.is_ascii_alphabetic()
    };
    value.windows(2).filter(is_change).count()
}

/// Shannon entropy, in bits per byte.
pub(crate) fn entropy(value: &[u8]) -> f64 {
    let mut counts = [0u32; 256];
    value.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares =
        counts.iter().filter(|&&count| count > 0).map(|&count| f64::from(count) / value.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}

pub(crate) fn is_user_flag(flag: &[u8]) -> bool {
    matches!(flag, b"-u" | b"--user" | b"--proxy-user")
}

/// Where the password starts in curl's `user:password`. Docker's `-u 1000:1000` has none.
pub(crate) fn password_of_user(value: &[u8]) -> Option<usize> {
    let colon = memchr::memchr(b':', value)?;
    let (user, password) = (&value[..colon], &value[colon + 1..]);
    let is_account =
        is_number(user) || user == password || user.starts_with(b"$") && password.starts_with(b"$");
    let is_name = user.iter().all(|&byte| is_word(byte) || byte == b'@');
    let is_password = !password.starts_with(b"//") && secret_part(Kind::Secret, password).is_some();
    (is_name && is_password && !is_account).then_some(colon + 1)
}
