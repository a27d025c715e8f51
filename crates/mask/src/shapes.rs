//! Credentials that are known by their looks, under any name.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::text::{
    byte_at, contains, has_digit, is_among, is_base64, is_blank, is_upper_case, is_word, skip, skip_back,
};
use crate::values::{is_opaque, is_random, is_reference};

/// No word shorter than this holds a vendor's key.
pub(crate) const MIN_KEY: usize = 16;
/// A candidate is judged by this many bytes, which keeps a run of near misses linear.
const SAMPLE: usize = 64;
/// Longer words are encoded data, where a short prefix turns up by chance.
const MAX_SEARCHED_WORD: usize = 1024;

/// Vendors' prefixes by first byte, each with the least length of what follows.
#[rustfmt::skip]
fn prefixes(first: u8) -> &'static [(&'static str, usize)] {
    match first {
        b'A' => &[("AIza", 30), ("ATATT", 30), ("AGE-SECRET-KEY-", 30)],
        b'G' => &[("GOCSPX-", 20)],
        b'P' => &[("PMAK-", 30)],
        b'S' => &[("SG.", 30)],
        b'c' => &[("ctx7sk-", 20)],
        b'd' => &[("dop_v1_", 30), ("doo_v1_", 30), ("dapi", 32), ("dckr_pat_", 20), ("dp.pt.", 30),
            ("dp.st.", 30)],
        b'f' => &[("figd_", 30), ("fc-", 32)],
        b'g' => &[("ghp_", 20), ("gho_", 20), ("ghu_", 20), ("ghs_", 20), ("ghr_", 20), ("github_pat_", 20),
            ("glpat-", 16), ("glrt-", 16), ("gldt-", 16), ("glptt-", 16), ("glsa_", 30), ("gsk_", 30)],
        b'h' => &[("hf_", 30), ("hvs.", 24)],
        b'l' => &[("lin_api_", 30), ("lsv2_", 30)],
        b'n' => &[("npm_", 30), ("ntn_", 30), ("nvapi-", 30), ("nfp_", 30)],
        b'p' => &[("pypi-", 50), ("pplx-", 30), ("pcsk_", 30)],
        b'r' => &[("rk_live_", 10), ("rk_test_", 10), ("r8_", 30), ("rubygems_", 30)],
        b's' => &[("sk-ant-", 12), ("sk-proj-", 12), ("sk-", 20), ("sk_live_", 10), ("sk_test_", 10),
            ("shpat_", 30), ("shpss_", 30), ("sbp_", 30), ("sb_secret_", 20), ("sntrys_", 30),
            ("sntryu_", 30), ("sq0atp-", 20), ("sq0csp-", 20), ("secret_", 40), ("sk_", 32)],
        b't' => &[("tvly-", 20), ("tskey-", 20)],
        b'w' => &[("whsec_", 20)],
        b'x' => &[("xoxb-", 12), ("xoxp-", 12), ("xoxa-", 12), ("xoxr-", 12), ("xoxs-", 12), ("xoxc-", 12),
            ("xoxe-", 12), ("xapp-", 20), ("xai-", 40), ("xkeysib-", 30)],
        b'y' => &[("ya29.", 20)],
        _ => &[],
    }
}

/// Where a vendor's key or a JWT starts in a word. It runs to the word's end.
pub(crate) fn key_in_word(word: &[u8]) -> Option<Range<usize>> {
    let word = &word[..skip_back(word, word.len(), |byte| byte == b'.')];
    let last_start = if word.len() > MAX_SEARCHED_WORD { 0 } else { word.len().checked_sub(MIN_KEY)? };
    let mut starts = (0..=last_start).filter(|&at| at == 0 || !word[at - 1].is_ascii_alphanumeric());
    starts.find(|&at| is_key(&word[at..])).map(|start| start..word.len())
}

fn is_key(word: &[u8]) -> bool {
    if let [b'A', b'K' | b'S', b'I', b'A', id @ ..] = word {
        return skip(id, 0, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()) == 16;
    }
    if word.starts_with(b"eyJ") {
        // A JSON header and a dot make a JWT or a JWE, even one that is cut off. Without the dot it is
        // any JSON in base64, such as a cursor.
        let header = &word[..memchr::memchr(b'.', word).unwrap_or(0)];
        return header.len() >= 10 && word.len() - header.len() > 4;
    }
    prefixes(word[0]).iter().any(|&(prefix, least)| {
        word.strip_prefix(prefix.as_bytes())
            .is_some_and(|rest| rest.len() >= least && is_key_body(&rest[..rest.len().min(SAMPLE)], prefix))
    })
}

/// Tells a key from a name with the same start, such as `sk-learn-pipeline-v2` or `npm_config_cache`.
fn is_key_body(body: &[u8], prefix: &str) -> bool {
    let longest_part = body.split(|byte| !byte.is_ascii_alphanumeric()).map(<[u8]>::len).max().unwrap_or(0);
    let is_distinct = prefix.len() > 4 && prefix != "secret_" && prefix != "pypi-";
    longest_part >= 20 || is_random(body) || has_digit(body) && (is_distinct || longest_part >= 12)
}

