//! Reads an export back. Its frames are paired anew, as if they were crossing the wire.

use std::io::Read;

use oriel_store::{EndedBy, Ending, FrameRow, Recording, Writer};
use oriel_wire::Micros;

use super::{Item, Reader, Session, TransferError};

const COMMIT_BYTES: usize = 2 << 20;
const COMMIT_SESSIONS: usize = 256;

/// Returns the new sessions' ids. After an error, nothing of the file stays in the store.
pub fn import(input: impl Read, writer: &mut Writer) -> Result<Vec<i64>, TransferError> {
    let mut importer = Importer { writer, current: None, ended: Vec::new(), imported: Vec::new() };
    let outcome = importer.read(input);
    if outcome.is_err() {
        // A live session cannot be deleted.
        let _ = (importer.end_session(), importer.commit());
        importer.writer.delete(&importer.imported)?;
    }
    outcome.map(|()| importer.imported)
}

struct Importer<'a> {
    writer: &'a mut Writer,
    current: Option<Current>,
    /// Sessions that await a commit, since one for each would take longer than reading it.
    ended: Vec<Recording>,
    imported: Vec<i64>,
}

struct Current {
    session: Session,
    recording: Recording,
    last_at: Micros,
    missed: u64,
}

impl Importer<'_> {
    fn read(&mut self, input: impl Read) -> Result<(), TransferError> {
        let mut reader = Reader::new(input);
        while let Some(item) = reader.next_item()? {
            match item {
                Item::Frame { row, gap } => {
                    self.take_frame(&row, gap).map_err(|it| TransferError::at_line(reader.line(), it))?
                }
                Item::Session(session) => {
                    self.end_session()?;
                    self.begin_session(*session);
                }
                Item::End => self.end_session()?,
            }
        }
        Ok(self.commit()?)
    }

    fn begin_session(&mut self, session: Session) {
        let (name, started_at) = (session.server.clone(), session.started_at.0);
        let mut recording =
            Recording::new(Some(name.clone()), name, session.about.clone(), started_at).imported();
        session.notes.iter().for_each(|note| recording.note(note));
        if session.partial {
            recording.note("Only a part of this session was exported.");
        }
        self.current = Some(Current { session, recording, last_at: started_at, missed: 0 });
    }

    fn take_frame(&mut self, row: &FrameRow, gap: u64) -> oriel_store::Result<()> {
        if self.current.as_ref().is_some_and(|it| !it.session.partial) {
            self.add_missed(gap)?;
        }
        let Some(current) = &mut self.current else { return Ok(()) };
        if !row.masked.is_empty() {
            current.recording.note("Secrets were masked when this session was exported.");
        }
        current.last_at = row.at.0;
        current.recording.watch_for(row.secret_values());
        row.with_frame(|frame| current.recording.push(frame))?;
        if current.recording.pending_bytes() >= COMMIT_BYTES {
            self.commit()?;
        }
        Ok(())
    }

    fn add_missed(&mut self, frames: u64) -> oriel_store::Result<()> {
        if frames > 0 {
            // Frames of one block have consecutive numbers.
            self.commit()?;
            if let Some(current) = &mut self.current {
                current.recording.add_missed(frames);
                current.missed = current.missed.saturating_add(frames);
            }
        }
        Ok(())
    }

    fn end_session(&mut self) -> oriel_store::Result<()> {
        let at_end = self.current.as_ref().map_or(0, |it| it.session.missed_frames.saturating_sub(it.missed));
        let outcome = self.add_missed(at_end);
        let Some(Current { session, mut recording, last_at, .. }) = self.current.take() else {
            return outcome;
        };
        let ending =
            session.ending.unwrap_or_else(|| Ending::new(EndedBy::Recorder, "it was exported while live"));
        recording.end(session.ended_at.map_or(last_at, |at| at.0), ending);
        self.ended.push(recording);
        outcome?;
        let bytes: usize = self.ended.iter().map(Recording::pending_bytes).sum();
        if bytes >= COMMIT_BYTES || self.ended.len() >= COMMIT_SESSIONS { self.commit() } else { Ok(()) }
    }

    fn commit(&mut self) -> oriel_store::Result<()> {
        let current = self.current.as_mut().map(|it| &mut it.recording);
        let outcome = self.writer.commit(&mut Vec::from_iter(self.ended.iter_mut().chain(current)));
        self.imported.extend(self.ended.drain(..).filter_map(|it| it.id()));
        outcome
    }
}
