//! Deletes recordings, in steps short enough that live taps do not notice.

use std::collections::VecDeque;

use rusqlite::{Connection, OptionalExtension, Row};
use serde::Serialize;

use super::{Writer, lock};
use crate::schema::PAGE_BYTES;
use crate::{Error, Home, Result, clock, presence, units};

/// In bytes: 5 GiB.
pub const DEFAULT_MAX_STORE: u64 = 5 << 30;
const MIN_MAX_STORE: u64 = 1_000_000;
const STEP_BYTES: u64 = 1 << 20;
const STEP_BLOCKS: u32 = 1000;
/// What a deletion counts for in a step, however little it frees.
const LEAST_WORK_BYTES: u64 = 2 << 10;
const DROPPABLE: &str = "NOT pinned AND NOT imported";
/// A session's frames, and about what its rows take beside them.
const SESSION_BYTES: &str =
    "bytes - pruned_bytes + length(about) + 50 * (frames - missed_frames - pruned_frames)";

/// `ORIEL_MAX_STORE`, or the default.
pub fn max_store_size() -> Result<u64> {
    let Some(text) = std::env::var_os("ORIEL_MAX_STORE").filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_MAX_STORE);
    };
    match units::parse_size(&text.to_string_lossy()) {
        // "5" is a slip for "5GB", and would delete everything.
        Ok(..MIN_MAX_STORE) => Err(format!("{} is below the least size, 1MB", text.display())),
        parsed => parsed.map_err(|error| error.to_string()),
    }
    .map_err(|why| Error::Invalid(format!("ORIEL_MAX_STORE: {why}")))
}

/// What a deletion removed.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pruned {
    pub sessions: u64,
    /// Live sessions, which go on without what they had recorded.
    pub emptied: u64,
    pub freed_bytes: u64,
}

/// A session in the queue for deletion.
struct Doomed {
    session: i64,
    up_to_frame: i64,
    /// Once begun, it goes even if the store has become small enough.
    goes_whole: bool,
}

/// When to stop: at this size of the store, or when the sessions that may go hold no more than `spared`.
#[derive(Clone, Copy)]
struct Goal {
    size: u64,
    spared: Option<u64>,
}

impl Writer {
    /// Deletes these sessions, pinned or not. Of a live one, only what it has recorded so far.
    pub fn delete(&mut self, sessions: &[i64]) -> Result<Pruned> {
        self.pruning(None, |connection| {
            let mut frames = connection.prepare_cached("SELECT frames FROM sessions WHERE id = ?")?;
            let doomed = |&session: &i64| {
                let recorded = frames.query_row([session], |row| row.get(0)).optional()?;
                Ok(Doomed { session, up_to_frame: recorded.unwrap_or(0), goes_whole: true })
            };
            sessions.iter().map(doomed).collect()
        })
    }

    /// Drops the least recently active sessions, never pinned or imported ones, until the store fits.
    pub fn shrink_to(&mut self, size: u64) -> Result<Pruned> {
        self.shrink(Goal { size, spared: None })
    }

    fn shrink(&mut self, goal: Goal) -> Result<Pruned> {
        self.pruning(Some(goal), |connection| {
            if goal.fits(connection)? || goal.spares_the_rest(connection)? {
                return Ok(VecDeque::new());
            }
            // An ended session goes whole, unless it alone is most of the store.
            let mut oldest_first = connection.prepare(&format!(
                "SELECT id, ended_at IS NOT NULL AND {SESSION_BYTES} < {} FROM sessions WHERE {DROPPABLE}
                 ORDER BY {}, id",
                goal.size / 2,
                clock::activity_sql("sessions", units::now())
            ))?;
            let doomed = |row: &Row<'_>| {
                Ok(Doomed { session: row.get(0)?, up_to_frame: i64::MAX, goes_whole: row.get(1)? })
            };
            oldest_first.query_and_then([], doomed)?.collect()
        })
    }

    pub(super) fn keep_within_size(&mut self) -> Result<()> {
        // A little under the limit, so that not every commit prunes, and no prune takes long.
        let slack = (self.max_size / 20).min(16 << 20);
        if size_of(self.connect()?)? > self.max_size {
            // Even when pinned and imported sessions fill the store, the newest traffic is kept.
            self.shrink(Goal { size: self.max_size - slack, spared: Some(self.max_size / 10) })?;
        }
        Ok(())
    }

    fn pruning(
        &mut self,
        goal: Option<Goal>,
        choose: impl FnOnce(&Connection) -> Result<VecDeque<Doomed>>,
    ) -> Result<Pruned> {
        let outcome = choose(self.connect()?).and_then(|queue| self.work_through(queue, goal));
        self.checked(outcome)
    }

    fn work_through(&mut self, mut queue: VecDeque<Doomed>, goal: Option<Goal>) -> Result<Pruned> {
        if queue.is_empty() {
            return Ok(Pruned::default());
        }
        let (home, before) = (self.home.clone(), size_of(self.connect()?)?);
        let (mut pruned, mut must_go_on) = (Pruned::default(), false);
        while !queue.is_empty() {
            let transaction = self.begin()?;
            let is_spared = goal.map_or(Ok(false), |goal| goal.spares_the_rest(&transaction))?;
            let mut budget = goal.map_or(STEP_BYTES, |goal| (goal.size / 20).clamp(1, STEP_BYTES));
            while let Some(doomed) = queue.front().filter(|_| budget > 0) {
                if !must_go_on && (is_spared || goal.map_or(Ok(false), |goal| goal.fits(&transaction))?) {
                    queue.clear();
                    break;
                }
                let deleted = delete_oldest_blocks(&transaction, doomed, budget)?;
                must_go_on = deleted.is_some() && doomed.goes_whole;
                if deleted.is_none() {
                    delete_if_ended(&transaction, &home, doomed.session, &mut pruned)?;
                    queue.pop_front();
                }
                budget = budget.saturating_sub(deleted.unwrap_or(0).max(LEAST_WORK_BYTES));
            }
            // Each step of this statement gives one page back.
            transaction
                .prepare_cached("PRAGMA incremental_vacuum")?
                .query_map([], |_| Ok(()))?
                .try_for_each(|page| page)?;
            transaction.commit()?;
        }
        let connection = self.connect()?;
        lock::empty_log(connection);
        Ok(Pruned { freed_bytes: before.saturating_sub(size_of(connection)?), ..pruned })
    }
}

