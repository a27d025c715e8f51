//! Records one request and its response in their session.

use http::{Method, StatusCode, request, response};
use oriel_net::Closure;
use oriel_store::{EndedBy, Ending, Recording, Transport};
use oriel_wire::{Channel, Frame, HttpEvent, Micros, Side};

use super::body::Body;
use super::caller::{Printer, Purpose};
use super::credentials::{Credentials, Query};
use super::sessions::{Key, SessionId, Sessions};

/// A request whose body has arrived.
pub(super) struct Request {
    pub number: u64,
    pub at: Micros,
    pub head: request::Parts,
    pub body: Body,
}

pub(super) struct Exchange {
    pub head: request::Parts,
    session: SessionId,
    pen: Pen,
    purpose: Purpose,
    response: Option<Body>,
    /// This is the stream of an HTTP+SSE session.
    has_endpoint: bool,
}

/// Writes an exchange's frames, without its credentials.
struct Pen {
    exchange: u64,
    credentials: Credentials,
}

impl Exchange {
    pub fn open(request: Request, query: Query, printer: &Printer, sessions: &mut Sessions) -> Self {
        let Request { number, at, head, body } = request;
        let clues = printer.clues(&head, body.frame(Channel::Client));
        let query = if sessions.has_seen_endpoint() { Query::Secret } else { query };
        let mut credentials = Credentials::default();
        credentials.learn_headers(&head.headers);
        let event = HttpEvent::Request {
            method: head.method.to_string(),
            url: credentials.learn_url(&head.uri.to_string(), query),
            headers: credentials.scrub_headers(&head.headers),
        };
        let pen = Pen { exchange: number, credentials };
        let session = sessions.enter(&clues, at);
        if let Some(session) = sessions.get(session) {
            pen.write_event(&mut session.recording, at, &event);
            pen.write_body(&mut session.recording, &body, Channel::Client);
        }
        Self { session, head, pen, purpose: clues.purpose, response: None, has_endpoint: false }
    }

