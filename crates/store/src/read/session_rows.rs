//! A session as answers show it, with its last stderr.

use oriel_wire::Micros;
use rusqlite::Row;
use rusqlite::types::FromSql;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::View;
use super::frames::Wanted;
use super::selection::IS_PROBE;
use crate::units::Time;
use crate::{Ending, Error, Result, SessionRow, SessionStatus, StderrLine};

const LAST_STDERR_LINES: u32 = 30;
const STDERR_LINE_BYTES: usize = 4096;

/// rusqlite finds a name by asking SQLite for that of each column, which takes longer than the query.
struct NamedRow<'r> {
    row: &'r Row<'r>,
    columns: &'r FxHashMap<String, usize>,
}

impl NamedRow<'_> {
    fn get<T: FromSql>(&self, name: &str) -> rusqlite::Result<T> {
        self.row.get(*self.columns.get(name).ok_or_else(|| rusqlite::Error::InvalidColumnName(name.into()))?)
    }
}

impl View<'_> {
    pub(super) fn session(&self, id: i64) -> Result<SessionRow> {
        self.sessions(&[id])?.pop().ok_or_else(|| Error::NotFound(format!("there is no session {id}")))
    }

    pub(super) fn server_name(&self, session: i64) -> Result<String> {
        let name: Option<(String,)> = self.all("SELECT name FROM sessions WHERE id = ?", [session])?.pop();
        Ok(name.map(|(name,)| self.mask(&name)).unwrap_or_default())
    }

    /// The stderr entries with these frame numbers, oldest first.
    pub(super) fn stderr_lines(&self, session: i64, frames: Vec<i64>) -> Result<Vec<StderrLine>> {
        let wanted = frames.into_iter().map(|frame| Wanted { session, frame: frame as u64, tag: () });
        let mut lines = Vec::new();
        self.visit_frames(wanted.collect(), |(), frame| {
            let mut text = self.masked_text(frame, 0);
            if text.len() > STDERR_LINE_BYTES {
                text.truncate(text.floor_char_boundary(STDERR_LINE_BYTES));
                text.push('…');
            }
            lines.push(StderrLine { at: Time(frame.at), text });
        })?;
        Ok(lines)
    }

    pub(super) fn sessions(&self, ids: &[i64]) -> Result<Vec<SessionRow>> {
        let troubled = "FROM entries e INDEXED BY troubled_calls WHERE e.session = s.id AND e.outcome % 2 = 0 AND e.kind = 0";
        let mut statement = self.sql.prepare_cached(&format!(
            "SELECT s.*, {0} AS live, {IS_PROBE} AS probe, (SELECT count(*) {troubled} AND {1}) AS failures,
                (SELECT count(*) {troubled} AND e.outcome = 0 AND {1}) AS unanswered,
                (SELECT json_group_array(run) FROM run_sessions WHERE session = s.id) AS runs
             FROM sessions s WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id DESC",
            self.is_live_sql(),
            self.failed_sql(),
        ))?;
        let columns = statement.column_names().map(String::from).zip(0..).collect();
        let read = |row: &Row<'_>| self.session_row(&NamedRow { row, columns: &columns });
        statement.query_and_then([serde_json::to_string(ids)?], read)?.collect()
    }

    fn session_row(&self, row: &NamedRow<'_>) -> Result<SessionRow> {
        let count = |name| row.get::<i64>(name).map(|count| count.max(0) as u64);
        let (id, live, last_at): (i64, bool, Micros) =
            (row.get("id")?, row.get("live")?, row.get("last_at")?);
        let ending =
            self.json::<Option<Ending>>(row, "ending")?.or_else(|| (!live).then(Ending::recorder_killed));
        let crashed = ending.as_ref().is_some_and(|ending| ending.crashed);
        let abandoned = if live { 0 } else { count("unanswered")? };
        let last_stderr = if crashed || abandoned > 0 { self.last_stderr(id)? } else { Vec::new() };
        let (missed_frames, pruned_frames) = (count("missed_frames")?, count("pruned_frames")?);
        Ok(SessionRow {
            id,
            server: self.mask(&row.get::<String>("name")?),
            server_info: self.json(row, "server")?,
            client: self.json(row, "client")?,
            protocol: row.get::<Option<String>>("protocol")?.map(|protocol| self.mask(&protocol)),
            status: if live { SessionStatus::Live } else { SessionStatus::Ended },
            started_at: Time(row.get("started_at")?),
            last_at: Time(last_at),
            ended_at: (!live).then_some(Time(row.get::<Option<Micros>>("ended_at")?.unwrap_or(last_at))),
            ended_by: ending.as_ref().map(|ending| ending.ended_by),
            exit_code: ending.as_ref().and_then(|ending| ending.exit_code),
            signal: ending.as_ref().and_then(|ending| ending.signal.clone()),
            ending: ending.map(|ending| ending.reason),
            crashed,
            last_stderr: last_stderr.into_iter().map(|line| line.text).collect(),
            calls: count("calls")?.saturating_sub(count("pruned_calls")?),
            failures: count("failures")?,
            abandoned,
            frames: count("frames")?.saturating_sub(missed_frames + pruned_frames),
            missed_frames,
            pruned_frames,
            bytes: count("bytes")?.saturating_sub(count("pruned_bytes")?),
            runs: self.json(row, "runs")?,
            pinned: row.get("pinned")?,
            imported: row.get("imported")?,
            probe: row.get("probe")?,
            notes: self.json(row, "notes")?,
            about: self.json(row, "about")?,
        })
    }

    pub(super) fn last_stderr(&self, session: i64) -> Result<Vec<StderrLine>> {
        let sql = "SELECT frame FROM entries INDEXED BY stderr_lines WHERE session = ? AND kind = 2 ORDER BY id DESC LIMIT ?";
        self.stderr_lines(session, self.ids(sql, (session, LAST_STDERR_LINES))?)
    }

    /// Masks string by string: in a list of names, `["API_KEY", "HOME"]` is no name with its value.
    fn json<T: DeserializeOwned>(&self, row: &NamedRow<'_>, column: &str) -> Result<T> {
        let mut value =
            serde_json::from_str(row.get::<Option<String>>(column)?.as_deref().unwrap_or("null"))?;
        self.mask_strings(&mut value);
        Ok(serde_json::from_value(value)?)
    }

    fn mask_strings(&self, value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => *text = self.mask(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| self.mask_strings(item)),
            serde_json::Value::Object(members) => {
                members.values_mut().for_each(|item| self.mask_strings(item))
            }
            _ => {}
        }
    }
}

impl SessionRow {
    /// The line of `last_stderr` most likely to say why the server failed. `None` if there are no lines.
    pub fn telling_stderr(&self) -> Option<&str> {
        telling_line(&self.last_stderr)
    }
}

/// The line of stderr most likely to say why. A runtime's last line is often only a stack frame.
pub fn telling_line(stderr: &[String]) -> Option<&str> {
    let is_reason = |line: &&String| {
        let lower = line.to_lowercase();
        !line.starts_with([' ', '\t'])
            && ["error", "exception", "fatal", "panic"].iter().any(|word| lower.contains(word))
    };
    stderr.iter().rfind(is_reason).or(stderr.last()).map(String::as_str)
}
