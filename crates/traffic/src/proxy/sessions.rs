//! Groups exchanges into sessions: by the server's name for one, and failing that by who is calling.

use std::time::Duration;

use oriel_store::units::micros;
use oriel_store::{About, EndedBy, Ending, Recording};
use oriel_wire::{Micros, Peer};
use rustc_hash::FxHashMap;

use super::caller::{Clues, Print, Purpose};

/// The pause that splits traffic which has no session of its own.
const IDLE_GAP: Duration = Duration::from_secs(10 * 60);
/// Clients often leave without a DELETE.
const NAMED_IDLE_LIMIT: Duration = Duration::from_secs(12 * 60 * 60);
const SWEEP_PERIOD: Duration = Duration::from_secs(15);
/// Past this, a new session ends the one that has been idle longest.
const MAX_SESSIONS: usize = 1000;
/// The last revision whose clients do not name it in every request.
const LAST_UNLABELLED_REVISION: &str = "2025-03-26";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SessionId(u64);

pub(super) struct Session {
    pub recording: Recording,
    /// Takes effect when the last exchange closes.
    pub ending: Option<Ending>,
    /// A handshake is under way or done, so another one is another client's.
    pub is_claimed: bool,
    /// The server has given it an id or an endpoint.
    is_named: bool,
    keys: Vec<Key>,
    open_exchanges: usize,
    last_at: Micros,
}

/// The ways to find a session. A key leads to the session that last took it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    SessionId(Print),
    Endpoint(Print),
    /// A caller and its client's name and version.
    Client(Print, String, Option<String>),
    /// A caller's modern messages that name no client.
    Modern(Print),
    /// A caller's legacy messages to a server without sessions.
    Legacy(Print),
    Newest,
}

pub(super) struct Sessions {
    name: Option<String>,
    fallback_name: String,
    about: About,
    live: FxHashMap<SessionId, Session>,
    by_key: FxHashMap<Key, SessionId>,
    /// Waiting for their last commit.
    ended: Vec<Recording>,
    count: u64,
    next_sweep: Micros,
    has_seen_endpoint: bool,
}

impl Sessions {
    pub fn new(name: Option<String>, fallback_name: String, about: About) -> Self {
        let (live, by_key) = Default::default();
        Self {
            name,
            fallback_name,
            about,
            live,
            by_key,
            ended: Vec::new(),
            count: 0,
            next_sweep: 0,
            has_seen_endpoint: false,
        }
    }

    pub fn get(&mut self, id: SessionId) -> Option<&mut Session> {
        self.live.get_mut(&id)
    }

    /// Whether the server has ever named a session by a URL.
    pub fn has_seen_endpoint(&self) -> bool {
        self.has_seen_endpoint
    }

    /// The session for a new exchange, which must `leave` it.
    pub fn enter(&mut self, clues: &Clues, at: Micros) -> SessionId {
        let named = clues.session_id.map_or(Key::Endpoint(clues.address), Key::SessionId);
        let id = match self.by_key.get(&named) {
            Some(&id) => id,
            None if clues.session_id.is_some() && clues.purpose != Purpose::Initialize => {
                self.join(named, at)
            }
            None => self.guess(clues, at),
        };
        if let Some(session) = self.get(id) {
            session.open_exchanges += 1;
        }
        id
    }

    pub fn leave(&mut self, id: SessionId, at: Micros) {
        let Some(session) = self.get(id) else { return };
        session.open_exchanges -= 1;
        session.last_at = at;
        if session.open_exchanges == 0
            && let Some(ending) = session.ending.take()
        {
            self.end(id, at, ending);
        }
    }

    /// The server has named the session, so from now on only that name leads to it.
    pub fn name(&mut self, id: SessionId, key: Key) {
        self.has_seen_endpoint |= matches!(key, Key::Endpoint(_));
        self.release_keys(id);
        self.bind(id, key);
        if let Some(session) = self.get(id) {
            (session.is_named, session.is_claimed) = (true, true);
        }
    }

    /// Returns when it next has to look.
    pub fn end_idle(&mut self, now: Micros) -> Option<Micros> {
        if now >= self.next_sweep {
            self.next_sweep = now + micros(SWEEP_PERIOD);
            self.sweep(now);
        }
        (!self.live.is_empty()).then_some(self.next_sweep)
    }

    fn sweep(&mut self, now: Micros) {
        let has_lapsed = |session: &Session| now - session.last_at >= micros(session.idle_limit());
        let lapsed: Vec<_> =
            self.idle().filter(|(_, session)| has_lapsed(session)).map(|(id, _)| id).collect();
        for id in lapsed {
            self.end_as_of_last_use(id, "the session went idle");
        }
    }

    pub fn follow_clock(&mut self, step: Micros) {
        // A step forward may be a night's sleep, which counts as idle.
        self.next_sweep += step.min(0);
        for session in self.live.values_mut() {
            session.last_at += step.min(0);
            session.recording.follow_clock(step);
        }
    }

    pub fn end_all(&mut self, at: Micros, ending: &Ending) {
        for id in self.live.keys().copied().collect::<Vec<_>>() {
            let own_ending = self.get(id).and_then(|session| session.ending.take());
            self.end(id, at, own_ending.unwrap_or_else(|| ending.clone()));
        }
    }

