//! Follows every exchange from the queue into its session.

use oriel_net::{Closure, Refusal};
use oriel_store::{EndedBy, Ending, Recording};
use oriel_wire::Micros;
use rustc_hash::{FxHashMap, FxHashSet};

use super::advice;
use super::body::Body;
use super::caller::Printer;
use super::credentials::Query;
use super::exchange::{Exchange, Request};
use super::queue::{self, Event, Step};
use super::sessions::Sessions;
use oriel_store::recorder::Source;

/// How much of an early response waits for the rest of its request.
const MAX_EARLY_BYTES: usize = 1 << 20;
/// Together, small enough for a pipe that nobody reads.
const MAX_TOLD_LINES: usize = 24;
const MAX_LINE_BYTES: usize = 600;

pub(super) struct ProxySource {
    sessions: Sessions,
    printer: Printer,
    query: Query,
    server_url: String,
    arriving: FxHashMap<u64, Arriving>,
    open: FxHashMap<u64, Exchange>,
    told: FxHashSet<String>,
}

/// An exchange whose request, which decides its session, is still coming.
struct Arriving {
    request: Request,
    early: Vec<(Micros, Step, Vec<u8>)>,
    early_bytes: usize,
}

impl ProxySource {
    pub fn new(sessions: Sessions, query: Query, server_url: String) -> Self {
        let (printer, arriving, open, told) = Default::default();
        Self { sessions, printer, query, server_url, arriving, open, told }
    }

    fn on_step(&mut self, at: Micros, number: u64, step: Step, bytes: &[u8]) {
        match (step, self.arriving.get_mut(&number)) {
            (Step::Request(method), _) => {
                let head = queue::request_head(method, bytes);
                let request = Request { number, at, body: Body::of_request(&head.headers), head };
                self.arriving.insert(number, Arriving { request, early: Vec::new(), early_bytes: 0 });
            }
            (Step::RequestChunk, Some(arriving)) => arriving.request.body.feed(at, bytes, |_| {}),
            (Step::RequestEnd, Some(_)) => self.admit(number),
            (step, Some(arriving)) => {
                arriving.early_bytes += bytes.len() + size_of::<Step>();
                let is_due = matches!(step, Step::Closed(_)) || arriving.early_bytes > MAX_EARLY_BYTES;
                arriving.early.push((at, step, bytes.to_vec()));
                if is_due {
                    self.admit(number);
                }
            }
            (step, None) => self.on_open_step(at, number, step, bytes),
        }
    }

    fn admit(&mut self, number: u64) {
        let Some(Arriving { request, early, .. }) = self.arriving.remove(&number) else { return };
        self.open.insert(number, Exchange::open(request, self.query, &self.printer, &mut self.sessions));
        for (at, step, bytes) in early {
            self.on_open_step(at, number, step, &bytes);
        }
    }

    fn on_open_step(&mut self, at: Micros, number: u64, step: Step, bytes: &[u8]) {
        let Some(exchange) = self.open.get_mut(&number) else { return };
        match step {
            Step::Response(status) => {
                let head = queue::response_head(status, bytes);
                exchange.on_response(at, &head, &self.printer, &mut self.sessions);
                if let Some(advice) = advice::on(&exchange.head, &head, &self.server_url) {
                    let advice = exchange.note(&advice, &mut self.sessions);
                    self.tell_once(&advice);
                }
            }
            Step::ResponseChunk => exchange.on_response_chunk(at, bytes, &self.printer, &mut self.sessions),
            Step::RequestChunk => {
                let note = "A request went on long after its response began, and only its start is recorded.";
                exchange.note(note, &mut self.sessions);
            }
            Step::Closed(closure) => {
                if let Closure::NoResponse(cause) = &closure {
                    self.tell_once(cause);
                }
                if let Some(exchange) = self.open.remove(&number) {
                    exchange.close(at, closure, &mut self.sessions);
                }
            }
            Step::Request(_) | Step::RequestEnd => {}
        }
    }

