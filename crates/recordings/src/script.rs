//! One session's requests with all that the server did for each: what a replay sends, and a mock plays.

use std::collections::BTreeMap;

use anyhow::Result;
use oriel_wire::{Handshake, Micros, Side};
use rustc_hash::FxHashMap;

use crate::json;
use crate::transcript::{Call, Event, Message, Role};
use crate::{Source, Watch};

/// Of the notifications between one reply and the next request. Hours of periodic logs are no part of a call.
const MAX_AFTER: usize = 100;

/// One recorded session, held in memory to be replayed or mocked.
#[derive(Default)]
pub struct Script {
    pub server: String,
    pub(crate) handshake: Handshake,
    /// In the order in which the client sent them.
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) asks: Vec<Ask>,
    pub(crate) is_whole: bool,
}

/// A request of the client's.
pub(crate) struct Exchange {
    pub call: Call,
    pub reply: Option<String>,
    /// Until its response, or else until it ended.
    pub duration: Micros,
    /// Why it failed without a response.
    pub refusal: Option<String>,
    /// What the server sent while it was open.
    pub during: Vec<Aside>,
    /// The notifications that followed its response.
    pub after: Vec<String>,
}

pub(crate) struct Aside {
    /// From the request.
    pub offset: Micros,
    pub text: String,
    /// For a request of the server's, its index in `asks`.
    pub ask: Option<usize>,
}

/// A request of the server's, and the client's response.
#[derive(Clone)]
pub(crate) struct Ask {
    pub method: String,
    pub fingerprint: u64,
    pub answer: Option<String>,
    /// How long the client took.
    pub duration: Micros,
}

#[derive(Default)]
struct Writing {
    script: Script,
    /// Indexes by ordinal: of exchanges that await their response, and of asks.
    open: BTreeMap<u64, usize>,
    open_asks: FxHashMap<u64, usize>,
    last_answered: Option<usize>,
}

impl Script {
    /// With `only`, it has the handshake and that call of the store, with its further round trips.
    pub fn read(source: Source, only: Option<i64>, watch: Watch<'_>) -> Result<Self> {
        let (mut writing, mut root) = (Writing::default(), None);
        source.single()?.read(watch, &mut |session, event| {
            match event {
                Event::Message(Message { role: Role::Request(call), from: Side::Client, .. }) => {
                    if only.is_some() && call.spot.call == only {
                        root = Some(call.ordinal);
                    }
                    let is_chosen =
                        root.is_some_and(|root| call.ordinal == root || call.parent == Some(root));
                    if only.is_none() || is_chosen || &*call.method == "initialize" {
                        writing.begin(call);
                    }
                }
                Event::Message(message) => writing.take(&message),
                Event::Finished(call, spot, reply) => {
                    if let Some(index) = writing.open.remove(&call.ordinal) {
                        let exchange = &mut writing.script.exchanges[index];
                        exchange.call.state = call.state;
                        exchange.duration = spot.at.saturating_sub(call.spot.at);
                        exchange.refusal = call.has_failed().then(|| call.reason(reply));
                    }
                }
                Event::End(_) => {
                    let script = &mut writing.script;
                    (script.server, script.handshake) =
                        (session.facts.server.clone(), session.handshake.clone());
                    script.is_whole = session.facts.missed_frames == 0;
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(writing.script)
    }

    /// The `initialize` that the server accepted.
    pub(crate) fn opening(&self) -> Option<&Exchange> {
        self.exchanges.iter().find(|it| &*it.call.method == "initialize" && it.result().is_some())
    }
}

impl Exchange {
    pub fn result(&self) -> Option<&str> {
        json::raw_at(self.reply.as_deref()?, &["result"])
    }
}

impl Writing {
    fn begin(&mut self, call: &Call) {
        self.open.insert(call.ordinal, self.script.exchanges.len());
        let (during, after) = Default::default();
        self.script.exchanges.push(Exchange {
            call: call.clone(),
            reply: None,
            duration: 0,
            refusal: None,
            during,
            after,
        });
    }

    fn take(&mut self, message: &Message<'_>) {
        match (message.role, message.from) {
            (Role::Response(Some(call)), Side::Server) => {
                let Some(index) = self.open.remove(&call.ordinal) else { return };
                let exchange = &mut self.script.exchanges[index];
                (exchange.call.state, exchange.call.is_cut) = (call.state, call.is_cut || message.is_cut);
                exchange.duration = message.spot.at.saturating_sub(call.spot.at);
                exchange.reply = Some(message.text.into());
                self.last_answered = Some(index);
            }
            (Role::Response(Some(call)), Side::Client) => {
                let Some(index) = self.open_asks.remove(&call.ordinal) else { return };
                let ask = &mut self.script.asks[index];
                (ask.answer, ask.duration) =
                    (Some(message.text.into()), message.spot.at.saturating_sub(call.spot.at));
            }
            (Role::Request(call), Side::Server) => {
                let fingerprint = json::fingerprint(&call.method, message.text);
                let index = self.script.asks.len();
                self.script.asks.push(Ask {
                    method: call.method.to_string(),
                    fingerprint,
                    answer: None,
                    duration: 0,
                });
                self.open_asks.insert(call.ordinal, index);
                self.add_aside(message, None, Some(index));
            }
            // It names an id that only the recorded session had.
            (Role::Notification("notifications/cancelled", _), _) => {}
            (Role::Notification(method, call), Side::Server) => {
                // What a subscription carries is the doing of some other call.
                let call = call.filter(|it| {
                    !it.is_subscription() || method == "notifications/subscriptions/acknowledged"
                });
                self.add_aside(message, call, None);
            }
            _ => {}
        }
    }

    /// Unless the message names its call, that is the one of its HTTP exchange, or else the newest that is open.
    fn add_aside(&mut self, message: &Message<'_>, call: Option<&Call>, ask: Option<usize>) {
        let exchanges = &mut self.script.exchanges;
        let mut open =
            self.open.values().rev().copied().filter(|&index| !exchanges[index].call.is_subscription());
        let owner = match call {
            Some(call) => self.open.get(&call.ordinal).copied(),
            None => {
                open.clone().find(|&index| exchanges[index].call.exchange == message.exchange).or(open.next())
            }
        };
        if let Some(exchange) = owner.map(|index| &mut exchanges[index]) {
            let offset = message.spot.at.saturating_sub(exchange.call.spot.at);
            exchange.during.push(Aside { offset, text: message.text.into(), ask });
        } else if let Some(index) =
            self.last_answered.filter(|&index| ask.is_none() && exchanges[index].after.len() < MAX_AFTER)
        {
            exchanges[index].after.push(message.text.into());
        }
    }
}
