//! Turns one session's frames into events, each with the call that it belongs to. Only open calls are kept.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use oriel_store::{Transport, reason_in, units};
use oriel_traffic::transfer;
use oriel_wire::{
    Channel, Entry, Frame, Handshake, HttpEvent, Kind, Marks, Micros, Outcome, Pairer, Side, State, message,
};
use rustc_hash::FxHashMap;

use crate::json::{self, shortened};

const DEFAULT_TIMEOUT_MS: u64 = 30_000;
const PREVIEW_CHARS: usize = 120;
const REASON_CHARS: usize = 300;

pub(crate) type Listener<'a> = &'a mut dyn FnMut(&Session<'_>, Event<'_>) -> Result<()>;

pub(crate) struct Session<'a> {
    pub facts: &'a transfer::Session,
    pub handshake: &'a Handshake,
    pub call_timeout: Micros,
}

/// Where a frame is.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Spot {
    /// 0 for a session that has none.
    pub frame: u64,
    pub at: Micros,
    /// In an export.
    pub line: Option<u64>,
    /// The id of its call, or other entry, in the store.
    pub call: Option<i64>,
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub ordinal: u64,
    /// The first call of its chain, for a further round trip or a task's poll.
    pub parent: Option<u64>,
    pub from: Side,
    pub method: Arc<str>,
    pub tool: Option<Arc<str>>,
    pub spot: Spot,
    pub exchange: Option<u64>,
    pub request: String,
    pub is_cut: bool,
    pub state: State,
    /// A task stays open after its response.
    pub is_answered: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    /// Comes before the frame's messages.
    Frame(Spot, &'a Frame<'a>),
    Message(Message<'a>),
    /// A frame, or a member of a batch, that is not JSON-RPC.
    Stray(Spot, Side, &'a str),
    /// The call has ended, after the message that ended it; or the session has, with the call still open.
    Finished(&'a Call, Spot, Option<&'a str>),
    End(Spot),
}

#[derive(Clone, Copy)]
pub(crate) struct Message<'a> {
    pub spot: Spot,
    pub from: Side,
    pub role: Role<'a>,
    pub text: &'a str,
    /// `text` is only the outline of a frame too long to store.
    pub is_cut: bool,
    pub is_batched: bool,
    pub exchange: Option<u64>,
}

#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    Request(&'a Call),
    /// Its method, and the open call that it reports on.
    Notification(&'a str, Option<&'a Call>),
    /// Without a call if that was cancelled, or if HTTP refused a notification.
    Response(Option<&'a Call>),
    /// A response to no open request.
    Unmatched,
}

pub(crate) struct Transcript {
    facts: transfer::Session,
    pairer: Pairer,
    call_timeout: Micros,
    open: FxHashMap<u64, Call>,
    last: Spot,
    /// The last HTTP body or error that was not JSON-RPC. It says why a call was refused.
    refusal: (Spot, String),
    skipped: u64,
}

impl Session<'_> {
    pub fn is_stdio(&self) -> bool {
        self.facts.about.transport == Transport::Stdio
    }

    /// Whether a call that was cancelled at `end` is known to have taken too long.
    pub fn gave_up_on(&self, call: &Call, end: Micros) -> bool {
        call.state.marks.contains(Marks::TIMED_OUT) || end.saturating_sub(call.spot.at) >= self.call_timeout
    }

    /// No frame is missing, so what is not there did not happen.
    pub fn is_whole(&self) -> bool {
        !self.facts.partial && self.facts.missed_frames == 0
    }
}

impl Call {
    /// Its tool, or else its method.
    pub fn name(&self) -> &str {
        self.tool.as_deref().unwrap_or(&self.method)
    }

    pub fn duration(&self) -> Option<Micros> {
        self.state.ended_at.map(|end| end.saturating_sub(self.spot.at))
    }

    /// A refused version probe or a redirect, which the client expects.
    pub fn is_negotiation(&self) -> bool {
        self.state.marks.contains(Marks::NEGOTIATION)
    }

    pub fn is_subscription(&self) -> bool {
        self.state.marks.contains(Marks::SUBSCRIPTION)
    }

