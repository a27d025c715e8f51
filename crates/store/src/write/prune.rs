//! Deletes recordings, in steps short enough that live taps do not notice.

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use super::{Writer, lock};
use crate::schema::PAGE_BYTES;
use crate::{Error, Result, presence, units};

/// In bytes: 5 GiB.
pub const DEFAULT_MAX_STORE: u64 = 5 << 30;
const MIN_MAX_STORE: u64 = 1_000_000;
const STEP_BYTES: u64 = 1 << 20;
const STEP_BLOCKS: u32 = 1000;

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
    pub freed_bytes: u64,
}

impl Writer {
    /// Deletes these sessions, pinned or not. Of a live one, only what it has recorded so far.
    pub fn delete(&mut self, sessions: &[i64]) -> Result<Pruned> {
        self.pruning(|writer, pruned| {
            for &session in sessions {
                let recorded: Option<i64> = writer
                    .connect()?
                    .query_row("SELECT frames FROM sessions WHERE id = ?", [session], |row| row.get(0))
                    .optional()?;
                while writer.step(session, recorded.unwrap_or(0), STEP_BYTES, pruned)? {}
            }
            Ok(())
        })
    }

    /// Drops the least recently active sessions, never pinned or imported ones, until the store fits.
    pub fn shrink_to(&mut self, size: u64) -> Result<Pruned> {
        self.shrink(size, None)
    }

    /// With `spared`, it stops when the sessions that it may drop hold no more than that.
    fn shrink(&mut self, size: u64, spared: Option<u64>) -> Result<Pruned> {
        let is_too_large = |writer: &mut Self| -> Result<bool> {
            let connection = writer.connect()?;
            let droppable = || bytes_of(connection, "NOT pinned AND NOT imported");
            Ok(size_of(connection)? > size
                && spared.map_or(Ok(true), |spared| droppable().map(|bytes| bytes > spared))?)
        };
        self.pruning(|writer, pruned| {
            while is_too_large(writer)? {
                let Some((session, has_ended)) = oldest(writer.connect()?)? else { break };
                // An ended session goes whole, unless it alone is most of the store.
                let goes_whole =
                    has_ended && bytes_of(writer.connect()?, &format!("id = {session}"))? < size / 2;
                while writer.step(session, i64::MAX, STEP_BYTES.min(size / 20), pruned)?
                    && (goes_whole || is_too_large(writer)?)
                {}
            }
            Ok(())
        })
    }

    pub(super) fn keep_within_size(&mut self) -> Result<()> {
        // A little under the limit, so that not every commit prunes, and no prune takes long.
        let slack = (self.max_size / 20).min(16 << 20);
        if size_of(self.connect()?)? > self.max_size {
            // Even when pinned and imported sessions fill the store, the newest traffic is kept.
            self.shrink(self.max_size - slack, Some(self.max_size / 10))?;
        }
        Ok(())
    }

    fn pruning(&mut self, work: impl FnOnce(&mut Self, &mut Pruned) -> Result<()>) -> Result<Pruned> {
        let before = size_of(self.connect()?)?;
        let mut pruned = Pruned::default();
        let changes_before = self.connect()?.total_changes();
        work(self, &mut pruned)?;
        let connection = self.connect()?;
        if connection.total_changes() != changes_before {
            lock::empty_log(connection);
        }
        Ok(Pruned { freed_bytes: before.saturating_sub(size_of(connection)?), ..pruned })
    }

    /// Deletes a session's oldest blocks and their entries, or the ended session that has none left.
    /// Returns whether there may be more to do.
    fn step(&mut self, session: i64, up_to_frame: i64, step_bytes: u64, pruned: &mut Pruned) -> Result<bool> {
        let home = self.home.clone();
        let transaction = self.begin()?;
        let (mut last_frame, mut frames, mut bytes) = (0, 0, 0);
        {
            let mut oldest = transaction.prepare_cached(
                "SELECT first_frame, last_frame, length(bytes) FROM blocks
                 WHERE session = ? AND last_frame <= ? ORDER BY last_frame LIMIT ?",
            )?;
            let mut blocks = oldest.query((session, up_to_frame, STEP_BLOCKS))?;
            while let Some(block) = blocks.next()?.filter(|_| frames == 0 || (bytes as u64) < step_bytes) {
                let (first, last, length): (i64, i64, i64) = block.try_into()?;
                (last_frame, frames, bytes) = (last, frames + last - first + 1, bytes + length);
            }
        }
        if frames > 0 {
            delete_frames(&transaction, session, last_frame, frames, bytes)?;
        } else {
            let recorder: Option<Option<String>> = transaction
                .query_row(
                    "SELECT iif(ended_at IS NULL, recorder, NULL) FROM sessions WHERE id = ?",
                    [session],
                    |row| row.get(0),
                )
                .optional()?;
            let is_live = recorder
                .as_ref()
                .and_then(Option::as_ref)
                .is_some_and(|name| presence::is_alive(&home, name));
            if recorder.is_some() && !is_live {
                delete_session(&transaction, session)?;
                pruned.sessions += 1;
            }
        }
        // Each step of this statement gives one page back.
        transaction
            .prepare_cached("PRAGMA incremental_vacuum")?
            .query_map([], |_| Ok(()))?
            .try_for_each(|page| page)?;
        transaction.commit()?;
        Ok(frames > 0)
    }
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
    connection.execute("DELETE FROM blocks WHERE session = ? AND last_frame <= ?", (session, last_frame))?;
    connection.execute(
        "UPDATE sessions SET pruned_frames = pruned_frames + ?, pruned_calls = pruned_calls + ?,
            pruned_bytes = pruned_bytes + ? WHERE id = ?",
        (frames, calls, bytes, session),
    )?;
    Ok(())
}

fn delete_session(connection: &Connection, session: i64) -> Result<()> {
    for sql in [
        "DELETE FROM runs WHERE id IN (SELECT run FROM run_sessions WHERE session = ?1)
            AND NOT EXISTS (SELECT 1 FROM run_sessions WHERE run = runs.id AND session <> ?1)",
        "DELETE FROM run_sessions WHERE session = ?",
        "DELETE FROM entries WHERE session = ?",
        "DELETE FROM blocks WHERE session = ?",
        "DELETE FROM echoed_secrets WHERE session = ?",
        "DELETE FROM sessions WHERE id = ?",
    ] {
        connection.execute(sql, [session])?;
    }
    Ok(())
}

fn oldest(connection: &Connection) -> Result<Option<(i64, bool)>> {
    let mut statement = connection.prepare_cached(
        "SELECT id, ended_at IS NOT NULL FROM sessions WHERE NOT pinned AND NOT imported
            AND (ended_at IS NOT NULL OR EXISTS (SELECT 1 FROM blocks WHERE session = sessions.id))
         ORDER BY last_at LIMIT 1",
    )?;
    Ok(statement.query_row([], |row| row.try_into()).optional()?)
}

/// The frames of the sessions that meet a condition, and about what their rows take beside them.
fn bytes_of(connection: &Connection, condition: &str) -> Result<u64> {
    let sql = format!(
        "SELECT coalesce(sum(bytes - pruned_bytes + length(about) + 50 * (frames - missed_frames - pruned_frames)), 0)
         FROM sessions WHERE {condition}"
    );
    Ok(connection.query_row(&sql, [], |row| row.get::<_, i64>(0))? as u64)
}

pub(crate) fn size_of(connection: &Connection) -> Result<u64> {
    let pages: i64 = connection.prepare_cached("PRAGMA page_count")?.query_row([], |row| row.get(0))?;
    Ok(pages as u64 * PAGE_BYTES)
}
