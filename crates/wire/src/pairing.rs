//! Turns a session's frames into entries, for every protocol revision.

mod chains;
mod exchanges;
mod handshake;
mod open_calls;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::chains::{Round, Rounds};
use self::exchanges::Exchanges;
pub use self::handshake::{Handshake, Peer};
use self::open_calls::{Key, OpenCall, OpenCalls};
use crate::message::{self, Id, Message, Role, string};
use crate::{Channel, Entry, Frame, Kind, Marks, Micros, Outcome, Place, Side, State};

const MAX_NAME_BYTES: usize = 1024;
const MAX_SHARED_NAMES: usize = 4096;

/// A reducer: the same frames always give the same entries.
#[derive(Debug)]
pub struct Pairer {
    call_timeout: Micros,
    changes: Changes,
    open: OpenCalls,
    rounds: Rounds,
    exchanges: Exchanges,
    handshake: Handshake,
    names: FxHashSet<Arc<str>>,
}

/// What happened since the changes were last cleared.
#[derive(Debug, Default)]
pub struct Changes {
    pub new: Vec<Entry>,
    /// New states of earlier entries, by ordinal, oldest first.
    pub updated: Vec<(u64, State)>,
    cleared: u64,
}

/// One message's position in the session.
#[derive(Debug, Clone, Copy)]
struct Origin {
    at: Micros,
    sender: Side,
    place: Place,
    exchange: Option<u64>,
}

impl Pairer {
    /// A call shows as timed out after `call_timeout` microseconds with no reply or progress.
    pub fn new(call_timeout: Micros) -> Self {
        Self {
            call_timeout,
            changes: Changes::default(),
            open: OpenCalls::default(),
            rounds: Rounds::default(),
            exchanges: Exchanges::default(),
            handshake: Handshake::default(),
            names: FxHashSet::default(),
        }
    }

    /// Takes the session's frame number `number`. Returns the ordinal of the entry that it belongs to.
    pub fn push(&mut self, number: u64, frame: &Frame<'_>) -> Option<u64> {
        let is_client = frame.channel == Channel::Client;
        let origin = Origin {
            at: frame.at,
            sender: if is_client { Side::Client } else { Side::Server },
            place: Place { frame: number, part: 0, bytes: frame.size_on_wire() },
            exchange: frame.exchange,
        };
        match frame.channel {
            Channel::Http => self.on_http(origin, &frame.http_event()?),
            _ if frame.bytes.trim_ascii_start().is_empty() => None,
            Channel::Stderr => Some(self.add(self.entry(Kind::Stderr, origin))),
            _ if self.exchanges.is_repeat(frame) => Some(self.add_stray(origin, Marks::REPEATED)),
            Channel::Client | Channel::Server => self.on_text(origin, frame),
        }
    }

    /// The session is over. Calls that stay open are abandoned.
    pub fn end(&mut self, at: Micros, by: Side) {
        for call in self.open.iter_mut().filter(|call| call.state.outcome == Outcome::Open) {
            match by {
                // Hanging up is how a client ends a subscription.
                Side::Client if call.state.marks.contains(Marks::SUBSCRIPTION) => {
                    call.state.finish(Outcome::Cancelled, at);
                }
                // A server that dies of a probe is at fault.
                Side::Server => call.state.marks.remove(Marks::NEGOTIATION),
                Side::Client => continue,
            }
            self.changes.set(call.ordinal, call.state);
        }
    }

    /// For a clock that has stepped. It counts as no change.
    pub fn shift_deadlines(&mut self, by: Micros) {
        for deadline in self.open.iter_mut().filter_map(|call| call.state.deadline.as_mut()) {
            *deadline = deadline.saturating_add(by);
        }
    }

    /// What the frames so far say of the client, the server and the protocol.
    pub fn handshake(&self) -> &Handshake {
        &self.handshake
    }

    /// What is new or updated since the changes were last cleared.
    pub fn changes(&self) -> &Changes {
        &self.changes
    }

    /// The entries that a later change or entry may still name.
    pub fn referable(&self) -> impl Iterator<Item = u64> {
        let calls = self.open.iter().flat_map(|call| [call.ordinal, call.root]);
        calls.chain(self.rounds.roots()).chain(self.exchanges.ordinals())
    }

    /// Forgets the changes once they are dealt with. Ordinals go on counting, and open calls stay open.
    pub fn clear_changes(&mut self) {
        self.changes.cleared += self.changes.new.len() as u64;
        self.changes.new.clear();
        self.changes.updated.clear();
    }

