//! One subscriber's view of the store. It pulls, so a slow subscriber only falls behind, and loses nothing.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use oriel_store::units::{self, Time};
use oriel_store::{CallQuery, CallRow, Cursor, FileId, Filter, Follower, SessionRow, SessionStatus, Store};
use oriel_wire::{Channel, Side, message};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Event, FeedCursor, What};

const TOOL_CALLS: &str = "method:tools/call -is:imported";
const SNAPSHOT_SESSIONS: usize = 100;
const SNAPSHOT_CALLS: usize = 200;

/// Turns what is written to the store into events, from a cursor on.
pub struct Feed {
    store: Store,
    file: FileId,
    follower: Follower,
    cursor: FeedCursor,
    with_raw: bool,
    /// Sessions whose end is told once their calls have been.
    ended: BTreeMap<i64, SessionRow>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename = "snapshot", rename_all = "camelCase")]
pub struct Snapshot {
    /// Every live session and the newest others, oldest first.
    sessions: Vec<SessionRow>,
    /// The newest tool calls, oldest first.
    calls: Vec<CallRow>,
    has_older_calls: bool,
    cursor: String,
}

impl Feed {
    /// Events start after the snapshot or, for a subscriber that comes back, after its cursor.
    pub fn open(store: Store, after: Option<FeedCursor>, with_raw: bool) -> Result<(Self, Snapshot)> {
        let filter: Filter = TOOL_CALLS.parse()?;
        let mut sessions = store.sessions(&Filter::default(), None, SNAPSHOT_SESSIONS)?;
        if let Some(oldest) = sessions.get(SNAPSHOT_SESSIONS - 1) {
            sessions.extend(store.sessions(&"is:live".parse()?, Some(oldest.id), usize::MAX)?);
        }
        let last_frames = store.frame_position()?;
        let mut follower = store.follow(filter.clone())?;
        let newest = |filter, limit| {
            store.calls(CallQuery {
                filter,
                from: Cursor::Before(follower.seen() + 1),
                limit,
                time_limit: None,
            })
        };
        let page = newest(&filter, SNAPSHOT_CALLS)?;
        let open = newest(&filter.clone().and("is:live status:pending,timeout".parse()?), usize::MAX)?.calls;

        let now = FeedCursor {
            last_entry: follower.seen(),
            last_frames,
            last_session: sessions.first().map_or(0, |session| session.id),
            open_calls: open
                .iter()
                .chain(&page.calls)
                .filter(|it| it.status.is_open())
                .map(|it| it.id)
                .collect(),
            live_sessions: sessions
                .iter()
                .filter(|it| it.status == SessionStatus::Live)
                .map(|it| it.id)
                .collect(),
        };
        let cursor = match after {
            // One from beyond the end belongs to a store that has since been removed.
            Some(after) if after.last_entry > now.last_entry || after.last_frames > now.last_frames => {
                FeedCursor::default()
            }
            Some(after) => after,
            None => now.clone(),
        };
        if cursor != now {
            follower.rewind(cursor.last_entry, cursor.open_calls.iter().copied());
        }
        sessions.reverse();
        let calls = page.calls.into_iter().rev().collect();
        let snapshot =
            Snapshot { sessions, calls, has_older_calls: page.next.is_some(), cursor: cursor.to_string() };
        Ok((
            Self { file: store.file()?, store, follower, cursor, with_raw, ended: BTreeMap::new() },
            snapshot,
        ))
    }

    /// Stands after the last event of the last poll.
    pub fn cursor(&self) -> &FeedCursor {
        &self.cursor
    }

    /// Whether a call may yet time out, which a poll tells even if nothing was written.
    pub fn has_open_calls(&self) -> bool {
        !self.cursor.open_calls.is_empty()
    }

    /// Whether the last poll left entries for the next, which then should not wait.
    pub fn is_behind(&self) -> bool {
        self.follower.is_behind()
    }

    /// Gives `send` what has happened since the last poll. It may block.
    pub fn poll(&mut self, mut send: impl FnMut(Event) -> Result<()>) -> Result<()> {
        let Self { store, file, follower, cursor, with_raw, ended } = self;
        if std::mem::replace(file, store.file()?) != *file {
            (*cursor, *ended) = Default::default();
            follower.rewind(0, []);
        }
        // Read first: the calls and frames below then include all of each session that has ended.
        let live = cursor.live_sessions.iter().copied().filter(|id| !ended.contains_key(id));
        let just_ended = store.sessions_changed(i64::MAX, live)?;
        let last_frames = store.frame_position()?;
        let already_ended = announce_sessions(store, cursor, &mut send)?;
        ended.extend(just_ended.into_iter().chain(already_ended).map(|session| (session.id, session)));

        if *with_raw {
            let mut names = HashMap::new();
            store.each_frame_after(cursor.last_frames, last_frames, |stored| {
                let from = match stored.frame.channel {
                    Channel::Client => Side::Client,
                    Channel::Server => Side::Server,
                    Channel::Stderr | Channel::Http => return Ok(()),
                };
                let text = message::text(&oriel_wire::Frame { cut_from: None, ..stored.frame });
                let message = serde_json::from_str::<Box<RawValue>>(&text).ok();
                let what =
                    What::RawMessage { from, text: message.is_none().then(|| text.into_owned()), message };
                let name =
                    || store.session(Some(stored.session)).map(|session| session.server).unwrap_or_default();
                let server = names.entry(stored.session).or_insert_with(name).clone();
                send(Event { what, session: stored.session, server, at: Time(stored.frame.at) })
            })?;
        }
        cursor.last_frames = last_frames;

        follower.poll_with_messages(|row, messages| {
            if row.session > cursor.last_session {
                announce_sessions(store, cursor, &mut send)?;
            }
            let (start, end) = Event::of_call(row, &messages, Time(units::now()));
            if row.status.is_open() {
                cursor.open_calls.insert(row.id)
            } else {
                cursor.open_calls.remove(&row.id)
            };
            (row.id > cursor.last_entry).then_some(start).into_iter().chain(end).try_for_each(&mut send)
        })?;
        cursor.last_entry = follower.seen();

        while !follower.is_behind()
            && let Some((id, session)) = ended.pop_first()
        {
            cursor.live_sessions.remove(&id);
            Event::of_end(&session).into_iter().try_for_each(&mut send)?;
        }
        Ok(())
    }
}

/// Returns those that have ended already.
fn announce_sessions(
    store: &Store,
    cursor: &mut FeedCursor,
    send: &mut impl FnMut(Event) -> Result<()>,
) -> Result<Vec<SessionRow>> {
    let mut sessions = store.sessions_changed(cursor.last_session, [])?;
    cursor.last_session = sessions.last().map_or(cursor.last_session, |newest| newest.id);
    sessions.retain(|session| !session.imported);
    for session in &sessions {
        cursor.live_sessions.insert(session.id);
        Event::of_start(session).into_iter().try_for_each(&mut *send)?;
    }
    sessions.retain(|session| session.status == SessionStatus::Ended);
    Ok(sessions)
}
