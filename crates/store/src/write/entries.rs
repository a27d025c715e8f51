//! Writes the `entries` table, and remembers which id each of a session's entries got.

use oriel_wire::{Entry, Micros, Side, State};
use rusqlite::{Connection, Statement};

use crate::Result;

/// One statement for many rows keeps SQLite's cursors open, which halves the cost of a row.
const ROWS_PER_INSERT: usize = 32;
const COLUMNS: [&str; 21] = [
    "id",
    "session",
    "kind",
    "tool",
    "method",
    "at",
    "frame",
    "part",
    "bytes",
    "run",
    "from_server",
    "parent",
    "exchange",
    "duration",
    "outcome",
    "marks",
    "deadline",
    "reply_frame",
    "reply_part",
    "reply_bytes",
    "http_status",
];
const MIN_SPANS_BEFORE_CLEANUP: usize = 1024;

/// Entries that were stored together, and so have consecutive ids.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub first_id: i64,
    first_ordinal: u64,
    count: u64,
}

impl Span {
    pub fn claim(connection: &Connection, entries: &[Entry]) -> Result<Self> {
        let first_id = connection
            .prepare_cached("UPDATE last_entry SET id = id + ?1 RETURNING id - ?1 + 1")?
            .query_row([entries.len() as i64], |row| row.get(0))?;
        Ok(Self {
            first_id,
            first_ordinal: entries.first().map_or(0, |it| it.ordinal),
            count: entries.len() as u64,
        })
    }

    pub fn id_of(&self, ordinal: u64) -> Option<i64> {
        let offset = ordinal.checked_sub(self.first_ordinal).filter(|&offset| offset < self.count)?;
        Some(self.first_id + offset as i64)
    }
}

#[derive(Debug, Default)]
pub(super) struct EntryIds {
    spans: Vec<Span>,
    cleanup_at: usize,
}

impl EntryIds {
    /// `None` for an entry that was missed.
    pub fn id_of(&self, ordinal: u64) -> Option<i64> {
        self.spans[self.index_of(ordinal)?].id_of(ordinal)
    }

    pub fn add<I: Iterator<Item = u64>>(&mut self, span: Span, still_needed: impl FnOnce() -> I) {
        if span.count > 0 {
            self.spans.push(span);
        }
        if self.spans.len() > self.cleanup_at.max(MIN_SPANS_BEFORE_CLEANUP) {
            let mut kept: Vec<usize> = still_needed().filter_map(|ordinal| self.index_of(ordinal)).collect();
            kept.sort_unstable();
            kept.dedup();
            self.spans = kept.into_iter().map(|index| self.spans[index]).collect();
            self.cleanup_at = 2 * self.spans.len();
        }
    }

    fn index_of(&self, ordinal: u64) -> Option<usize> {
        self.spans.partition_point(|span| span.first_ordinal <= ordinal).checked_sub(1)
    }
}

pub(super) fn insert(
    connection: &Connection,
    session: i64,
    entries: &[Entry],
    run_of: impl Fn(usize) -> Option<i64>,
    id_of: impl Fn(u64) -> Option<i64>,
) -> Result<()> {
    let (in_bulk, singly) = entries.split_at(entries.len() / ROWS_PER_INSERT * ROWS_PER_INSERT);
    let mut index = 0;
    for (entries, rows) in [(in_bulk, ROWS_PER_INSERT), (singly, 1)] {
        if entries.is_empty() {
            continue;
        }
        let row = format!("({})", ["?"; COLUMNS.len()].join(","));
        // `OR FAIL` needs no statement journal; a failure rolls the whole transaction back anyway.
        let sql = format!(
            "INSERT OR FAIL INTO entries ({}) VALUES {}",
            COLUMNS.join(","),
            vec![row; rows].join(",")
        );
        let mut statement = connection.prepare_cached(&sql)?;
        for group in entries.chunks(rows) {
            let mut values = Values { statement: &mut statement, next: 1 };
            for entry in group {
                values.bind(id_of(entry.ordinal))?;
                values.bind(session)?;
                values.bind(entry.kind as u8)?;
                values.bind(entry.tool.as_deref())?;
                values.bind(entry.method.as_deref())?;
                values.bind(entry.at)?;
                values.bind(entry.opening.frame as i64)?;
                values.bind(entry.opening.part)?;
                values.bind(entry.opening.bytes as i64)?;
                values.bind(run_of(index))?;
                values.bind(entry.sender == Side::Server)?;
                values.bind(entry.parent.and_then(&id_of))?;
                values.bind(entry.exchange.and_then(&id_of))?;
                values.bind(entry.state.ended_at.map(|end| end.saturating_sub(entry.at).max(0)))?;
                values.bind_state(&entry.state)?;
                index += 1;
            }
            statement.raw_execute()?;
        }
    }
    Ok(())
}

pub(super) fn update(
    connection: &Connection,
    states: &[(u64, State)],
    id_of: impl Fn(u64) -> Option<i64>,
) -> Result<()> {
    let mut statement = connection.prepare_cached(
        "UPDATE OR FAIL entries SET duration = max(? - at, 0), outcome = ?, marks = ?, deadline = ?,
            reply_frame = ?, reply_part = ?, reply_bytes = ?, http_status = ? WHERE id = ?",
    )?;
    for (ordinal, state) in states {
        let mut values = Values { statement: &mut statement, next: 1 };
        values.bind(state.ended_at)?;
        values.bind_state(state)?;
        values.bind(id_of(*ordinal))?;
        statement.raw_execute()?;
    }
    Ok(())
}

pub(super) fn shift_open(connection: &Connection, session: i64, by: Micros) -> Result<()> {
    let sql = "UPDATE entries SET at = at + ?2, deadline = deadline + ?2 WHERE session = ?1 AND outcome = 0";
    Ok(connection.execute(sql, (session, by)).map(drop)?)
}

struct Values<'a, 'c> {
    statement: &'a mut Statement<'c>,
    next: usize,
}

impl Values<'_, '_> {
    fn bind(&mut self, value: impl rusqlite::ToSql) -> rusqlite::Result<()> {
        self.next += 1;
        self.statement.raw_bind_parameter(self.next - 1, value)
    }

    fn bind_state(&mut self, state: &State) -> rusqlite::Result<()> {
        self.bind(if state.marks.contains(oriel_wire::Marks::TIMED_OUT) {
            crate::rows::GIVEN_UP
        } else {
            state.outcome as u8
        })?;
        self.bind(state.marks.bits())?;
        self.bind(state.deadline)?;
        self.bind(state.reply.map(|reply| reply.frame as i64))?;
        self.bind(state.reply.map(|reply| reply.part))?;
        self.bind(state.reply.map(|reply| reply.bytes as i64))?;
        self.bind(state.http_status)
    }
}
