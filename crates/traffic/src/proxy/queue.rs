//! What the forwarding thread hands to the recorder's.
//!
//! Heads travel as bytes. A clone would keep hyper's read buffer alive, uncounted by the queue's bound.

use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, request, response};
use oriel_net::{self as net, Closure, Observer, Refusal};

use oriel_store::recorder::Recorder;

const PLAIN: u8 = b'-';
const SENSITIVE: u8 = b'*';

pub(super) enum Event {
    Exchange(u64, Step),
    Refused(Refusal),
    Stopped(&'static str),
}

pub(super) enum Step {
    /// The bytes are for [`request_head`].
    Request(Method),
    RequestChunk,
    RequestEnd,
    /// The bytes are for [`response_head`].
    Response(StatusCode),
    ResponseChunk,
    Closed(Closure),
}

pub(super) struct Queue(pub Recorder<Event>);

impl Observer for Queue {
    fn observe(&self, exchange: u64, event: net::Event<'_>) {
        let push = |step, bytes: &[u8]| self.0.push(Event::Exchange(exchange, step), bytes);
        match event {
            net::Event::Request(head) => {
                push(Step::Request(head.method.clone()), &pack(head.uri.to_string(), &head.headers));
            }
            net::Event::RequestChunk(chunk) => push(Step::RequestChunk, chunk),
            net::Event::RequestEnd => push(Step::RequestEnd, &[]),
            net::Event::Response(head) => {
                push(Step::Response(head.status), &pack(String::new(), &head.headers))
            }
            net::Event::ResponseChunk(chunk) => push(Step::ResponseChunk, chunk),
            net::Event::Closed(closure) => push(Step::Closed(closure), &[]),
        }
        // This holds up every connection, as it should: they all fill the one queue.
        self.0.wait_for_room();
    }

    fn refused(&self, refusal: &Refusal) {
        let (Refusal::Host(value) | Refusal::Origin(value)) = refusal;
        // The bytes only count towards the bound.
        self.0.push(Event::Refused(refusal.clone()), value.as_bytes());
        self.0.wait_for_room();
    }
}

/// The first line, then a line for each header: a flag, the name, a colon, the value.
fn pack(first_line: String, headers: &HeaderMap) -> Vec<u8> {
    let mut bytes = first_line.into_bytes();
    bytes.reserve(512);
    for (name, value) in headers {
        let flag = if value.is_sensitive() { SENSITIVE } else { PLAIN };
        for piece in [&[b'\n', flag], name.as_str().as_bytes(), b":", value.as_bytes()] {
            bytes.extend_from_slice(piece);
        }
    }
    bytes
}

fn unpack(bytes: &[u8]) -> (&[u8], HeaderMap) {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let first_line = lines.next().unwrap_or_default();
    let headers = lines.filter_map(|line| {
        let (&flag, line) = line.split_first()?;
        let mut pieces = line.splitn(2, |&byte| byte == b':');
        let name = HeaderName::from_bytes(pieces.next()?).ok()?;
        let mut value = HeaderValue::from_bytes(pieces.next()?).ok()?;
        value.set_sensitive(flag == SENSITIVE);
        Some((name, value))
    });
    (first_line, headers.collect())
}

pub(super) fn request_head(method: Method, bytes: &[u8]) -> request::Parts {
    let (uri, headers) = unpack(bytes);
    let (mut head, ()) = http::Request::default().into_parts();
    (head.method, head.uri, head.headers) = (method, uri.try_into().unwrap_or_default(), headers);
    head
}

pub(super) fn response_head(status: StatusCode, bytes: &[u8]) -> response::Parts {
    let (mut head, ()) = http::Response::default().into_parts();
    (head.status, head.headers) = (status, unpack(bytes).1);
    head
}