    fn on_text(&mut self, mut origin: Origin, frame: &Frame<'_>) -> Option<u64> {
        let text = message::text(frame);
        let parts = message::parts(&text);
        let mut first = None;
        for (index, part) in parts.iter().enumerate() {
            if parts.len() > 1 {
                origin.place = Place { part: index as u32, bytes: part.len() as u64, ..origin.place };
            }
            let ordinal = match &Message::parse(part) {
                Some(message) => {
                    self.mark_carrier(origin);
                    match message.role() {
                        Role::Request => self.on_request(origin, message),
                        Role::Notification => self.on_notification(origin, message),
                        Role::Response => self.on_response(origin, message),
                    }
                }
                None => self.on_plain_body(origin).unwrap_or_else(|| self.add_stray(origin, Marks::empty())),
            };
            first.get_or_insert(ordinal);
        }
        first
    }

    fn on_request(&mut self, origin: Origin, message: &Message<'_>) -> u64 {
        let params = &message.params.fields;
        let method = self.name(&string(message.method).unwrap_or_default());
        let is_modern = params.meta.fields.protocol_version.is_some();
        let round = (is_modern || Round::is_retry(params)).then(|| Round::of(&method, params)).flatten();
        let task = self.task_named_by(origin, &method, params);

        let mut entry = self.entry(Kind::Call, origin);
        entry.parent = task
            .or_else(|| self.rounds.take_root(round?, params))
            .or_else(|| self.related_call(origin, params));
        entry.state.outcome = Outcome::Open;
        entry.state.deadline = Some(origin.at.saturating_add(self.call_timeout));
        match &*method {
            "tools/call" => entry.tool = string(params.name).map(|name| self.name(&name)),
            "subscriptions/listen" => {
                entry.state.deadline = None;
                entry.state.marks = Marks::SUBSCRIPTION;
            }
            "server/discover" if self.handshake.protocol.is_none() => entry.state.marks = Marks::NEGOTIATION,
            _ => {}
        }
        if origin.sender == Side::Client {
            self.handshake.on_request(&method, params);
        }
        entry.method = Some(method.clone());

        let keys = [
            Id::of(message.id).map(|id| Key::Request(origin.sender, id)),
            Id::of(params.meta.fields.progress_token).map(|token| Key::Progress(origin.sender, token)),
        ];
        self.exchanges.add_call(origin, entry.ordinal);
        self.open.insert(OpenCall {
            ordinal: entry.ordinal,
            root: entry.parent.unwrap_or(entry.ordinal),
            state: entry.state,
            exchange: origin.exchange,
            keys: keys.into_iter().flatten().collect(),
            method,
            is_modern,
            round,
            task,
        });
        self.add(entry)
    }

    fn on_notification(&mut self, origin: Origin, message: &Message<'_>) -> u64 {
        let params = &message.params.fields;
        let method = self.name(&string(message.method).unwrap_or_default());
        let parent = match &*method {
            "notifications/progress" => Id::of(params.progress_token)
                .and_then(|token| {
                    self.open.find(&Key::Progress(origin.sender.peer(), token), origin.exchange)
                })
                .inspect(|&call| self.extend_deadline(call, origin.at)),
            "notifications/cancelled" => Id::of(params.request_id)
                .and_then(|id| self.cancel(origin, id, &string(params.reason).unwrap_or_default())),
            "notifications/tasks" | "notifications/tasks/status" => self
                .find_task(origin.sender.peer(), params)
                .inspect(|&call| self.on_task_status(call, origin, params)),
            _ => None,
        };
        let parent = parent.or_else(|| self.related_call(origin, params));
        self.add(Entry { method: Some(method), parent, ..self.entry(Kind::Notification, origin) })
    }

    fn cancel(&mut self, origin: Origin, id: Id, reason: &str) -> Option<u64> {
        // A modern server ends a subscription by naming the client's request.
        let subscription = || {
            let call = self.open.find(&Key::Request(origin.sender.peer(), id.clone()), origin.exchange)?;
            self.open.get(call)?.state.marks.contains(Marks::SUBSCRIPTION).then_some(call)
        };
        let own = self.find_request(origin.sender, id.clone(), origin.exchange).map(|(call, _)| call);
        let call = own.or_else(subscription)?;
        // The call stays known, because a late reply is legal.
        let says_timeout = ["timed out", "timeout"].iter().any(|words| reason.to_lowercase().contains(words));
        self.change(call, |state| {
            if state.deadline.is_some_and(|deadline| says_timeout || deadline <= origin.at) {
                state.marks |= Marks::TIMED_OUT;
            }
            state.finish(Outcome::Cancelled, origin.at);
        });
        Some(call)
    }