impl Goal {
    fn fits(self, connection: &Connection) -> Result<bool> {
        let free: i64 =
            connection.prepare_cached("PRAGMA freelist_count")?.query_row([], |row| row.get(0))?;
        Ok(size_of(connection)?.saturating_sub(free as u64 * PAGE_BYTES) <= self.size)
    }

    fn spares_the_rest(self, connection: &Connection) -> Result<bool> {
        let Some(spared) = self.spared else { return Ok(false) };
        let sql =
            format!("SELECT coalesce(sum({SESSION_BYTES}), 0) <= {spared} FROM sessions WHERE {DROPPABLE}");
        Ok(connection.prepare_cached(&sql)?.query_row([], |row| row.get(0))?)
    }
}

/// Deletes about `budget` bytes of blocks, and their entries. Returns how many, or `None` if no block was left.
fn delete_oldest_blocks(connection: &Connection, doomed: &Doomed, budget: u64) -> Result<Option<u64>> {
    let (mut last_frame, mut frames, mut bytes) = (0, 0, 0);
    {
        let mut oldest = connection.prepare_cached(&format!(
            "SELECT first_frame, last_frame, length(bytes) FROM blocks
             WHERE session = ? AND last_frame <= ? ORDER BY last_frame LIMIT {STEP_BLOCKS}"
        ))?;
        let mut blocks = oldest.query((doomed.session, doomed.up_to_frame))?;
        while let Some(block) = blocks.next()?.filter(|_| (bytes as u64) < budget) {
            let (first, last, length): (i64, i64, i64) = block.try_into()?;
            (last_frame, frames, bytes) = (last, frames + last - first + 1, bytes + length);
        }
    }
    (frames > 0)
        .then(|| delete_frames(connection, doomed.session, last_frame, frames, bytes).map(|()| bytes as u64))
        .transpose()
}

fn delete_frames(
    connection: &Connection,
    session: i64,
    last_frame: i64,
    frames: i64,
    bytes: i64,
) -> Result<()> {
    let mut calls = 0;
    let mut delete_entries = connection.prepare_cached(
        "DELETE FROM entries WHERE session = ?1 AND id < coalesce(
            (SELECT id FROM entries WHERE session = ?1 AND frame > ?2 ORDER BY id LIMIT 1), 1 << 62)
         RETURNING kind = 0",
    )?;
    for was_call in delete_entries.query_map((session, last_frame), |row| row.get::<_, i64>(0))? {
        calls += was_call?;
    }
    connection
        .prepare_cached("DELETE FROM blocks WHERE session = ? AND last_frame <= ?")?
        .execute((session, last_frame))?;
    let mut count = connection.prepare_cached(
        "UPDATE sessions SET pruned_frames = pruned_frames + ?, pruned_calls = pruned_calls + ?,
            pruned_bytes = pruned_bytes + ? WHERE id = ?",
    )?;
    Ok(count.execute((frames, calls, bytes, session)).map(drop)?)
}

fn delete_if_ended(connection: &Connection, home: &Home, session: i64, pruned: &mut Pruned) -> Result<()> {
    let found: Option<(bool, String)> = connection
        .prepare_cached("SELECT ended_at IS NULL, recorder FROM sessions WHERE id = ?")?
        .query_row([session], |row| row.try_into())
        .optional()?;
    let Some((is_open, recorder)) = found else { return Ok(()) };
    if is_open && presence::is_alive(home, &recorder) {
        pruned.emptied += 1;
        return Ok(());
    }
    for sql in [
        "DELETE FROM runs WHERE id IN (SELECT run FROM run_sessions WHERE session = ?1)
            AND NOT EXISTS (SELECT 1 FROM run_sessions WHERE run = runs.id AND session <> ?1)",
        "DELETE FROM run_sessions WHERE session = ?",
        "DELETE FROM entries WHERE session = ?",
        "DELETE FROM blocks WHERE session = ?",
        "DELETE FROM echoed_secrets WHERE session = ?",
        "DELETE FROM sessions WHERE id = ?",
    ] {
        connection.prepare_cached(sql)?.execute([session])?;
    }
    pruned.sessions += 1;
    Ok(())
}

pub(crate) fn size_of(connection: &Connection) -> Result<u64> {
    let pages: i64 = connection.prepare_cached("PRAGMA page_count")?.query_row([], |row| row.get(0))?;
    Ok(pages as u64 * PAGE_BYTES)
}
