//! What HTTP itself says about calls: refusals, hang-ups and redelivery.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Origin, Pairer};
use crate::{Entry, Frame, HttpEvent, Kind, Marks, Outcome, Place, Side, State};

const REMEMBERED_EVENTS: usize = 16_384;

#[derive(Debug, Default)]
pub(super) struct Exchanges {
    open: FxHashMap<u64, Exchange>,
    /// The newer and the older generation of SSE events seen.
    events: [FxHashSet<u64>; 2],
}

#[derive(Debug)]
struct Exchange {
    ordinal: u64,
    state: State,
    is_post: bool,
    is_stream: bool,
    calls: SmallVec<[u64; 2]>,
}

impl Exchanges {
    pub fn ordinal(&self, exchange: Option<u64>) -> Option<u64> {
        Some(self.open.get(&exchange?)?.ordinal)
    }

    pub fn ordinals(&self) -> impl Iterator<Item = u64> {
        self.open.values().map(|exchange| exchange.ordinal)
    }

    pub fn status(&self, exchange: Option<u64>) -> Option<u16> {
        self.open.get(&exchange?)?.state.http_status
    }

    pub fn add_call(&mut self, origin: Origin, ordinal: u64) {
        if let Some(exchange) = self.get_mut(origin).filter(|_| origin.sender == Side::Client) {
            exchange.calls.push(ordinal);
        }
    }

    /// Some servers number every stream's events from 1, so the bytes must match too.
    pub fn is_repeat(&mut self, frame: &Frame<'_>) -> bool {
        let Some(id) = frame.event_id else { return false };
        let event = FxBuildHasher.hash_one((id, frame.bytes));
        if self.events[0].len() == REMEMBERED_EVENTS {
            self.events = [FxHashSet::default(), std::mem::take(&mut self.events[0])];
        }
        let is_known = !self.events[0].insert(event) || self.events[1].contains(&event);
        // Only a GET resumes a stream.
        is_known && frame.exchange.and_then(|id| self.open.get(&id)).is_some_and(|open| !open.is_post)
    }

    fn get_mut(&mut self, origin: Origin) -> Option<&mut Exchange> {
        self.open.get_mut(&origin.exchange?)
    }
}

impl Pairer {
    pub(super) fn on_http(&mut self, origin: Origin, event: &HttpEvent) -> Option<u64> {
        match event {
            HttpEvent::Request { method, .. } => self.open_exchange(origin, method),
            HttpEvent::Response { status, headers } => {
                let exchange = self.exchanges.get_mut(origin)?;
                exchange.is_stream = headers.iter().any(|(name, value)| {
                    name.eq_ignore_ascii_case("content-type") && value.contains("text/event-stream")
                });
                // 405 is how a server says that it offers no GET stream, or no DELETE.
                let failed = *status >= 400 && (exchange.is_post || *status != 405);
                exchange.state.finish(if failed { Outcome::Error } else { Outcome::Ok }, origin.at);
                exchange.state.http_status = Some(*status);
                exchange.state.reply = Some(origin.place);
                self.changes.set(exchange.ordinal, exchange.state);
                Some(exchange.ordinal)
            }
            HttpEvent::Endpoint { .. } => self.exchanges.ordinal(origin.exchange),
            HttpEvent::Closed { by, error } => self.close_exchange(origin, *by, error.is_some()),
        }
    }

    pub(super) fn mark_carrier(&mut self, origin: Origin) {
        if let Some(exchange) = self.exchanges.get_mut(origin)
            && !exchange.state.marks.contains(Marks::CARRIER)
        {
            exchange.state.marks |= Marks::CARRIER;
            self.changes.set(exchange.ordinal, exchange.state);
        }
    }

    /// A body that is not JSON-RPC, such as an error page, belongs to its exchange.
    pub(super) fn on_plain_body(&mut self, origin: Origin) -> Option<u64> {
        let exchange = self.exchanges.get_mut(origin).filter(|exchange| !exchange.is_stream)?;
        if origin.sender == Side::Server {
            exchange.state.reply = Some(origin.place);
            self.changes.set(exchange.ordinal, exchange.state);
        }
        Some(exchange.ordinal)
    }

    /// An error with no usable id refuses whatever its POST held.
    pub(super) fn fail_calls_of_exchange(&mut self, origin: Origin) -> Option<u64> {
        let exchange = self.exchanges.get_mut(origin).filter(|_| origin.sender == Side::Server)?;
        let (calls, status) = (std::mem::take(&mut exchange.calls), exchange.state.http_status);
        if calls.is_empty() && !exchange.is_stream {
            exchange.state.marks.remove(Marks::CARRIER);
            return self.on_plain_body(origin);
        }
        for &call in &calls {
            self.end_call(call, origin, Outcome::Error, Some(origin.place), status);
        }
        calls.first().copied()
    }

    fn open_exchange(&mut self, origin: Origin, method: &str) -> Option<u64> {
        let id = origin.exchange?;
        let state = State { deadline: Some(origin.at.saturating_add(self.call_timeout)), ..State::default() };
        let entry = Entry {
            method: Some(self.name(method)),
            sender: Side::Client,
            exchange: None,
            state,
            ..self.entry(Kind::Http, origin)
        };
        let exchange = Exchange {
            ordinal: entry.ordinal,
            state,
            is_post: method == "POST",
            is_stream: false,
            calls: SmallVec::new(),
        };
        self.exchanges.open.insert(id, exchange);
        Some(self.add(entry))
    }

    fn close_exchange(&mut self, origin: Origin, by: Side, has_error: bool) -> Option<u64> {
        let mut exchange = self.exchanges.open.remove(&origin.exchange?)?;
        let status = exchange.state.http_status;
        let reason = if has_error { Some(origin.place) } else { exchange.state.reply };
        let outcome = if by == Side::Client { Outcome::Cancelled } else { Outcome::Error };
        if status.is_none() || has_error {
            exchange.state.finish(outcome, origin.at);
            exchange.state.reply = reason;
            self.changes.set(exchange.ordinal, exchange.state);
        }

        let refused = status.map_or(by == Side::Server, |status| status >= 300);
        let cut_short = has_error && by == Side::Server && !exchange.is_stream;
        for &call in &exchange.calls {
            if refused || cut_short {
                self.end_call(call, origin, Outcome::Error, reason, status);
            } else if self.open.get(call).is_some_and(|call| call.is_modern) {
                // A legacy reply may still come on another stream; a modern one cannot.
                self.end_call(call, origin, outcome, (by == Side::Server).then_some(origin.place), status);
            }
        }
        Some(exchange.ordinal)
    }

    fn end_call(
        &mut self,
        ordinal: u64,
        origin: Origin,
        outcome: Outcome,
        reply: Option<Place>,
        status: Option<u16>,
    ) {
        // A task outlives the exchange that started it.
        if self.open.get(ordinal).is_some_and(|call| call.state.marks.contains(Marks::TASK)) {
            return;
        }
        let Some(mut call) = self.open.remove(ordinal) else { return };
        call.state.finish(outcome, origin.at);
        call.state.reply = reply;
        call.state.http_status = status;
        match status {
            Some(307 | 308) => call.state.marks |= Marks::NEGOTIATION,
            // Not an answer about versions: the server is down, or wants credentials.
            None | Some(401 | 403 | 500..) => call.state.marks.remove(Marks::NEGOTIATION),
            Some(_) => {}
        }
        self.changes.set(ordinal, call.state);
    }
}
