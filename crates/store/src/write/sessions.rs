//! Writes the `sessions` table.

use std::fs;
use std::path::Path;

use oriel_wire::{Micros, Peer};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::{Writer, runs};
use crate::{About, Ending, Result, presence};

/// The columns that a session's recorder owns.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SessionRecord {
    pub id: Option<i64>,
    pub name: String,
    pub about: About,
    pub client: Option<Peer>,
    pub server: Option<Peer>,
    pub protocol: Option<String>,
    pub started_at: Micros,
    pub last_at: Micros,
    pub ended_at: Option<Micros>,
    pub ending: Option<Ending>,
    pub notes: Vec<String>,
    pub imported: bool,
    pub only_probes: bool,
    pub frames: u64,
    pub missed_frames: u64,
    pub calls: u64,
    pub bytes: u64,
}

impl SessionRecord {
    pub fn new(name: String, about: About, started_at: Micros) -> Self {
        Self { name, about, started_at, last_at: started_at, ..Self::default() }
    }

    pub fn save(&mut self, connection: &Connection, recorder: &str) -> Result<i64> {
        let mut statement = connection.prepare_cached(
            "INSERT INTO sessions (id, name, about, client, server, protocol, started_at, last_at, ended_at, ending,
                notes, recorder, imported, only_probes, frames, missed_frames, calls, bytes)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)
             ON CONFLICT (id) DO UPDATE SET name = ?2, about = ?3, client = ?4, server = ?5, protocol = ?6,
                last_at = ?8, ended_at = ?9, ending = ?10, notes = ?11, only_probes = ?14, frames = ?15,
                missed_frames = ?16, calls = ?17, bytes = ?18
             RETURNING id",
        )?;
        let values = params![
            self.id,
            self.name,
            serde_json::to_string(&self.about)?,
            self.client.as_ref().map(serde_json::to_string).transpose()?,
            self.server.as_ref().map(serde_json::to_string).transpose()?,
            self.protocol,
            self.started_at,
            self.last_at,
            self.ended_at,
            self.ending.as_ref().map(serde_json::to_string).transpose()?,
            serde_json::to_string(&self.notes)?,
            recorder,
            self.imported,
            self.only_probes,
            self.frames as i64,
            self.missed_frames as i64,
            self.calls as i64,
            self.bytes as i64,
        ];
        let id = statement.query_row(values, |row| row.get(0))?;
        Ok(*self.id.insert(id))
    }
}

impl Writer {
    pub(super) fn settle(&mut self) -> Result<()> {
        let home = self.home.clone();
        for path in presence::leftovers(&home) {
            self.undo_import(recorder_of(&path))?;
        }
        let transaction = self.begin()?;
        // Listed under the write lock, and emptied before it is given up, so no two processes add one.
        let leftovers = presence::leftovers(&home);
        for path in &leftovers {
            let recorder = recorder_of(path);
            let last_words = fs::read(path).unwrap_or_default();
            for mut record in serde_json::from_slice::<Vec<SessionRecord>>(&last_words).unwrap_or_default() {
                let is_new = record.id.is_none();
                // The session may have been pruned since, or be of a store that this one has replaced.
                let mut own =
                    transaction.prepare_cached("SELECT 1 FROM sessions WHERE id = ? AND recorder = ?")?;
                if !is_new && !own.exists((record.id, recorder))? {
                    continue;
                }
                let session = record.save(&transaction, recorder)?;
                if is_new {
                    record.ended_at.get_or_insert(record.last_at);
                    runs::assign(&transaction, session, &record, None, &[], 0)?;
                }
            }
            transaction.execute(
                "UPDATE sessions SET ended_at = last_at, ending = ? WHERE ended_at IS NULL AND recorder = ?",
                (serde_json::to_string(&Ending::recorder_killed())?, recorder),
            )?;
        }
        transaction.cache_flush()?;
        for path in &leftovers {
            let _ = fs::remove_file(path);
        }
        Ok(transaction.commit()?)
    }

    /// An import that has finished leaves no file in `live/`.
    fn undo_import(&mut self, recorder: &str) -> Result<()> {
        let sessions: Vec<i64> = self
            .connect()?
            .prepare("SELECT id FROM sessions WHERE imported AND recorder = ?")?
            .query_map([recorder], |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        self.delete(&sessions).map(drop)
    }
}

fn recorder_of(leftover: &Path) -> &str {
    leftover.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