    fn tell_once(&mut self, text: &str) {
        let text = &text[..text.floor_char_boundary(MAX_LINE_BYTES)];
        if self.told.len() < MAX_TOLD_LINES && self.told.insert(text.to_owned()) {
            super::tell(&format!("oriel: {}", text.replace(char::is_control, " ")));
        }
    }
}

impl Source for ProxySource {
    type Event = Event;

    fn take(&mut self, at: Micros, event: Event, bytes: &[u8]) {
        // Here too, because no timer runs while a laptop sleeps.
        self.sessions.end_idle(at);
        match event {
            Event::Exchange(number, step) => self.on_step(at, number, step, bytes),
            Event::Refused(refusal) => {
                let flag =
                    if matches!(refusal, Refusal::Host(_)) { "--allow-host" } else { "--allow-origin" };
                self.tell_once(&format!("refused a request: {refusal}. If it is yours, name it in {flag}."));
            }
            Event::Stopped(signal) => {
                for number in self.arriving.keys().copied().collect::<Vec<_>>() {
                    self.admit(number);
                }
                let reason = format!("the proxy was stopped by {signal}");
                self.sessions.end_all(at, &Ending::new(EndedBy::Recorder, reason));
            }
        }
    }

    fn tick(&mut self, now: Micros) -> Option<Micros> {
        self.sessions.end_idle(now)
    }

    fn follow_clock(&mut self, step: Micros) {
        self.sessions.follow_clock(step);
    }

    fn recordings(&mut self) -> Vec<&mut Recording> {
        self.sessions.with_news()
    }
}

#[cfg(test)]
mod tests {
    use http::Method;
    use oriel_store::About;

    use super::*;

    const MINUTE: Micros = 60_000_000;

    fn source() -> ProxySource {
        ProxySource::new(Sessions::new(None, "server".into(), About::default()), Query::Judged, String::new())
    }

    fn request(source: &mut ProxySource, at: Micros, number: u64, head: &str) {
        let ping = br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
        source.take(at, Event::Exchange(number, Step::Request(Method::POST)), head.as_bytes());
        source.take(at, Event::Exchange(number, Step::RequestChunk), ping);
        source.take(at, Event::Exchange(number, Step::RequestEnd), &[]);
    }

    fn close(source: &mut ProxySource, at: Micros, number: u64) {
        source.take(at, Event::Exchange(number, Step::Closed(Closure::Finished)), &[]);
    }

    fn ended_and_live(source: &mut ProxySource) -> (usize, usize) {
        let recordings = source.recordings();
        let ended = recordings.iter().filter(|recording| recording.has_ended()).count();
        (ended, recordings.len() - ended)
    }

    #[test]
    fn an_idle_gap_splits_traffic_without_a_session() {
        let mut source = source();
        for (number, minute) in [(1, 0), (2, 9), (3, 18), (4, 29)] {
            request(&mut source, minute * MINUTE, number, "http://a.test/mcp");
            close(&mut source, minute * MINUTE, number);
        }
        assert_eq!(ended_and_live(&mut source), (1, 1));
        assert!(source.tick(30 * MINUTE).is_some());
        assert_eq!(source.tick(40 * MINUTE), None);
        assert_eq!(ended_and_live(&mut source), (2, 0));
    }

    #[test]
    fn an_open_exchange_or_an_id_outlasts_the_gap() {
        let mut source = source();
        request(&mut source, 0, 1, "http://a.test/mcp");
        request(&mut source, 0, 2, "http://a.test/mcp\n-mcp-session-id:abc");
        close(&mut source, 0, 2);
        source.tick(60 * MINUTE);
        assert_eq!(ended_and_live(&mut source), (0, 2));
        source.tick(13 * 60 * MINUTE);
        assert_eq!(ended_and_live(&mut source), (1, 1));
    }

    #[test]
    fn sessions_are_bounded_even_if_none_is_stored() {
        let mut source = source();
        for number in 0..2100 {
            request(&mut source, 0, number, &format!("http://a.test/mcp\n-mcp-session-id:{number}"));
            close(&mut source, 0, number);
        }
        assert_eq!(ended_and_live(&mut source), (1000, 1000));
        assert!(source.open.is_empty() && source.arriving.is_empty());
    }
}
