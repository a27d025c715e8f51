//! What is removed from HTTP exchanges before they are stored.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::escapes::Escaping;
use crate::hits::{self, Hit};
use crate::names::{Kind, built_in};
use crate::policy::{Policy, Purpose};
use crate::text::{is_among, skip};
use crate::values::{scheme_length, secret_part};
use crate::{MASK, Masker, Rules, url};

/// The header's value without credentials. A scheme such as `Bearer` stays.
pub fn scrub_header<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    let name = name.trim().to_ascii_lowercase();
    if let Some(argument) = name.strip_prefix("mcp-param-") {
        return scrub_mirrored(built_in(argument.as_bytes()), value);
    }
    match name.as_str() {
        "mcp-name" => scrub_mirrored(None, value),
        "location" | "content-location" | "referer" | ":path" => scrub_url(value),
        "access-control-allow-credentials" => Cow::Borrowed(value),
        _ if built_in(name.as_bytes()).is_some() => {
            let mut hits = Vec::new();
            hits::add(&mut hits, value.as_bytes(), scheme_length(value.as_bytes())..value.len());
            apply(value, hits)
        }
        _ => Masker::default().mask_str(value),
    }
}

/// A header that repeats a part of the body, and wraps it as `=?base64?…?=` if it is not plain ASCII.
fn scrub_mirrored(kind: Option<Kind>, value: &str) -> Cow<'_, str> {
    let encoded = value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?="));
    let decoded = encoded.and_then(|encoded| STANDARD.decode(encoded).ok());
    let plain = decoded.as_deref().unwrap_or(value.as_bytes());
    if kind.is_some_and(|kind| secret_part(kind, plain).is_some()) {
        return Cow::Owned(MASK.to_owned());
    }
    match Masker::default().mask(plain) {
        Cow::Owned(masked) if decoded.is_some() => format!("=?base64?{}?=", STANDARD.encode(masked)).into(),
        masked => hits::into_text(value, masked),
    }
}

/// The URL, absolute or not, without its userinfo, secret parameters and token-like path segments.
pub fn scrub_url(url: &str) -> Cow<'_, str> {
    // In running text these end a URL. Here the whole text is one, so they are read as letters.
    let is_inner = |byte| matches!(byte, b' ' | b'"' | b'\'' | b'<' | b'>' | b'`' | b'\\');
    let indent = url.len() - url.trim_start().len();
    let mut text = url.as_bytes().to_vec();
    text[indent..].iter_mut().filter(|byte| is_inner(**byte)).for_each(|byte| *byte = b'~');

    let policy = Policy::default().with_purpose(Purpose::Address);
    let mut hits = policy.find(&text);
    let path_end = skip(&text, 0, |byte| !b"?#;".contains(&byte));
    if !url[..path_end].contains("://") {
        url::find_without_scheme(&text, path_end, &mut hits);
    }
    apply(url, hits)
}

/// [`scrub_url`] for a server's URL as its user gave it, in whose query any value may be a key.
pub fn scrub_server_url(url: &str) -> String {
    let Some((address, pairs)) = url.split_once('?') else { return scrub_url(url).into_owned() };
    let mask = |pair: &str| pair.split_once('=').map_or(MASK.to_owned(), |(key, _)| format!("{key}={MASK}"));
    format!("{}?{}", scrub_url(address), pairs.split('&').map(mask).collect::<Vec<_>>().join("&"))
}

/// The form or JSON body of a token or registration exchange, without its codes, tokens and secrets.
pub fn scrub_oauth_body(body: &[u8]) -> Cow<'_, [u8]> {
    const GRANTS: &str = "code user_code assertion token auth_req_id verification_uri_complete";
    let rules = Rules { secret_names: GRANTS.split(' ').map(str::to_owned).collect(), ..Rules::default() };
    let rules = Rules { unmask: vec!["error_code".to_owned(), "status_code".to_owned()], ..rules };
    let policy = Policy::new(&rules);
    let first_name = &body[..skip(body, 0, |byte| byte != b'=')];
    if first_name.len() == body.len() || first_name.iter().any(|byte| b"{[\"".contains(byte)) {
        // A short or negative number under `code` is an error code.
        let is_error_code =
            |hit: &Hit| hit.quote_escapes.is_some() && (hit.range.len() < 5 || body[hit.range.start] == b'-');
        return hits::apply(body, policy.find(body).into_iter().filter(|hit| !is_error_code(hit)).collect())
            .0;
    }
    let (mut hits, mut start) = (Vec::new(), 0);
    for field in body.trim_ascii_end().split(|&byte| byte == b'&') {
        let equals = skip(field, 0, |byte| byte != b'=');
        let value = start + field.len().min(equals + 1)..start + field.len();
        let is_secret = Escaping::Percent.with_decoded(&field[..equals], |name| {
            policy.names.kind(name).is_some() && !is_among(name, "nonce")
        });
        if is_secret {
            hits::add(&mut hits, body, value);
        } else {
            Escaping::Percent
                .look_inside(body, value, &mut hits, |value, hits| hits.extend(policy.find(value)));
        }
        start += field.len() + 1;
    }
    hits::apply(body, hits).0
}

fn apply(text: &str, hits: Vec<Hit>) -> Cow<'_, str> {
    hits::into_text(text, hits::apply(text.as_bytes(), hits).0)
}
