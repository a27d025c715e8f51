//! Groups calls into runs: one client's work across its servers, split at idle gaps.

use oriel_wire::{Entry, Kind, Micros};
use rusqlite::{Connection, OptionalExtension, named_params};

use super::sessions::SessionRecord;
use crate::Result;

const IDLE_GAP: Micros = 5 * 60 * 1_000_000;

#[derive(Debug, Clone, Copy)]
pub(super) struct Run {
    id: i64,
    pub last_at: Micros,
}

pub(super) struct Assignment {
    /// The index of the first entry in each run.
    starts: Vec<(usize, i64)>,
    pub current: Option<Run>,
}

impl Assignment {
    pub fn of(&self, index: usize) -> Option<i64> {
        self.starts.iter().rfind(|(start, _)| *start <= index).map(|&(_, run)| run)
    }
}

pub(super) fn assign(
    connection: &Connection,
    session: i64,
    record: &SessionRecord,
    mut current: Option<Run>,
    entries: &[Entry],
    first_id: i64,
) -> Result<Assignment> {
    let mut starts = Vec::from_iter(current.map(|run| (0, run.id)));
    let mut enter = |current: &mut Option<Run>, index: usize, at: Micros| -> Result<()> {
        let id = find_or_start(connection, record, at)?;
        let mut first_entry = first_id + index as i64;
        if current.is_none() {
            // What came before the first call, such as a server's start-up log, belongs with it.
            connection
                .prepare_cached("UPDATE entries SET run = ? WHERE session = ?")?
                .execute((id, session))?;
            first_entry = 0;
        }
        starts.push((if current.is_none() { 0 } else { index }, id));
        connection.prepare_cached("INSERT OR IGNORE INTO run_sessions VALUES (?, ?, ?)")?.execute((
            id,
            session,
            first_entry,
        ))?;
        *current = Some(Run { id, last_at: at });
        Ok(())
    };

    let mut has_worked = false;
    for (index, call) in entries.iter().enumerate().filter(|(_, entry)| entry.kind == Kind::Call) {
        match &mut current {
            // Pings keep a connection alive, not a run.
            Some(_) if call.method.as_deref() == Some("ping") => continue,
            Some(run) if call.at.saturating_sub(run.last_at) <= IDLE_GAP => {
                run.last_at = run.last_at.max(call.at)
            }
            _ => {
                extend(connection, current)?;
                enter(&mut current, index, call.at)?;
            }
        }
        has_worked = true;
    }
    // A server that never got a call still shows in its client's run.
    if current.is_none() && record.ended_at.is_some() {
        enter(&mut current, 0, record.started_at)?;
    }
    extend(connection, current.filter(|_| has_worked))?;
    Ok(Assignment { starts, current })
}

/// Takes a run along with a clock that was set back, so that its client's other sessions still find it.
pub(super) fn pull_back(connection: &Connection, run: Option<Run>) -> Result<()> {
    if let Some(run) = run {
        let sql = "UPDATE runs SET last_at = ?1, started_at = min(started_at, ?1) WHERE id = ?2";
        connection.execute(sql, (run.last_at, run.id))?;
    }
    Ok(())
}

fn extend(connection: &Connection, run: Option<Run>) -> Result<()> {
    if let Some(run) = run {
        connection
            .prepare_cached("UPDATE runs SET last_at = max(last_at, ?) WHERE id = ?")?
            .execute((run.last_at, run.id))?;
    }
    Ok(())
}

/// Two sessions have one client if its name and its process agree, as far as each is known.
fn find_or_start(connection: &Connection, record: &SessionRecord, at: Micros) -> Result<i64> {
    let client = record.client.as_ref().map(|client| &client.name);
    let values = named_params! {
        ":client": client, ":pid": record.about.client_pid, ":imported": record.imported, ":at": at,
    };
    let found = connection
        .prepare_cached(&format!(
            "UPDATE runs SET client = coalesce(client, :client), client_pid = coalesce(client_pid, :pid),
                started_at = min(started_at, :at)
             WHERE id = (SELECT max(id) FROM runs INDEXED BY runs_by_time
                WHERE last_at >= :at - {IDLE_GAP} AND started_at <= :at + {IDLE_GAP} AND imported = :imported
                AND coalesce(client = :client AND client_pid = :pid, client = :client, client_pid = :pid))
             RETURNING id"
        ))?
        .query_row(values, |row| row.get(0))
        .optional()?;
    match found {
        Some(id) => Ok(id),
        None => Ok(connection
            .prepare_cached("INSERT INTO runs VALUES (NULL, :client, :pid, :imported, :at, :at)")?
            .insert(values)?),
    }
}
