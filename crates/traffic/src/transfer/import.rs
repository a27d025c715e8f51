//! Reads an export back. Its frames are paired anew, as if they were crossing the wire.

use std::io::{BufRead, Read};

use oriel_store::{EndedBy, Ending, FrameRow, Recording, Writer};
use oriel_wire::{MAX_FRAME_BYTES, Micros};
use serde::Deserialize;

use super::{FORMAT, Header, Session, TransferError, VERSION};

/// The longest frame, with every byte escaped.
const MAX_LINE_BYTES: u64 = 7 * MAX_FRAME_BYTES as u64;
const COMMIT_BYTES: usize = 2 << 20;

/// Returns the new sessions' ids. After an error, nothing of the file stays in the store.
pub fn import(input: impl BufRead, writer: &mut Writer) -> Result<Vec<i64>, TransferError> {
    let mut importer = Importer { writer, current: None, imported: Vec::new(), is_inside: false };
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
    /// Between a header and its end.
    is_inside: bool,
}

struct Current {
    session: Session,
    recording: Recording,
    last_number: u64,
    last_at: Micros,
    missed: u64,
}

#[derive(Deserialize)]
struct Typed {
    r#type: Option<String>,
}

impl Importer<'_> {
    fn read(&mut self, mut input: impl BufRead) -> Result<(), TransferError> {
        let (mut bytes, mut line, mut has_begun) = (Vec::new(), 0, false);
        while input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 {
            line += 1;
            let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
            if !text.is_empty() {
                if !std::mem::replace(&mut has_begun, true) && type_of(text).ok().as_deref() != Some("header")
                {
                    return Err(TransferError::BadFile(
                        "this is not what `oriel export` writes: UTF-8 JSON Lines, starting with a header line \
                         (a HAR cannot be imported)"
                            .into(),
                    ));
                }
                self.take_line(text).map_err(|error| match error {
                    TransferError::BadFile(why) | TransferError::Store(oriel_store::Error::Invalid(why)) => {
                        TransferError::BadLine { line, why }
                    }
                    other => other,
                })?;
            }
            bytes.clear();
        }
        match (has_begun, self.is_inside) {
            (false, _) => Err(TransferError::BadFile("it is empty".into())),
            (_, true) => {
                Err(TransferError::BadFile(format!("it is cut short: no end line follows line {line}")))
            }
            _ => Ok(()),
        }
    }

    fn take_line(&mut self, text: &[u8]) -> Result<(), TransferError> {
        match (&*type_of(text)?, self.is_inside) {
            ("frame", true) => self.take_frame(&parse(text)?),
            ("session", true) => {
                self.end_session()?;
                self.begin_session(parse(text)?);
                Ok(())
            }
            ("header", false) => {
                let Header { format, version, .. } = parse(text)?;
                self.is_inside = true;
                if format != FORMAT {
                    return Err(TransferError::BadFile(format!("the format is {format:?}, not {FORMAT:?}")));
                }
                if version > VERSION {
                    return Err(TransferError::BadFile(format!(
                        "it is from a newer Oriel (version {version}, this one reads up to {VERSION}); update Oriel"
                    )));
                }
                Ok(())
            }
            ("end", true) => {
                self.is_inside = false;
                self.end_session()
            }
            (other, _) => {
                Err(TransferError::BadFile(format!("a line of type {other:?} does not belong here")))
            }
        }
    }

    fn begin_session(&mut self, session: Session) {
        let (name, started_at) = (session.server.clone(), session.started_at.0);
        let mut recording =
            Recording::new(Some(name.clone()), name, session.about.clone(), started_at).imported();
        session.notes.iter().for_each(|note| recording.note(note));
        if session.partial {
            recording.note("Only a part of this session was exported.");
        }
        self.current = Some(Current { session, recording, last_number: 0, last_at: started_at, missed: 0 });
    }

    fn take_frame(&mut self, row: &FrameRow) -> Result<(), TransferError> {
        let Some(current) = self.current.as_mut().filter(|current| current.session.id == row.session) else {
            return Err(TransferError::BadFile(format!(
                "this frame does not follow its session, {}",
                row.session
            )));
        };
        let Some(gap) = row.number.checked_sub(current.last_number.saturating_add(1)) else {
            return Err(TransferError::BadFile(format!("frame {} is repeated or out of order", row.number)));
        };
        if gap > 0 && !current.session.partial {
            // Frames of one block have consecutive numbers.
            self.writer.commit(&mut [&mut current.recording])?;
            current.recording.add_missed(gap);
            current.missed = current.missed.saturating_add(gap);
        }
        if !row.masked.is_empty() {
            current.recording.note("Secrets were masked when this session was exported.");
        }
        (current.last_number, current.last_at) = (row.number, row.at.0);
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

fn type_of(line: &[u8]) -> Result<String, TransferError> {
    parse::<Typed>(line)?.r#type.ok_or_else(|| TransferError::BadFile("it has no type".into()))
}

fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, TransferError> {
    serde_json::from_slice(line)
        .map_err(|error| TransferError::BadFile(error.to_string().replace(" line 1 ", " ")))
}
