//! Follows what any process writes to the store.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::calls::{Located, status_from};
use super::search::Order;
use super::selection::Selection;
use super::{Store, View, id_list};
use crate::database::{Database, PATIENCE};
use crate::{CallRow, Error, FileId, Filter, Home, Messages, Result, Status};

const ENTRIES_PER_POLL: i64 = 8192;

/// Reports each matching entry when it appears, and again whenever its status changes.
#[derive(Debug)]
pub struct Follower {
    store: Store,
    filter: Filter,
    /// The store of the last poll.
    file: Option<FileId>,
    seen: i64,
    /// Matching or not: a pending call may yet become a failed one.
    open: FxHashMap<i64, Status>,
    is_behind: bool,
}

/// Where a follower has got to, for a reader that keeps this itself between polls.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    seen: i64,
    open: FxHashMap<i64, Status>,
}

impl Store {
    /// Starts from now. List what came before with `Cursor::Before(follower.seen() + 1)`.
    pub fn follow(&self, filter: Filter) -> Result<Follower> {
        let place = self.view(|view| {
            view.select(&filter)?;
            Ok(Place { seen: view.last_entry()?, open: view.open_calls()? })
        })?;
        Ok(self.follow_from(filter, place))
    }

    /// A session's calls, from its first.
    pub fn follow_session(&self, session: i64) -> Result<Follower> {
        let seen = self.view(|view| {
            let before = view.number("SELECT min(id) - 1 FROM entries WHERE session = ?", [session])?;
            before.map_or_else(|| view.last_entry(), Ok)
        })?;
        Ok(self.follow_from(Filter::session(session), Place { seen, open: FxHashMap::default() }))
    }

    /// Goes on from a place, such as one that [`Follower::place`] gave.
    pub fn follow_from(&self, filter: Filter, Place { seen, open }: Place) -> Follower {
        Follower {
            store: self.clone(),
            filter,
            file: None,
            seen: seen.clamp(0, i64::MAX / 2),
            open,
            is_behind: false,
        }
    }

    /// A number that changes with what a [`Pulse`] cannot see: a call timing out, a recorder being killed.
    pub fn silent_changes(&self) -> Result<u64> {
        self.view(|view| {
            let timeouts = view.open_calls()?.values().filter(|status| **status == Status::Timeout).count();
            Ok(((view.killed.len() as u64) << 32) + timeouts as u64)
        })
    }
}

/// Tells, for a few microseconds a look, whether anyone has written to the store.
#[derive(Debug)]
pub struct Pulse {
    home: Home,
    connection: Database,
    version: Option<i64>,
}

impl Pulse {
    /// Opens a connection of its own, so that this process's writes count too.
    pub fn new(store: &Store) -> Result<Self> {
        Ok(Self {
            home: store.home.clone(),
            connection: Database::open(&store.home, PATIENCE)?,
            version: None,
        })
    }

    /// Whether anything was committed since the last look. The first look says yes.
    pub fn has_changed(&mut self) -> Result<bool> {
        if self.connection.is_replaced() {
            (self.connection, self.version) = (Database::open(&self.home, PATIENCE)?, None);
        }
        let version = self.connection.prepare_cached("PRAGMA data_version");
        // Whoever reads next comes upon the cause of a failure, and deals with it.
        let Ok(version) = version.and_then(|mut it| it.query_row([], |row| row.get(0))) else {
            return Ok(true);
        };
        Ok(self.version.replace(version) != Some(version))
    }
}

impl Follower {
    /// The id of the last entry looked at.
    pub fn seen(&self) -> i64 {
        self.seen
    }

    /// Where it has got to, for [`Store::follow_from`].
    pub fn place(&self) -> Place {
        Place { seen: self.seen, open: self.open.clone() }
    }

    /// Whether the last poll left entries for the next, which then should not wait.
    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// What has changed since the last poll, oldest first.
    pub fn poll(&mut self) -> Result<Vec<CallRow>> {
        Ok(self.changes()?.into_iter().map(|located| located.row).collect())
    }

    /// [`Self::poll`] with each call's messages. `visit` may block.
    pub fn poll_with_messages<E: From<Error>>(
        &mut self,
        visit: impl FnMut(&CallRow, Messages) -> Result<(), E>,
    ) -> Result<(), E> {
        let changes = self.changes()?;
        self.store.with_messages(&changes, visit)
    }

    /// Goes back to where an earlier follower was: what it had seen, and which of that was still open.
    pub fn rewind(&mut self, seen: i64, open: impl IntoIterator<Item = i64>) {
        self.seen = self.seen.min(seen);
        self.open = open.into_iter().filter(|&id| id <= self.seen).map(|id| (id, Status::Pending)).collect();
    }

    fn changes(&mut self) -> Result<Vec<Located>> {
        let Self { store, filter, file, seen, open, is_behind } = self;
        store.view(|view| {
            let newest = view.last_entry()?;
            if file.replace(view.file).is_some_and(|earlier| earlier != view.file) || newest < *seen {
                (*seen, *open) = Default::default();
            }
            let new = *seen + 1..=newest.min(*seen + ENTRIES_PER_POLL);
            let mut statuses = Vec::new();
            if !open.is_empty() {
                statuses =
                    view.statuses("entries e", &format!("e.id IN ({})", id_list(open.keys().copied())))?;
            }
            let changed =
                id_list(statuses.iter().filter(|(id, status)| open.get(id) != Some(status)).map(|it| it.0));

            let mut rows = Vec::new();
            let everything = (Order::OldestFirst, usize::MAX);
            if !changed.is_empty() {
                let selection = view.select(filter)?;
                let condition = format!("e.id IN ({changed}) AND {}", selection.condition);
                rows = view.rows(
                    &Selection { source: "entries e", condition, ..selection },
                    &(0..=*seen),
                    everything,
                )?;
            }
            if !new.is_empty() {
                rows.extend(view.rows(&view.select(filter)?, &new, everything)?);
                let condition = format!("e.id BETWEEN {} AND {} AND e.outcome = 0", new.start(), new.end());
                statuses.extend(view.statuses("entries e NOT INDEXED", &condition)?);
                *seen = *new.end();
            }
            *open = statuses.into_iter().filter(|(_, status)| status.is_open()).collect();
            *is_behind = *seen < newest;
            Ok(rows)
        })
    }
}

impl View<'_> {
    fn last_entry(&self) -> Result<i64> {
        Ok(self.number("SELECT id FROM last_entry", [])?.unwrap_or(0))
    }

    fn open_calls(&self) -> Result<FxHashMap<i64, Status>> {
        let unanswered = self.statuses(
            "entries e INDEXED BY troubled_calls",
            "e.session IN (SELECT id FROM sessions WHERE ended_at IS NULL)
             AND e.outcome = 0 AND e.outcome % 2 = 0 AND e.kind = 0",
        )?;
        Ok(unanswered.into_iter().filter(|(_, status)| status.is_open()).collect())
    }

    fn statuses(&self, source: &str, condition: &str) -> Result<Vec<(i64, Status)>> {
        let rows =
            self.all(&format!("SELECT e.id, {} FROM {source} WHERE {condition}", self.status_sql()), [])?;
        Ok(rows.into_iter().map(|(id, status)| (id, status_from(status))).collect())
    }
}
