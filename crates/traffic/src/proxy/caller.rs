//! What a request says about the session that it belongs to.

use std::hash::{BuildHasher, RandomState};

use http::header::{ACCEPT, USER_AGENT};
use http::{HeaderMap, Method, Uri, request};
use oriel_wire::message::{self, Message, string};
use oriel_wire::{Frame, MODERN_VERSION, Peer, SESSION_HEADER, VERSION_HEADER};

use super::credentials::is_credential;

/// A hash under a key that lasts as long as the process. Secrets are remembered only in this form.
pub(super) type Print = u64;

#[derive(Default)]
pub(super) struct Printer(RandomState);

pub(super) struct Clues {
    pub session_id: Option<Print>,
    /// The path and query, which name the session on HTTP+SSE.
    pub address: Print,
    /// The address, the credentials and the user agent.
    pub caller: Print,
    /// The `clientInfo` in this request.
    pub client: Option<Peer>,
    pub purpose: Purpose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Initialize,
    /// A GET for events that names no revision, as HTTP+SSE begins.
    OpenStream,
    Modern,
    Legacy,
    /// No MCP at all, such as OAuth discovery.
    Other,
}

impl Printer {
    pub fn session_id(&self, headers: &HeaderMap) -> Option<Print> {
        headers.get(SESSION_HEADER).filter(|id| !id.is_empty()).map(|id| self.0.hash_one(id))
    }

    /// Clients resolve an endpoint against the stream's URL, and may encode its query anew.
    pub fn address(&self, base: &Uri, reference: &str) -> Print {
        let url = url::Url::parse(&base.to_string()).and_then(|base| base.join(reference.trim())).ok();
        self.0.hash_one(url.as_ref().map(|url| (url.path(), url.query_pairs().collect::<Vec<_>>())))
    }

    pub fn clues(&self, request: &request::Parts, body: Option<Frame<'_>>) -> Clues {
        let headers = &request.headers;
        // Cookies and proofs of possession change from one request to the next.
        let is_stable = |name: &str| {
            !["cookie", "dpop", "signature", "nonce", "idempotency", SESSION_HEADER]
                .iter()
                .any(|word| name.contains(word))
        };
        let mut credentials: Vec<_> = headers
            .iter()
            .filter(|(name, value)| is_stable(name.as_str()) && is_credential(name, value))
            .map(|(_, value)| value)
            .collect();
        credentials.sort();
        let address = self.address(&request.uri, "");
        let (purpose, client) = purpose_and_client(request, body);
        Clues {
            session_id: self.session_id(headers),
            address,
            caller: self.0.hash_one((address, credentials, headers.get(USER_AGENT))),
            client,
            purpose,
        }
    }
}

fn purpose_and_client(request: &request::Parts, body: Option<Frame<'_>>) -> (Purpose, Option<Peer>) {
    let header = |name| request.headers.get(name).and_then(|value| value.to_str().ok());
    let text = body.map(|body| message::text(&body)).unwrap_or_default();
    let parts = message::parts(&text);
    let message = parts.iter().find_map(|part| Message::parse(part));
    if let Some(Message { method, params, .. }) = &message {
        let meta = &params.fields.meta.fields;
        if string(*method).is_some_and(|method| method == "initialize") {
            return (Purpose::Initialize, Peer::of(params.fields.client_info));
        } else if meta.protocol_version.is_some() {
            return (Purpose::Modern, Peer::of(meta.client_info));
        }
    }
    let wants_events = request.method == Method::GET
        && header(ACCEPT.as_str()).is_some_and(|it| it.contains("text/event-stream"));
    let purpose = match header(VERSION_HEADER) {
        _ if message.is_none() && !wants_events => Purpose::Other,
        None if wants_events => Purpose::OpenStream,
        Some(revision) if revision >= MODERN_VERSION => Purpose::Modern,
        _ => Purpose::Legacy,
    };
    (purpose, None)
}
