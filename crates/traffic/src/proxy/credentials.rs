//! The credentials that one exchange or connection has shown, so that none is stored or shown wherever it recurs.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::{CONTENT_TYPE, COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue};
use oriel_mask::{
    Echoes, KnownSecrets, MASK, Masker, is_secret_name, scrub_header, scrub_oauth_body, scrub_server_url,
    scrub_url,
};
use oriel_net::Server;
use oriel_wire::Frame;
use oriel_wire::message::{self, Message};

/// A shorter cookie or query value is a setting, such as `lang=en`, and would match all over.
const MIN_GUESSED_LENGTH: usize = 8;

#[derive(Default)]
pub struct Credentials {
    known: KnownSecrets,
    /// Those that are no guess or look generated, and so are masked in results too.
    pub(crate) echoes: Echoes,
}

/// Which of a query's values are credentials.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Query {
    /// Those whose name or shape says so.
    Judged,
    /// All: it is the server's URL as the user gave it, or the address of an HTTP+SSE session.
    Secret,
}

impl Credentials {
    /// What Oriel itself hands to a server that it starts or calls.
    pub fn given_to(server: &Server) -> Self {
        match server {
            Server::Command(launch) => {
                let known = launch.secrets();
                Self { echoes: Echoes::of(&known), known }
            }
            Server::Url(upstream) => Self::of_request(upstream.url().as_str(), &upstream.headers()),
        }
    }

    /// What each request to a server carries.
    pub(crate) fn of_request(url: &str, headers: &HeaderMap) -> Self {
        let mut credentials = Self::default();
        credentials.learn_headers(headers);
        credentials.learn_url(url, Query::Secret);
        credentials
    }

    /// What a server said, as it would leave the store had it been recorded.
    pub fn mask_response(&self, text: &str, masker: &Masker) -> String {
        self.echoes.clone().masker_for(text.as_bytes(), masker).mask_str(text).into_owned()
    }

    /// For a page that must still run: only the credentials that it repeats are masked.
    pub fn mask_echoes(&self, page: String, masker: &Masker) -> String {
        match self.echoes.found_in(page.as_bytes()) {
            found if found.is_empty() || masker.is_off() => page,
            found => KnownSecrets::exactly(found).scrub_str(&page).into_owned(),
        }
    }

    /// Words about a failure, which may quote the server's stderr or its refusal.
    pub fn mask_failure(&self, text: &str, masker: &Masker) -> String {
        if masker.is_off() { text.into() } else { masker.mask_str(&self.scrub(text)).into_owned() }
    }

    pub(super) fn learn_headers(&mut self, headers: &HeaderMap) {
        for (name, value) in headers.iter().filter(|(name, value)| is_credential(name, value)) {
            let value = text(value);
            if name == COOKIE || name == SET_COOKIE {
                let cookies = value.split(';').take(if name == COOKIE { usize::MAX } else { 1 });
                for (name, value) in cookies.filter_map(|cookie| cookie.trim().split_once('=')) {
                    self.learn_guessed([value]);
                    if is_secret_name(name) || name.to_ascii_lowercase().contains("sess") {
                        self.echoes.add(value.as_bytes());
                    }
                }
                continue;
            }
            if let Some((scheme, token)) = value.split_once(' ') {
                self.learn_guessed([token]);
                let login =
                    BASE64_STANDARD.decode(token).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"));
                if let Some((user, password)) =
                    String::from_utf8_lossy(&login.unwrap_or_default()).split_once(':')
                {
                    let secret = if password.is_empty() { user } else { password };
                    self.known.add(secret);
                    self.echoes.add(secret.as_bytes());
                }
            }
            self.known.add(&value);
            self.echoes.add_if_random(value.as_bytes());
            if is_secret_name(name.as_str()) {
                self.echoes.add(value.rsplit(' ').next().unwrap_or_default().as_bytes());
            }
        }
    }

    /// Returns the URL without what it taught.
    pub(super) fn learn_url(&mut self, url: &str, query: Query) -> String {
        let scrubbed = without_credentials(url, query);
        let pieces =
            url.split(['/', '?', '&', '#']).map(|it| it.split_once('=').map_or(it, |(_, value)| value));
        self.learn_guessed(pieces.filter(|piece| !scrubbed.contains(piece)));
        let pairs = url::form_urlencoded::parse(url.split_once('?').unwrap_or_default().1.as_bytes());
        for (_, value) in pairs.filter(|(name, _)| name == "key" || is_secret_name(name)) {
            self.echoes.add(value.as_bytes());
        }
        self.scrub(&scrubbed)
    }

    pub(super) fn scrub(&self, text: &str) -> String {
        self.known.scrub_str(text).into_owned()
    }

    pub(super) fn scrub_headers(&self, headers: &HeaderMap) -> Vec<(String, String)> {
        let scrub = |name: &HeaderName, value: &HeaderValue| match text(value) {
            _ if value.is_sensitive() => MASK.to_owned(),
            // Pairing reads it, and a header that the user added may well repeat it.
            value if name == CONTENT_TYPE => value.into_owned(),
            value => self.scrub(&scrub_header(name.as_str(), &value)),
        };
        headers.iter().map(|(name, value)| (name.to_string(), scrub(name, value))).collect()
    }

    /// JSON-RPC stays exact, but for failures, which may quote the credential that they refuse.
    pub(super) fn scrub_body<'a>(&self, frame: &Frame<'a>) -> Cow<'a, [u8]> {
        let text = message::text(frame);
        let parts = message::parts(&text);
        match parts.iter().filter_map(|part| Message::parse(part)).map(|message| message.is_failure()).max() {
            Some(false) => frame.bytes.into(),
            Some(true) => self.known.scrub(frame.bytes),
            None => self.known.scrub(&scrub_oauth_body(frame.bytes)).into_owned().into(),
        }
    }

    fn learn_guessed<'a>(&mut self, values: impl IntoIterator<Item = &'a str>) {
        for value in values.into_iter().filter(|value| value.len() >= MIN_GUESSED_LENGTH) {
            self.known.add(value);
            self.echoes.add_if_random(value.as_bytes());
        }
    }
}

/// Headers that mirror the body are scrubbed too, but say nothing of who is calling.
pub(super) fn is_credential(name: &HeaderName, value: &HeaderValue) -> bool {
    let is_mirror = name == "mcp-name" || name.as_str().starts_with("mcp-param-");
    value.is_sensitive() || !is_mirror && scrub_header(name.as_str(), &text(value)).ends_with(MASK)
}

pub(super) fn without_credentials(url: &str, query: Query) -> String {
    match query {
        Query::Secret => scrub_server_url(url),
        Query::Judged => scrub_url(url).into_owned(),
    }
}

fn text(value: &HeaderValue) -> Cow<'_, str> {
    String::from_utf8_lossy(value.as_bytes())
}
