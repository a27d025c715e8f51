//! What the proxy tells its observer.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use http::{request, response};

use crate::Refusal;

/// Called on the forwarding path: it should copy what it needs and return.
pub trait Observer: Send + Sync {
    /// `exchange` is the same for all events of one request and its response.
    fn observe(&self, exchange: u64, event: Event<'_>);
    /// The guard turned a request away. It is no exchange.
    fn refused(&self, refusal: &Refusal);
}

/// `Request` comes first and `Closed` last. A server may respond before the request's body has ended.
#[derive(Debug)]
pub enum Event<'a> {
    /// As the server gets it, credentials included. Values that the proxy added are marked as sensitive.
    Request(&'a request::Parts),
    RequestChunk(&'a [u8]),
    RequestEnd,
    Response(&'a response::Parts),
    /// As the server sent it.
    ResponseChunk(&'a [u8]),
    Closed(Closure),
}

/// How an exchange ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Closure {
    Finished,
    ClientLeft,
    /// The client got a 502 with this cause.
    NoResponse(String),
    /// The response broke off, and so did the client's copy.
    Broken(String),
}

/// Shared by the two bodies. Reports `Closed` when both are done with it.
pub(super) struct Exchange {
    number: u64,
    observer: Arc<dyn Observer>,
    closure: OnceLock<Closure>,
}

impl Exchange {
    pub fn open(number: u64, observer: Arc<dyn Observer>, request: &request::Parts) -> Arc<Self> {
        observer.observe(number, Event::Request(request));
        Arc::new(Self { number, observer, closure: OnceLock::new() })
    }

    pub fn report(&self, event: Event<'_>) {
        self.observer.observe(self.number, event);
    }

    /// The first cause counts; later ones follow from it.
    pub fn close(&self, closure: Closure) {
        self.closure.get_or_init(|| closure);
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let closure = self.closure.take().unwrap_or(Closure::ClientLeft);
        self.report(Event::Closed(closure));
    }
}

/// The causes under hyper's own message, which only says what step failed.
pub(super) fn describe(error: &dyn Error) -> String {
    let causes: Vec<_> =
        std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string).collect();
    let text = if causes.is_empty() { error.to_string() } else { causes.join(": ") };
    // rustls's error is boxed twice over on its way here, so its text is the way to know it.
    text.replace("UnknownIssuer", "UnknownIssuer (to trust its issuer, name a PEM file in SSL_CERT_FILE)")
}
