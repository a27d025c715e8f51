//! Carries out the program's orders on the recorder's thread, and answers after each commit.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use oriel_store::recorder::Source;
use oriel_store::{Recording, Store, units};
use oriel_wire::Micros;
use serde::Serialize;

use super::order::{Key, Order};
use super::session::Session;
use crate::events::{Event, Feed, What};

/// No frame tells of a timeout, so open calls are looked at this often.
const TIMEOUT_CHECK: Micros = 50_000;
const RAW: &str = "raw:message";

type OpenStore = Box<dyn Fn() -> Result<Store>>;

pub(super) struct Program {
    sessions: BTreeMap<Key, Session>,
    /// The sessions that have listeners, and the types that these want.
    listening: HashMap<Key, Vec<String>>,
    /// By id in the store.
    stored: HashMap<i64, Key>,
    open_store: OpenStore,
    /// Open while anyone listens, and whether it has raw messages.
    feed: Option<(Feed, bool)>,
    /// The newest flush that is not answered yet.
    flushed: Option<u64>,
    is_gone: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Reply {
    Stored {
        key: Key,
        id: i64,
    },
    Event {
        key: Key,
        at: Micros,
        event: Box<Event>,
    },
    /// Nothing more will be said of this session.
    Done(Key),
    Flushed(u64),
}

impl Program {
    pub fn new(open_store: OpenStore) -> Self {
        Self {
            sessions: BTreeMap::new(),
            listening: HashMap::new(),
            stored: HashMap::new(),
            open_store,
            feed: None,
            flushed: None,
            is_gone: false,
        }
    }

    fn with_session(&mut self, key: Key, change: impl FnOnce(&mut Session)) {
        self.sessions.get_mut(&key).map(change);
    }

    /// It comes before the commit, so that the feed starts ahead of what the listener is to hear.
    fn listen(&mut self, key: Key, types: Vec<String>) -> Result<()> {
        let raw = types.iter().any(|it| it == RAW);
        self.listening.insert(key, types);
        if self.feed.as_ref().is_none_or(|&(_, has_raw)| raw && !has_raw) {
            let cursor = self.feed.as_ref().map(|(feed, _)| feed.cursor().clone());
            self.feed = Some((Feed::open((self.open_store)()?, cursor, raw)?.0, raw));
        }
        Ok(())
    }

    /// Adds the events since the last commit, in the order in which they happened.
    fn gather_events(&mut self, replies: &mut Vec<Reply>) -> Result<()> {
        let Some((feed, _)) = &mut self.feed else { return Ok(()) };
        let mut events = Vec::new();
        loop {
            feed.poll(|event| {
                // The program drops the rarer types itself.
                let frequent = match event.what {
                    What::RawMessage { .. } => Some(RAW),
                    What::ToolStart(_) => Some("tool:start"),
                    What::ToolEnd { .. } => Some("tool:end"),
                    _ => None,
                };
                let has_it =
                    |types: &Vec<String>| frequent.is_none_or(|name| types.iter().any(|it| it == name));
                let is_wanted = |key: &&Key| self.listening.get(*key).is_some_and(has_it);
                events.extend(self.stored.get(&event.session).filter(is_wanted).map(|&key| (key, event)));
                Ok(())
            })?;
            if !feed.is_behind() {
                break;
            }
        }
        events.sort_by_key(|(_, event)| event.at.0);
        replies.extend(events.into_iter().map(|(key, event)| Reply::Event {
            key,
            at: event.at.0,
            event: Box::new(event),
        }));
        Ok(())
    }

    fn give_up_events(&mut self, error: &anyhow::Error) {
        super::warn(&format!("oriel: listeners get no events: {error:#}\n"));
        self.listening.clear();
    }
}

impl Source for Program {
    type Event = Order;

    fn take(&mut self, now: Micros, order: Order, bytes: &[u8]) {
        match order {
            Order::Open(opening) => drop(self.sessions.insert(opening.key, Session::new(*opening))),
            Order::Frame { key, at, is_sent } => self.with_session(key, |it| it.push(at, is_sent, bytes)),
            Order::Note { key, text } => self.with_session(key, |it| it.note(&text)),
            Order::Hurry { key, until } => self.with_session(key, |it| it.hurried_until = until),
            Order::Exit {} => self.sessions.values_mut().for_each(|it| it.hurried_until = 0),
            Order::Close(closing) => self.with_session(closing.key, |it| it.close(*closing)),
            Order::Listen { key, types } => {
                self.listen(key, types).unwrap_or_else(|it| self.give_up_events(&it))
            }
            Order::Flush(number) => self.flushed = Some(number),
            Order::Gone(failure) => {
                self.is_gone = true;
                self.sessions
                    .values_mut()
                    .for_each(|session| session.close_with_program(now, failure.as_deref()));
            }
        }
    }

    fn tick(&mut self, _: Micros) -> Option<Micros> {
        None
    }

    fn recordings(&mut self) -> Vec<&mut Recording> {
        self.sessions.values_mut().map(|session| &mut session.recording).collect()
    }

    /// The program gives its frames their times.
    fn follow_clock(&mut self, _: Micros) {}

    fn committed(&mut self) -> Option<Micros> {
        if self.is_gone {
            return None;
        }
        let mut replies = Vec::new();
        for (&key, id) in self.sessions.iter().filter_map(|(key, it)| Some((key, it.recording.id()?))) {
            if self.stored.insert(id, key).is_none() {
                replies.push(Reply::Stored { key, id });
            }
        }
        self.gather_events(&mut replies).unwrap_or_else(|error| self.give_up_events(&error));

        let is_done = |_: &Key, it: &mut Session| it.recording.has_ended() && !it.recording.has_news();
        for (key, session) in self.sessions.extract_if(.., is_done) {
            self.listening.remove(&key);
            session.recording.id().map(|id| self.stored.remove(&id));
            replies.push(Reply::Done(key));
        }
        self.feed.take_if(|_| self.listening.is_empty());
        replies.extend(self.flushed.take().map(Reply::Flushed));
        // A program that has stopped reading may still have frames on their way.
        self.is_gone = send(&replies).is_err();
        self.feed.as_ref().filter(|(feed, _)| feed.has_open_calls()).map(|_| units::now() + TIMEOUT_CHECK)
    }
}

fn send(replies: &[Reply]) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    for reply in replies {
        serde_json::to_writer(&mut out, reply)?;
        out.write_all(b"\n")?;
    }
    out.flush()
}