    pub fn on_response(
        &mut self,
        at: Micros,
        head: &response::Parts,
        printer: &Printer,
        sessions: &mut Sessions,
    ) {
        self.response = Some(Body::of_response(&head.headers));
        self.pen.credentials.learn_headers(&head.headers);
        let session_id = printer.session_id(&head.headers);
        if let Some(id) =
            session_id.filter(|_| self.purpose == Purpose::Initialize && head.status.is_success())
        {
            sessions.name(self.session, Key::SessionId(id));
        }
        let Some(session) = sessions.get(self.session) else { return };
        let headers = self.pen.credentials.scrub_headers(&head.headers);
        let event = HttpEvent::Response { status: head.status.as_u16(), headers };
        self.pen.write_event(&mut session.recording, at, &event);

        let has_session_id = printer.session_id(&self.head.headers).is_some();
        let is_denied = matches!(head.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        // A 404 to a GET may only mean that the server has no route for it. A client that keeps trying an id
        // which never worked stays in one session.
        let is_forgotten = self.head.method == Method::POST
            && head.status == StatusCode::NOT_FOUND
            && session.recording.handshake().protocol.is_some();
        if has_session_id && self.head.method == Method::DELETE && !is_denied {
            session.ending.get_or_insert(Ending::new(EndedBy::Client, "the client deleted the session"));
        } else if has_session_id && is_forgotten {
            let reason = "the server no longer knew the session (404)";
            session.ending.get_or_insert(Ending::new(EndedBy::Server, reason));
        } else if !head.status.is_success() {
            self.give_up_claim(sessions);
        }
    }

    pub fn on_response_chunk(
        &mut self,
        at: Micros,
        chunk: &[u8],
        printer: &Printer,
        sessions: &mut Sessions,
    ) {
        let (Some(body), Some(session)) = (&mut self.response, sessions.get(self.session)) else { return };
        let mut endpoint = None;
        body.feed(at, chunk, |event| {
            let frame = event.data.frame(at, Channel::Server);
            if event.kind == b"endpoint" && self.head.method == Method::GET {
                let url = String::from_utf8_lossy(frame.bytes);
                endpoint = Some(printer.address(&self.head.uri, &url));
                let url = self.pen.credentials.learn_url(&url, Query::Secret);
                self.pen.write_event(&mut session.recording, at, &HttpEvent::Endpoint { url });
            } else {
                // Some servers build event ids from the session's id.
                let id = event.id.map(|id| self.pen.credentials.scrub(&String::from_utf8_lossy(id)));
                self.pen.write(&mut session.recording, Frame { event_id: id.as_deref(), ..frame });
            }
        });
        if let Some(address) = endpoint {
            self.has_endpoint = true;
            session.recording.about_mut().transport = Transport::Sse;
            sessions.name(self.session, Key::Endpoint(address));
        }
    }

    /// Returns the note as it was stored.
    pub fn note(&self, text: &str, sessions: &mut Sessions) -> String {
        let text = self.pen.credentials.scrub(text);
        if let Some(session) = sessions.get(self.session) {
            session.recording.note(&text);
        }
        text
    }

    pub fn close(self, at: Micros, closure: Closure, sessions: &mut Sessions) {
        let Some(session) = sessions.get(self.session) else { return };
        if let Some(body) = &self.response {
            self.pen.write_body(&mut session.recording, body, Channel::Server);
        }
        let ending = self.has_endpoint.then(|| stream_ending(&closure));
        let (by, error) = match closure {
            Closure::ClientLeft => (Side::Client, None),
            Closure::NoResponse(cause) => (Side::Server, Some(format!("502 from the proxy: {cause}"))),
            Closure::Broken(cause) => {
                // A legacy call stays open for a resumed stream, and would time out with no cause shown.
                session.recording.note("The server's connection broke during a response.");
                (Side::Server, Some(cause))
            }
            Closure::Finished => {
                let unfinished = self.response.as_ref().and_then(Body::unfinished_bytes);
                let explain =
                    |size| format!("no blank line ended the last event ({size} bytes), so clients drop it");
                (Side::Server, unfinished.map(explain))
            }
        };
        let error = error.map(|error| self.pen.credentials.scrub(&error));
        self.pen.write_event(&mut session.recording, at, &HttpEvent::Closed { by, error });
        session.ending = session.ending.take().or(ending);
        self.give_up_claim(sessions);
        sessions.leave(self.session, at);
    }

    /// If this exchange was a handshake and came to nothing, the client may try another.
    fn give_up_claim(&self, sessions: &mut Sessions) {
        if matches!(self.purpose, Purpose::Initialize | Purpose::OpenStream)
            && let Some(session) = sessions.get(self.session)
        {
            session.is_claimed = session.is_named();
        }
    }
}

fn stream_ending(closure: &Closure) -> Ending {
    match closure {
        Closure::ClientLeft => Ending::new(EndedBy::Client, "the client closed the event stream"),
        Closure::Finished => Ending::new(EndedBy::Server, "the server closed the event stream"),
        Closure::NoResponse(cause) | Closure::Broken(cause) => {
            Ending { crashed: true, ..Ending::new(EndedBy::Server, cause) }
        }
    }
}

impl Pen {
    fn write_event(&self, recording: &mut Recording, at: Micros, event: &HttpEvent) {
        let json = serde_json::to_vec(event).unwrap_or_default();
        recording.push(Frame { exchange: Some(self.exchange), ..Frame::new(at, Channel::Http, &json) });
    }

    fn write_body(&self, recording: &mut Recording, body: &Body, channel: Channel) {
        if let Some(frame) = body.frame(channel) {
            self.write(recording, frame);
        }
        if let Some(error) = body.unreadable() {
            recording.note(format!("A compressed body was forwarded whole but not recorded whole: {error}."));
        }
    }

    fn write(&self, recording: &mut Recording, frame: Frame<'_>) {
        let bytes = self.credentials.scrub_body(&frame);
        recording.watch_for(self.credentials.echoes.values());
        recording.push(Frame { bytes: &bytes, exchange: Some(self.exchange), ..frame });
    }
}