    pub fn has_failed(&self) -> bool {
        self.state.outcome == Outcome::Error && !self.is_negotiation()
    }

    /// Why it failed, from the text that ended it.
    pub fn reason(&self, reply: Option<&str>) -> String {
        let said = reply.map(|text| reason_in(text).unwrap_or_else(|| text.into()));
        let status = self.state.http_status.filter(|&it| it >= 300).map(|it| format!("HTTP {it}"));
        let parts: Vec<String> =
            status.into_iter().chain(said.map(|it| shortened(&it, REASON_CHARS))).collect();
        if parts.is_empty() { "the response ended without a reply".into() } else { parts.join(": ") }
    }
}

/// The start of what a request asks: a tool's arguments, or else its params.
pub(crate) fn preview(method: &str, request: &str) -> String {
    let question = json::question_of(request);
    let asked = if method == "tools/call" { &question["arguments"] } else { &question };
    if asked.members().next().is_none() {
        String::new()
    } else {
        shortened(&asked.to_string(), PREVIEW_CHARS)
    }
}

impl Transcript {
    pub fn new(facts: transfer::Session, line: Option<u64>) -> Self {
        let timeout = Some(facts.about.call_timeout_ms).filter(|&ms| ms > 0).unwrap_or(DEFAULT_TIMEOUT_MS);
        let call_timeout = units::micros(Duration::from_millis(timeout));
        Self {
            last: Spot { at: facts.started_at.0, line, ..Spot::default() },
            facts,
            pairer: Pairer::new(call_timeout),
            call_timeout,
            open: FxHashMap::default(),
            refusal: Default::default(),
            skipped: 0,
        }
    }

    /// An export lacks this many frames before the next.
    pub fn skip(&mut self, frames: u64) {
        if !self.facts.partial {
            self.skipped = self.skipped.saturating_add(frames);
            self.facts.missed_frames = self.facts.missed_frames.max(self.skipped);
        }
    }

    pub fn push(&mut self, spot: Spot, frame: &Frame<'_>, listener: Listener<'_>) -> Result<()> {
        self.last = spot;
        self.pairer.clear_changes();
        let is_entry = self.pairer.push(spot.frame, frame).is_some();
        listener(&self.session(), Event::Frame(spot, frame))?;
        for (ordinal, state) in &self.pairer.changes().updated {
            self.open.entry(*ordinal).and_modify(|call| call.state = *state);
        }
        if let Some(HttpEvent::Closed { error: Some(error), .. }) = frame.http_event() {
            self.refusal = (spot, error);
        }
        if !is_entry || !matches!(frame.channel, Channel::Client | Channel::Server) {
            return self.finish_calls(spot, &[], listener);
        }
        let text = message::text(frame);
        let parts = message::parts(&text);
        let is_batched = text.trim_ascii_start().starts_with('[');
        let mut next_entry = 0;
        for (index, part) in parts.iter().enumerate() {
            let entry = self.pairer.changes().new.get(next_entry);
            let entry = entry.filter(|entry| entry.opening.part == index as u32).cloned();
            // The store gives a batch the id of its first entry, and numbers the rest on from there.
            let offset = if entry.is_some() && next_entry == index {
                Some(index as i64)
            } else {
                (index == 0).then_some(0)
            };
            next_entry += usize::from(entry.is_some());
            let message = Message {
                spot: Spot { call: spot.call.zip(offset).map(|(id, offset)| id + offset), ..spot },
                from: if frame.channel == Channel::Client { Side::Client } else { Side::Server },
                role: Role::Unmatched,
                text: part.trim_ascii(),
                is_cut: frame.cut_from.is_some(),
                is_batched,
                exchange: frame.exchange,
            };
            match entry {
                Some(entry) => self.tell_entry(&entry, message, listener),
                None => self.tell_response(index as u32, message, listener),
            }?;
        }
        self.finish_calls(spot, &parts, listener)
    }

