//! Takes the write lock, and keeps the write-ahead log short.
//!
//! SQLite's own checkpoints never catch up with several busy writers, and its busy timeout cannot tell a
//! queue that moves from a stuck one.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::database::{Database, stalled};
use crate::schema::PAGE_BYTES;
use crate::{Error, Home, Result};

/// Past this, a thread moves the log into the store while writing goes on.
const LONG_LOG_BYTES: u64 = 4 << 20;
/// Past this, writers checkpoint instead of writing.
const MAX_LOG_BYTES: u64 = 44 << 20;
/// Bounds how long an exit waits for the thread, while other processes go on writing.
const MAX_PASSES: usize = 8;
/// A writer appends, and seldom needs a page twice.
const CACHE_PAGES: i64 = 32;
/// A reader that holds the log for longer is not ours, and recording goes on around it.
const READER_PATIENCE: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_millis(1);

pub(super) fn take_charge(connection: &Connection) -> Result<()> {
    connection.busy_timeout(Duration::ZERO)?;
    connection.pragma_update(None, "wal_autocheckpoint", 0)?;
    connection.pragma_update(None, "cache_size", CACHE_PAGES)?;
    Ok(connection.pragma_update(None, "journal_size_limit", (MAX_LOG_BYTES + LONG_LOG_BYTES) as i64)?)
}

/// Does the waiting for the disk, which would otherwise hold up the next commit.
#[derive(Debug, Default)]
pub(super) struct Checkpointer(Option<JoinHandle<()>>);

impl Checkpointer {
    pub fn start_if_due(&mut self, connection: &Connection, home: &Home) {
        let is_due = || {
            checkpoint(connection, "NOOP").is_some_and(|log| log.bytes - log.moved_bytes >= LONG_LOG_BYTES)
        };
        if self.0.as_ref().is_none_or(JoinHandle::is_finished) && is_due() {
            let home = home.clone();
            let work = move || drop(Database::open(&home, Duration::ZERO).map(|own| catch_up(&own)));
            self.0 = std::thread::Builder::new().spawn(work).ok();
        }
    }
}

/// The last connection to close removes the log, so this one must not outlive the writer's.
impl Drop for Checkpointer {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

/// Waits for as long as other writers commit, and for `patience` when none does.
///
/// `is_log_held` remembers a foreign reader that keeps the log from being reset, so that it is waited for once.
pub(super) fn begin<'c>(
    connection: &'c Connection,
    patience: Duration,
    is_log_held: &mut bool,
) -> Result<Transaction<'c>> {
    let mut last_progress = (Instant::now(), None);
    loop {
        let waited = last_progress.0.elapsed();
        let has_room = log_has_room(connection);
        *is_log_held = !has_room && (*is_log_held || waited >= READER_PATIENCE);
        if has_room || *is_log_held || patience.is_zero() {
            match Transaction::new_unchecked(connection, TransactionBehavior::Immediate).map_err(Error::from)
            {
                Err(error) if error.is_busy() => {}
                outcome => return outcome,
            }
        }
        if waited >= patience {
            return Err(stalled());
        }
        let version = connection.pragma_query_value(None, "data_version", |row| row.get::<_, i64>(0)).ok();
        if version.is_some() && version != last_progress.1 {
            last_progress = (Instant::now(), version);
        }
        std::thread::sleep(RETRY_AFTER);
    }
}

/// Moves the log into the store and cuts it to nothing, so that no deleted page stays in it.
pub(super) fn empty_log(connection: &Connection) {
    let began = Instant::now();
    while checkpoint(connection, "TRUNCATE").is_none() && began.elapsed() < READER_PATIENCE {
        std::thread::sleep(RETRY_AFTER);
    }
}

/// The log starts again only once all of it has moved, and commits add to it during each pass.
fn catch_up(connection: &Connection) {
    for _ in 0..MAX_PASSES {
        let log = checkpoint(connection, "PASSIVE").and_then(|_| checkpoint(connection, "NOOP"));
        if log.is_none_or(|log| log.moved_bytes == log.bytes) {
            return;
        }
    }
}

fn log_has_room(connection: &Connection) -> bool {
    let Some(log) = checkpoint(connection, "NOOP") else { return false };
    if log.bytes < MAX_LOG_BYTES {
        return true;
    }
    // Once nothing is left to copy and no reader uses the log, the next commit starts it again.
    checkpoint(connection, "RESTART").is_some()
}

struct Log {
    bytes: u64,
    moved_bytes: u64,
}

/// `None` if something was in the way.
fn checkpoint(connection: &Connection, mode: &str) -> Option<Log> {
    let mut statement = connection.prepare_cached(&format!("PRAGMA wal_checkpoint({mode})")).ok()?;
    let (blocked, pages, moved): (bool, i64, i64) = statement.query_row([], |row| row.try_into()).ok()?;
    let bytes = |pages: i64| pages.max(0) as u64 * PAGE_BYTES;
    (!blocked).then_some(Log { bytes: bytes(pages), moved_bytes: bytes(moved.min(pages)) })
}