    fn on_response(&mut self, origin: Origin, message: &Message<'_>) -> u64 {
        let found =
            Id::of(message.id).and_then(|id| self.find_request(origin.sender.peer(), id, origin.exchange));
        let Some((mut call, marks)) = found.and_then(|(call, marks)| Some((self.open.remove(call)?, marks)))
        else {
            let refused = message.error.and_then(|_| self.fail_calls_of_exchange(origin));
            return refused.unwrap_or_else(|| self.add_stray(origin, Marks::UNMATCHED));
        };
        let result = &message.result.fields;
        call.state.marks |= marks;
        call.state.reply = Some(origin.place);
        call.state.http_status = self.exchanges.status(call.exchange);
        if message.error.is_none() {
            call.state.marks.remove(Marks::NEGOTIATION);
            if origin.sender == Side::Server {
                self.handshake.on_result(&call.method, result);
            }
        }
        if let Some(task) = call.task {
            self.on_task_reply(task, &call.method, origin, message);
        }
        self.rounds.on_result(&mut call, result);

        let ordinal = call.ordinal;
        if let Some(mut call) = self.become_task(call, origin, result) {
            let outcome = if message.is_failure() { Outcome::Error } else { Outcome::Ok };
            call.state.finish(outcome, origin.at);
            self.changes.set(ordinal, call.state);
        }
        ordinal
    }

    /// Matches the id exactly, and failing that in its other type.
    fn find_request(&self, sender: Side, id: Id, exchange: Option<u64>) -> Option<(u64, Marks)> {
        let exact = self.open.find(&Key::Request(sender, id.clone()), exchange);
        exact.map(|call| (call, Marks::empty())).or_else(|| {
            let loose = self.open.find(&Key::Request(sender, id.in_other_type()), exchange)?;
            Some((loose, Marks::ID_TYPE_MISMATCH))
        })
    }

    fn extend_deadline(&mut self, call: u64, from: Micros) {
        let deadline = from.saturating_add(self.call_timeout);
        self.change(call, |state| state.deadline = state.deadline.and(Some(deadline)));
    }

    fn change(&mut self, ordinal: u64, change: impl FnOnce(&mut State)) {
        if let Some(call) = self.open.get_mut(ordinal) {
            change(&mut call.state);
            self.changes.set(ordinal, call.state);
        }
    }

    fn entry(&self, kind: Kind, origin: Origin) -> Entry {
        Entry {
            ordinal: self.changes.cleared + self.changes.new.len() as u64 + 1,
            kind,
            sender: origin.sender,
            method: None,
            tool: None,
            at: origin.at,
            opening: origin.place,
            parent: None,
            exchange: self.exchanges.ordinal(origin.exchange),
            state: State { outcome: Outcome::Ok, ..State::default() },
        }
    }

    fn add(&mut self, entry: Entry) -> u64 {
        let ordinal = entry.ordinal;
        self.changes.new.push(entry);
        ordinal
    }

    fn add_stray(&mut self, origin: Origin, marks: Marks) -> u64 {
        let mut entry = self.entry(Kind::Stray, origin);
        entry.state.marks = marks;
        self.add(entry)
    }

    /// Method and tool names repeat, so entries share them.
    fn name(&mut self, name: &str) -> Arc<str> {
        let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        if let Some(known) = self.names.get(name) {
            return known.clone();
        }
        let name = Arc::<str>::from(name);
        if self.names.len() < MAX_SHARED_NAMES {
            self.names.insert(name.clone());
        }
        name
    }
}

impl Changes {
    /// Whether no entry was added or updated.
    pub fn is_empty(&self) -> bool {
        self.new.is_empty() && self.updated.is_empty()
    }

    fn set(&mut self, ordinal: u64, state: State) {
        match ordinal.checked_sub(self.cleared + 1) {
            Some(index) => self.new[index as usize].state = state,
            None => self.updated.push((ordinal, state)),
        }
    }
}

impl State {
    /// The first ending counts: a reply after a cancellation leaves the call cancelled.
    fn finish(&mut self, outcome: Outcome, at: Micros) {
        if self.outcome == Outcome::Open {
            self.outcome = outcome;
            self.ended_at = Some(at);
            self.deadline = None;
        }
    }
}
