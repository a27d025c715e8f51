//! Requests that Oriel answers or changes before the network sees them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::Page;
use crate::Session;

/// The page waits until one of this type's methods is called.
pub struct PausedRequest {
    session: Session,
    params: Value,
}

impl Page {
    /// Pauses requests to these origins, in place of any named before.
    pub fn intercept(&self, origins: &[&str]) {
        let patterns: Vec<_> = origins.iter().map(|it| json!({ "urlPattern": format!("{it}/*") })).collect();
        self.session.send("Fetch.enable", json!({ "patterns": patterns }));
    }
}

impl PausedRequest {
    pub(super) fn new(session: Session, params: Value) -> Self {
        Self { session, params }
    }

    /// In full, with its query.
    pub fn url(&self) -> &str {
        self.params["request"]["url"].as_str().unwrap_or_default()
    }

    /// Whether this is the second pause, at the response, that [`Self::send_with`] asks for.
    pub fn is_answered(&self) -> bool {
        self.params.get("responseStatusCode").or(self.params.get("responseErrorReason")).is_some()
    }

    /// Responds in the server's place.
    pub fn answer(self, status: u16, headers: &[(&str, &str)], body: &str) {
        let headers = merged([].into_iter(), headers);
        let body = BASE64_STANDARD.encode(body);
        self.resume(
            "Fetch.fulfillRequest",
            json!({ "responseCode": status, "responseHeaders": headers, "body": body }),
        );
    }

    /// Lets the request go with these headers set, and pauses it again at its response.
    pub fn send_with(self, headers: &[(&str, &str)]) {
        let own = self.params["request"]["headers"].as_object().into_iter().flatten();
        let headers = merged(own.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?))), headers);
        self.resume("Fetch.continueRequest", json!({ "headers": headers, "interceptResponse": true }));
    }

    /// Lets the response through with these headers set.
    pub fn receive_with(self, headers: &[(&str, &str)]) {
        let Some(own) = self.params["responseHeaders"].as_array() else {
            return self.resume("Fetch.continueRequest", json!({}));
        };
        let own = own.iter().filter_map(|header| header["name"].as_str().zip(header["value"].as_str()));
        let response = json!({ "responseCode": self.params["responseStatusCode"], "responseHeaders": merged(own, headers) });
        self.resume("Fetch.continueResponse", response);
    }

    fn resume(mut self, method: &'static str, mut params: Value) {
        params["requestId"] = self.params["requestId"].take();
        self.session.send(method, params);
    }
}

fn merged<'a>(own: impl Iterator<Item = (&'a str, &'a str)>, set: &[(&'a str, &'a str)]) -> Vec<Value> {
    own.filter(|(name, _)| !set.iter().any(|(other, _)| name.eq_ignore_ascii_case(other)))
        .chain(set.iter().copied())
        .map(|(name, value)| json!({ "name": name, "value": value }))
        .collect()
}