/// The credential after the word `Bearer`, `Basic` or `Token`, which ends at `at`.
pub(crate) fn after_scheme(scheme: &[u8], text: &[u8], at: usize) -> Option<Range<usize>> {
    let is_credential: fn(&[u8]) -> bool = match scheme {
        b"Bearer" | b"bearer" | b"BEARER" | b"DPoP" => is_bearer_token,
        b"Basic" | b"basic" | b"BASIC" => is_user_and_password,
        b"Token" | b"token" => |value| is_opaque(value) && is_random(value) && has_digit(value),
        _ => return None,
    };
    let start = skip(text, at, is_blank);
    let end = skip(text, start, |byte| is_word(byte) || is_base64(byte) || byte == b'~');
    let end = skip_back(text, end, |byte| byte == b'.').max(start);
    (start > at && is_credential(&text[start..end])).then_some(start..end)
}

/// Anything but a word of prose ("Bearer authentication") or a placeholder (`YOUR_API_TOKEN`).
fn is_bearer_token(value: &[u8]) -> bool {
    let parts = value.split(|byte| b"-_.".contains(byte)).count();
    let is_made_up =
        has_digit(value) && value.len() >= 6 || (parts > 2 || value.len() >= 20) && !is_upper_case(value);
    is_made_up && !is_parameter(value)
}

/// `error=invalid_token` in a challenge. In a credential `=` is only padding.
fn is_parameter(value: &[u8]) -> bool {
    value[..skip_back(value, value.len(), |byte| byte == b'=')].contains(&b'=')
}

fn is_user_and_password(value: &[u8]) -> bool {
    let mut decoded = [0; 192];
    let whole_groups = &value[..skip_back(value, value.len(), |byte| byte == b'=').min(256) / 4 * 4];
    STANDARD_NO_PAD.decode_slice(whole_groups, &mut decoded).is_ok_and(|length| {
        let decoded = &decoded[..length];
        let is_text = str::from_utf8(decoded).is_ok_and(|text| !text.contains(char::is_control));
        is_text && length >= 6 && (decoded.contains(&b':') || length >= 18)
    })
}

/// The password of Go's `user:password@tcp(host)/db` or Oracle's `thin:user/password@db`, given the place of the `@`.
pub(crate) fn dsn_password(text: &[u8], at: usize) -> Option<Range<usize>> {
    if !text[at..].starts_with(b"@tcp(") {
        let login = skip_back(text, at, |byte| byte > b' ' && !b":@\"'".contains(&byte));
        let slash =
            text[..login].ends_with(b"oracle:thin:").then(|| memchr::memchr(b'/', &text[login..at]))??;
        return Some(login + slash + 1..at).filter(|it| !it.is_empty() && !is_reference(&text[it.clone()]));
    }
    let start = skip_back(text, at, |byte| byte > b' ' && !b":(\"'".contains(&byte));
    (text[..start].ends_with(b":") && !is_reference(&text[start..at])).then_some(start..at)
}

/// Whether the string at `value` is a private member of a JSON Web Key, given its name with or without quotes.
pub(crate) fn is_private_jwk_member(text: &[u8], name: &[u8], value: Range<usize>) -> bool {
    // The members of a 4096-bit RSA key lie within this distance of its `kty`.
    const REACH: usize = 3200;
    let around = || &text[value.start.saturating_sub(REACH)..text.len().min(value.end + REACH)];
    name.len() <= 4
        && value.len() >= 22
        && is_among(
            name.strip_prefix(b"\"").and_then(|it| it.strip_suffix(b"\"")).unwrap_or(name),
            "d p q dp dq qi k",
        )
        && text[value.clone()].iter().all(|&byte| is_word(byte))
        && memchr::memmem::find_iter(around(), "kty").any(|at| b"\":".contains(&byte_at(around(), at + 3)))
}

pub(crate) const PEM_START: &[u8] = b"-----BEGIN";
pub(crate) const PEM_END: &[u8] = b"-----END";

fn armour_end(text: &[u8], label: usize) -> usize {
    let label_end = skip(text, label, |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    skip(text, label_end, |byte| byte == b'-')
}

/// Where the body starts, if the `-----BEGIN` at `start` opens a private key.
pub(crate) fn private_key_body(text: &[u8], start: usize) -> Option<usize> {
    let body = armour_end(text, start + PEM_START.len());
    contains(&text[start..body], "PRIVATE KEY").then_some(body)
}

/// The private key whose `-----BEGIN` is at `start`, with its armour. It may be cut off.
pub(crate) fn private_key(text: &[u8], start: usize) -> Option<Range<usize>> {
    let body = private_key_body(text, start)?;
    let (mut at, mut end) = (body, None);
    loop {
        at = skip(text, at, |byte| byte.is_ascii_whitespace());
        if text[at..].starts_with(PEM_END) {
            return (end.is_some() || skip(text, body, |byte| !is_base64(byte)) < at)
                .then(|| start..armour_end(text, at + PEM_END.len()));
        }
        let run_end = skip(text, at, is_base64);
        match byte_at(text, run_end) {
            _ if text[at..].starts_with(b"-----") => break,
            // Line breaks that stayed escaped, as in a `.env` file.
            b'\\' if run_end == at && matches!(byte_at(text, at + 1), b'n' | b'r') => at += 2,
            // `Proc-Type: 4,ENCRYPTED` and the like, which come before the key.
            b':' | b',' | b'-' if end.is_none() && at - body < 256 => at = run_end + 1,
            _ if run_end == at => break,
            _ => {
                if run_end - at >= 24 || run_end == text.len() && (end.is_some() || run_end - at >= 12) {
                    end = Some(run_end);
                }
                at = run_end;
            }
        }
    }
    end.map(|end| start..end)
}
