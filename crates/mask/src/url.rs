//! Secrets in URLs and form bodies: userinfo, path segments and parameters.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use crate::escapes::Escaping;
use crate::hits::{self, Hit};
use crate::names::{Kind, last_word};
use crate::policy::{Policy, Purpose};
use crate::scan;
use crate::text::{byte_at, contains, has_digit, is_among, is_word, skip, skip_back};
use crate::values::{is_opaque, is_random, is_reference};

pub(crate) fn is_url_byte(byte: u8) -> bool {
    byte > b' ' && !matches!(byte, b'"' | b'\'' | b'<' | b'>' | b'`' | b'\\')
}

/// Finds the secrets of a URL's authority and path, which start at `start`, just past `://`.
/// Returns the ends of the userinfo and of the path.
pub(crate) fn find_before_query(
    text: &[u8],
    scheme: &[u8],
    start: usize,
    purpose: Purpose,
    hits: &mut Vec<Hit>,
) -> (usize, usize) {
    let host = match userinfo_end(text, start) {
        Some(end) => {
            find_in_userinfo(text, start..end, purpose, hits);
            end + 1
        }
        None => start,
    };
    let path = skip(text, host, |byte| is_url_byte(byte) && !b"/?#,;".contains(&byte));
    let mut end = path;
    while is_url_byte(byte_at(text, end))
        && !b"?#,;)".contains(&text[end])
        && !text[end..].starts_with(b"://")
    {
        end += 1;
    }
    let is_web = is_among(scheme, "http https ws wss");
    if is_web && (purpose != Purpose::Payload || is_capability(&text[host..path], &text[path..end])) {
        find_in_path(text, path..end, hits);
    }
    (host, end)
}

/// The `@` before the host. People leave `@`, `#`, `?` and `/` unescaped in the passwords of DSNs.
fn userinfo_end(text: &[u8], start: usize) -> Option<usize> {
    let is_authority = |byte| is_url_byte(byte) && !b"/?#".contains(&byte);
    let end = skip(text, start, is_authority);
    if let Some(at) = memchr::memrchr(b'@', &text[start..end]) {
        // Neither a fragment nor a query without a value follows a host directly: the password goes on.
        let later = skip(text, end, |byte| is_url_byte(byte) && !b"@/=:".contains(&byte));
        return Some(if byte_at(text, later) == b'@' { later } else { start + at });
    }
    let colon = start + memchr::memchr(b':', &text[start..end])?;
    let port_end = skip(text, colon + 1, |byte| byte.is_ascii_digit());
    let is_port =
        port_end == end && byte_at(text, end) != b'#' || b"${<*".contains(&byte_at(text, colon + 1));
    if is_port || text[start] == b'[' {
        return None;
    }
    let at = skip(text, end, |byte| is_url_byte(byte) && byte != b'@' && byte != b':');
    (byte_at(text, at) == b'@').then_some(at)
}

fn find_in_userinfo(text: &[u8], userinfo: Range<usize>, purpose: Purpose, hits: &mut Vec<Hit>) {
    if purpose == Purpose::Address {
        return hits::add(hits, text, userinfo);
    }
    let user_end = skip(&text[..userinfo.end], userinfo.start, |byte| byte != b':');
    let user = &text[userinfo.start..user_end];
    let password = (user_end + 1).min(userinfo.end)..userinfo.end;
    if is_random(user) || user.len() >= 16 && is_opaque(user) && password.is_empty() {
        hits::add(hits, text, userinfo.start..user_end);
    }
    if !is_reference(&text[password.clone()]) {
        hits::add(hits, text, password);
    }
}

/// A URL that is its own credential. Elsewhere in a payload, a random segment is a document's id.
fn is_capability(host: &[u8], path: &[u8]) -> bool {
    let path = path.strip_suffix(b"/").unwrap_or(path);
    host.starts_with(b"hooks.")
        || host.starts_with(b"mcp.")
        || host == b"api.telegram.org"
        || path.ends_with(b"/mcp")
        || path.ends_with(b"/sse")
        || contains(path, "/api/webhooks/")
}

fn find_in_path(text: &[u8], path: Range<usize>, hits: &mut Vec<Hit>) {
    let mut start = path.start;
    let mut previous: &[u8] = &[];
    for segment in text[path].split(|&byte| byte == b'/') {
        let is_announced = is_among(previous, "token key apikey api-key secret") && is_opaque(segment);
        let is_commit = is_among(previous, "commit commits blob tree archive raw");
        if is_announced || is_token_segment(segment) && !is_commit {
            hits::add(hits, text, start..start + segment.len());
        }
        start += segment.len() + 1;
        previous = segment;
    }
}

fn is_token_segment(segment: &[u8]) -> bool {
    let is_hex = segment.len() >= 32 && segment.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_long = |part: &[u8]| part.len() >= 20 && has_digit(part);
    is_opaque(segment)
        && (is_hex || is_random(segment) || segment.split(|byte| !byte.is_ascii_alphanumeric()).any(is_long))
}

/// The `=` of the parameter whose name starts at `start`.
pub(crate) fn parameter_name_end(text: &[u8], start: usize) -> Option<usize> {
    let end = skip(text, start, |byte| is_word(byte) || matches!(byte, b'%' | b'[' | b']'));
    (end > start && byte_at(text, end) == b'=').then_some(end)
}

/// Where a parameter's value ends. `stops` are the bytes that end it besides those that end a URL.
pub(crate) fn value_end(text: &[u8], start: usize, stops: &[u8], purpose: Purpose) -> usize {
    let end = skip(text, start, |byte| is_url_byte(byte) && !stops.contains(&byte));
    let is_punctuation = |byte| purpose != Purpose::Address && b"),.;".contains(&byte);
    start + skip_back(&text[start..], end - start, is_punctuation)
}

/// What a parameter's name says. In a URL, vague names such as `key` and `code` are credentials too.
pub(crate) fn parameter_kind(policy: &Policy, name: &[u8]) -> Option<Kind> {
    let is_vague = is_among(name, "key code session ticket assertion hmac");
    let kind = match policy.names.kind(name) {
        None if is_vague && !policy.names.is_unmasked(name) => Kind::Opaque,
        // A key at OpenWeatherMap and Wolfram, and a public number elsewhere.
        None if is_among(name, "appid") && !policy.names.is_unmasked(name) => return Some(Kind::Opaque),
        kind => kind?,
    };
    let is_certain = policy.purpose != Purpose::Payload || is_among(last_word(name), "token id");
    Some(if is_certain { Kind::Secret } else { kind })
}

/// Hosted servers take their settings, keys included, as a parameter of JSON in base64.
pub(crate) fn encodes_secret(policy: &Policy, value: &[u8], depth: usize) -> bool {
    value.starts_with(b"eyJ")
        && Escaping::Percent.with_decoded(value, |encoded| {
            let encoded = &encoded[..skip(encoded, 0, |byte| byte != b'=')];
            let json = STANDARD_NO_PAD.decode(encoded).or_else(|_| URL_SAFE_NO_PAD.decode(encoded));
            let mut hits = Vec::new();
            scan::find(policy, &json.unwrap_or_default(), depth + 1, &mut hits);
            !hits.is_empty()
        })
}

/// `/path`, `//host/path` or `user:password@host/path`, which ends at `path_end`.
pub(crate) fn find_without_scheme(text: &[u8], path_end: usize, hits: &mut Vec<Hit>) {
    let start = if text.starts_with(b"//") { 2 } else { 0 };
    if let Some(end) = userinfo_end(text, start) {
        hits::add(hits, text, start..end);
    }
    find_in_path(text, 0..path_end, hits);
}
