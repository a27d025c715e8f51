//! Records what other programs post.

use std::collections::{BTreeMap, HashMap, HashSet};

use oriel_store::{About, EndedBy, Ending, Recording, Result, Transport, Writer, units};
use oriel_wire::{Channel, FrameBuffer, Micros, Peer};
use serde::Serialize;

use super::incoming::{Incoming, News};

const DEFAULT_CALL_TIMEOUT_MS: u64 = 30_000;
const IDLE_LIMIT: Micros = 30 * 60 * 1_000_000;
const MAX_OPEN_SESSIONS: usize = 1000;
const MAX_OPEN_CALLS: usize = 100_000;

/// The sessions that other programs have open, by the names that they gave them.
pub struct Inbox {
    writer: Writer,
    open: HashMap<String, Session>,
}

struct Session {
    recording: Recording,
    /// The place of its first item in the batch that opened it.
    place: usize,
    heard_at: Micros,
    /// Started by a `tool:start`, and not answered.
    open_calls: HashSet<String>,
}

/// What a sender is told once its events are recorded.
#[derive(Debug, Serialize)]
pub struct Receipt {
    pub accepted: usize,
    /// From the sender's name for each session to its id in the store.
    pub sessions: BTreeMap<String, i64>,
}

impl Inbox {
    /// With no session open.
    pub fn new(writer: Writer) -> Self {
        Self { writer, open: HashMap::new() }
    }

    /// Returns once the items are in the store.
    pub fn accept(&mut self, items: Vec<Incoming>) -> Result<Receipt> {
        let (accepted, now) = (items.len(), units::now());
        let mut ended = Vec::new();
        for (place, Incoming { key, server, at, news }) in items.into_iter().enumerate() {
            let at = at.unwrap_or(now);
            if let News::End { reason, exit_code, crashed } = news {
                // A session's two closing events both arrive, and the first ends it.
                if let Some(mut session) = self.open.remove(&key) {
                    let by = if crashed { EndedBy::Server } else { EndedBy::Client };
                    let reason = reason.unwrap_or_else(|| "its source reported the end".into());
                    session.recording.end(at, Ending { exit_code, crashed, ..Ending::new(by, reason) });
                    ended.push((key, session));
                }
                continue;
            }
            let session = self.open.entry(key).or_insert_with(|| Session::new(place, server, at, &news));
            session.heard_at = now;
            session.take(at, news);
        }

        let mut touched: Vec<_> =
            ended.iter_mut().map(|(key, session)| (&*key, session)).chain(&mut self.open).collect();
        touched.retain(|(_, session)| session.recording.has_news());
        // New sessions get their ids in this order, so that `last` is the last one opened.
        touched.sort_by_key(|(_, session)| session.place);
        self.writer
            .commit(&mut touched.iter_mut().map(|(_, session)| &mut session.recording).collect::<Vec<_>>())?;
        let sessions = touched
            .iter()
            .filter_map(|(key, session)| Some(((*key).clone(), session.recording.id()?)))
            .collect();
        if self.open.len() > MAX_OPEN_SESSIONS {
            let mut times: Vec<Micros> = self.open.values().map(|session| session.heard_at).collect();
            let (_, &mut median, _) = times.select_nth_unstable(self.open.len() / 2);
            self.end_those_quiet_since(median, "too many sessions from other programs were open")?;
        }
        Ok(Receipt { accepted, sessions })
    }

    /// Ends those whose source has sent nothing for 30 minutes.
    pub fn end_idle_sessions(&mut self) -> Result<()> {
        self.end_those_quiet_since(units::now() - IDLE_LIMIT, "its source sent nothing for 30 minutes")
    }

    /// Ends every open session, giving as the reason that `oriel serve` was stopped.
    pub fn end_all_sessions(&mut self) -> Result<()> {
        self.end_those_quiet_since(Micros::MAX, "oriel serve was stopped")
    }

    fn end_those_quiet_since(&mut self, time: Micros, reason: &str) -> Result<()> {
        let mut quiet: Vec<Session> =
            self.open.extract_if(|_, session| session.heard_at <= time).map(|(_, it)| it).collect();
        for session in &mut quiet {
            session.recording.end(session.heard_at, Ending::new(EndedBy::Recorder, reason));
        }
        if quiet.is_empty() {
            return Ok(());
        }
        self.writer.commit(&mut quiet.iter_mut().map(|session| &mut session.recording).collect::<Vec<_>>())
    }
}

impl Session {
    fn new(place: usize, server: Option<String>, at: Micros, first: &News) -> Self {
        let (call_timeout_ms, started_at) = match *first {
            News::Start { call_timeout_ms, .. } => (call_timeout_ms, at),
            News::Call { latency, .. } => (None, at - latency),
            _ => (None, at),
        };
        let call_timeout_ms = call_timeout_ms.unwrap_or(DEFAULT_CALL_TIMEOUT_MS);
        let about = About { transport: Transport::External, call_timeout_ms, ..About::default() };
        Self {
            recording: Recording::new(server, "external".into(), about, started_at),
            place,
            heard_at: at,
            open_calls: HashSet::new(),
        }
    }

    fn take(&mut self, at: Micros, news: News) {
        match news {
            News::Start { client: Some(name), .. } => self.recording.set_client(Peer { name, version: None }),
            News::Start { .. } | News::End { .. } => {}
            News::Frame(channel, text) => self.push(at, channel, &text),
            News::Call { id, request, reply, latency } => {
                if let Some(request) = request.filter(|_| !self.open_calls.contains(&id)) {
                    self.push(at - latency, Channel::Client, &request);
                }
                match reply {
                    Some((channel, text)) => {
                        self.open_calls.remove(&id);
                        self.push(at, channel, &text);
                    }
                    None if self.open_calls.len() < MAX_OPEN_CALLS => drop(self.open_calls.insert(id)),
                    None => {}
                }
            }
        }
    }

    fn push(&mut self, at: Micros, channel: Channel, text: &str) {
        let mut buffer = FrameBuffer::default();
        buffer.extend(text.as_bytes());
        self.recording.push(buffer.frame(at, channel));
    }
}