    pub fn end(mut self, listener: Listener<'_>) -> Result<()> {
        let ended = self.facts.ended_at.zip(self.facts.ending.as_ref());
        let end = Spot { at: ended.map_or(self.last.at, |(at, _)| at.0), call: None, ..self.last };
        if let Some((at, ending)) = ended {
            let by =
                if ending.ended_by == oriel_store::EndedBy::Server { Side::Server } else { Side::Client };
            self.pairer.clear_changes();
            self.pairer.end(at.0, by);
            for (ordinal, state) in &self.pairer.changes().updated {
                self.open.entry(*ordinal).and_modify(|call| call.state = *state);
            }
        }
        let mut open: Vec<&Call> = self.open.values().collect();
        open.sort_unstable_by_key(|call| call.ordinal);
        for call in open {
            listener(&self.session(), Event::Finished(call, end, None))?;
        }
        listener(&self.session(), Event::End(end))
    }

    fn session(&self) -> Session<'_> {
        Session { facts: &self.facts, handshake: self.pairer.handshake(), call_timeout: self.call_timeout }
    }

    fn tell_entry(&mut self, entry: &Entry, message: Message<'_>, listener: Listener<'_>) -> Result<()> {
        let role = match (entry.kind, &entry.method) {
            (Kind::Call, Some(method)) => {
                let call = Call {
                    ordinal: entry.ordinal,
                    parent: entry.parent,
                    from: entry.sender,
                    method: method.clone(),
                    tool: entry.tool.clone(),
                    spot: message.spot,
                    exchange: message.exchange,
                    request: message.text.into(),
                    is_cut: message.is_cut,
                    state: entry.state,
                    is_answered: false,
                };
                self.open.insert(entry.ordinal, call);
                Role::Request(&self.open[&entry.ordinal])
            }
            (_, Some(method)) => Role::Notification(method, entry.parent.and_then(|it| self.open.get(&it))),
            _ if entry.state.marks.contains(Marks::REPEATED) => return Ok(()),
            _ if entry.state.marks.contains(Marks::UNMATCHED) => Role::Unmatched,
            _ => return listener(&self.session(), Event::Stray(message.spot, message.from, message.text)),
        };
        listener(&self.session(), Event::Message(Message { role, ..message }))
    }

    /// A part that makes no entry of its own is a response, or an HTTP body that is not JSON-RPC.
    fn tell_response(&mut self, part: u32, message: Message<'_>, listener: Listener<'_>) -> Result<()> {
        let is_reply =
            |state: &State| state.reply.is_some_and(|it| (it.frame, it.part) == (message.spot.frame, part));
        let updated = self.pairer.changes().updated.iter().filter(|(_, state)| is_reply(state));
        let ordinal =
            updated.map(|it| it.0).find(|it| self.open.get(it).is_some_and(|call| !call.is_answered));
        if let Some(call) = ordinal.and_then(|it| self.open.get_mut(&it)) {
            call.is_answered = true;
        } else if message::Message::parse(message.text).is_none() {
            self.refusal = (message.spot, shortened(message.text, REASON_CHARS));
            return Ok(());
        }
        let call = ordinal.map(|it| &self.open[&it]);
        let spot = Spot { call: call.map_or(message.spot.call, |call| call.spot.call), ..message.spot };
        listener(&self.session(), Event::Message(Message { role: Role::Response(call), spot, ..message }))
    }

    fn finish_calls(&mut self, spot: Spot, parts: &[&str], listener: Listener<'_>) -> Result<()> {
        for (ordinal, _) in self.pairer.changes().updated.iter().filter(|it| it.1.outcome != Outcome::Open) {
            let Some(call) = self.open.remove(ordinal) else { continue };
            let (spot, reply) = match call.state.reply {
                Some(place) if place.frame == self.refusal.0.frame => {
                    (self.refusal.0, Some(&*self.refusal.1))
                }
                Some(place) if place.frame == spot.frame => {
                    (spot, parts.get(place.part as usize).map(|it| it.trim_ascii()))
                }
                _ => (spot, None),
            };
            listener(&self.session(), Event::Finished(&call, Spot { call: call.spot.call, ..spot }, reply))?;
        }
        Ok(())
    }
}
