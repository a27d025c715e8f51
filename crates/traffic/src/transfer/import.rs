//! Reads an export back. Its frames are paired anew, as if they were crossing the wire.

use std::io::BufRead;

use oriel_store::{EndedBy, Ending, FrameRow, Recording, Writer};
use oriel_wire::Micros;

use super::{Item, Reader, Session, TransferError};

const COMMIT_BYTES: usize = 2 << 20;

/// Returns the new sessions' ids. After an error, nothing of the file stays in the store.
pub fn import(input: impl BufRead, writer: &mut Writer) -> Result<Vec<i64>, TransferError> {
    let mut importer = Importer { writer, current: None, imported: Vec::new() };
    let outcome = importer.read(input);
    if outcome.is_err() {
        // A live session cannot be deleted.
        let _ = importer.end_session();
        importer.writer.delete(&importer.imported)?;
    }
    outcome.map(|()| importer.imported)
}

struct Importer<'a> {
    writer: &'a mut Writer,
    current: Option<Current>,
    imported: Vec<i64>,
}

struct Current {
    session: Session,
    recording: Recording,
    last_at: Micros,
    missed: u64,
}

impl Importer<'_> {
    fn read(&mut self, input: impl BufRead) -> Result<(), TransferError> {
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
        Ok(())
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
        let Some(current) = &mut self.current else { return Ok(()) };
        if gap > 0 && !current.session.partial {
            // Frames of one block have consecutive numbers.
            self.writer.commit(&mut [&mut current.recording])?;
            current.recording.add_missed(gap);
            current.missed = current.missed.saturating_add(gap);
        }
        if !row.masked.is_empty() {
            current.recording.note("Secrets were masked when this session was exported.");
        }
        current.last_at = row.at.0;
        row.with_frame(|frame| current.recording.push(frame))?;
        if current.recording.pending_bytes() >= COMMIT_BYTES {
            self.writer.commit(&mut [&mut current.recording])?;
        }
        Ok(())
    }

    fn end_session(&mut self) -> Result<(), TransferError> {
        let Some(Current { session, mut recording, last_at, missed, .. }) = self.current.take() else {
            return Ok(());
        };
        let ending =
            session.ending.unwrap_or_else(|| Ending::new(EndedBy::Recorder, "it was exported while live"));
        recording.end(session.ended_at.map_or(last_at, |at| at.0), ending);
        let mut outcome = self.writer.commit(&mut [&mut recording]);
        if outcome.is_ok() && session.missed_frames > missed {
            recording.add_missed(session.missed_frames - missed);
            outcome = self.writer.commit(&mut [&mut recording]);
        }
        self.imported.extend(recording.id());
        Ok(outcome?)
    }
}