    /// The recordings that have something to commit, oldest first.
    pub fn with_news(&mut self) -> Vec<&mut Recording> {
        // A store that takes nothing must not make them pile up.
        self.ended.retain(Recording::has_news);
        self.ended.drain(..self.ended.len().saturating_sub(MAX_SESSIONS));
        let mut live: Vec<_> =
            self.live.iter_mut().filter(|(_, session)| session.recording.has_news()).collect();
        live.sort_unstable_by_key(|(id, _)| id.0);
        self.ended.iter_mut().chain(live.into_iter().map(|(_, session)| &mut session.recording)).collect()
    }

    fn join(&mut self, key: Key, at: Micros) -> SessionId {
        let id = self.start(at);
        self.name(id, key);
        if let Some(session) = self.get(id) {
            session.recording.note("The proxy did not see this session begin, or had seen it end.");
        }
        id
    }

    fn guess(&mut self, clues: &Clues, at: Micros) -> SessionId {
        let (modern, legacy) = (Key::Modern(clues.caller), Key::Legacy(clues.caller));
        let client =
            clues.client.clone().map(|Peer { name, version }| Key::Client(clues.caller, name, version));
        let is_opening = matches!(clues.purpose, Purpose::Initialize | Purpose::OpenStream);
        let stateless = |session: &Session| {
            session.recording.handshake().protocol.as_deref().is_some_and(|it| it <= LAST_UNLABELLED_REVISION)
        };
        if clues.purpose == Purpose::OpenStream
            && let Some(id) = self.find(&legacy, stateless)
        {
            return id;
        }

        // A client that falls back to an older way of connecting carries on in the session of its first try.
        let is_first_try = |session: &Session| session.is_unsettled_with(clues.client.as_ref());
        let found = match clues.purpose {
            Purpose::Initialize | Purpose::OpenStream => {
                client.iter().chain([&legacy, &modern]).find_map(|key| self.find(key, is_first_try))
            }
            Purpose::Modern => self.find(client.as_ref().unwrap_or(&modern), |_| true),
            Purpose::Legacy => self.find(&legacy, |_| true),
            Purpose::Other => self.find(&legacy, |_| true).or_else(|| self.find(&Key::Newest, is_first_try)),
        };
        let id = found.unwrap_or_else(|| self.start(at));
        if is_opening {
            self.release_keys(id);
            self.live.entry(id).and_modify(|session| session.is_claimed = true);
        }
        let keys = match clues.purpose {
            Purpose::Modern => [client, Some(modern)],
            Purpose::Other => [None, None],
            _ => [Some(legacy), None],
        };
        keys.into_iter().flatten().chain([Key::Newest]).for_each(|key| self.bind(id, key));
        id
    }

    fn find(&self, key: &Key, fits: impl Fn(&Session) -> bool) -> Option<SessionId> {
        self.by_key.get(key).copied().filter(|id| self.live.get(id).is_some_and(fits))
    }

    fn start(&mut self, at: Micros) -> SessionId {
        if self.live.len() >= MAX_SESSIONS
            && let Some((oldest, _)) = self.idle().min_by_key(|(_, session)| session.last_at)
        {
            self.end_as_of_last_use(oldest, "the session was idle, and the proxy had too many to follow");
        }
        self.count += 1;
        let session = Session {
            recording: Recording::new(self.name.clone(), self.fallback_name.clone(), self.about.clone(), at),
            ending: None,
            is_claimed: false,
            is_named: false,
            keys: Vec::new(),
            open_exchanges: 0,
            last_at: at,
        };
        self.live.insert(SessionId(self.count), session);
        SessionId(self.count)
    }

    fn idle(&self) -> impl Iterator<Item = (SessionId, &Session)> {
        self.live
            .iter()
            .filter(|(_, session)| session.open_exchanges == 0)
            .map(|(&id, session)| (id, session))
    }

    fn bind(&mut self, id: SessionId, key: Key) {
        let previous = self.by_key.insert(key.clone(), id);
        if previous != Some(id) {
            if let Some(session) = previous.and_then(|previous| self.get(previous)) {
                session.keys.retain(|other| *other != key);
            }
            self.live.entry(id).and_modify(|session| session.keys.push(key));
        }
    }

    fn release_keys(&mut self, id: SessionId) {
        for key in self.get(id).map(|session| std::mem::take(&mut session.keys)).unwrap_or_default() {
            self.by_key.remove(&key);
        }
    }

    fn end_as_of_last_use(&mut self, id: SessionId, reason: &str) {
        if let Some(at) = self.get(id).map(|session| session.last_at) {
            self.end(id, at, Ending::new(EndedBy::Recorder, reason));
        }
    }

    fn end(&mut self, id: SessionId, at: Micros, ending: Ending) {
        self.release_keys(id);
        let Some(Session { mut recording, .. }) = self.live.remove(&id) else { return };
        recording.end(at, ending);
        self.ended.push(recording);
    }
}

impl Session {
    pub fn is_named(&self) -> bool {
        self.is_named
    }

    fn idle_limit(&self) -> Duration {
        if self.is_named { NAMED_IDLE_LIMIT } else { IDLE_GAP }
    }

    /// The server has accepted nothing yet, and nothing says that this is another client.
    fn is_unsettled_with(&self, client: Option<&Peer>) -> bool {
        let handshake = self.recording.handshake();
        let is_other_client = client.zip(handshake.client.as_ref()).is_some_and(|(new, old)| new != old);
        !self.is_claimed && handshake.protocol.is_none() && !is_other_client
    }
}
