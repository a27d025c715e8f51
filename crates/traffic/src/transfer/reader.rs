//! Reads an export line by line, and refuses one whose lines are out of place.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};

use oriel_store::FrameRow;
use oriel_wire::MAX_FRAME_BYTES;
use serde::Deserialize;

use super::{FORMAT, Header, Session, TransferError, VERSION};

/// The longest frame, with every byte escaped.
const MAX_LINE_BYTES: u64 = 7 * MAX_FRAME_BYTES as u64;

/// Streams one export, or several in a row, holding a line at a time.
pub struct Reader<'a> {
    input: Box<dyn BufRead + 'a>,
    bytes: Vec<u8>,
    line: u64,
    position: u64,
    has_begun: bool,
    /// Between a header and its end.
    is_inside: bool,
    /// The current session's id, and the number of its last frame.
    current: Option<(i64, u64)>,
    ids: BTreeSet<i64>,
}

/// What a line of an export holds. Headers are checked, and not handed on.
#[allow(clippy::large_enum_variant, reason = "nearly every item is a frame, and one is held at a time")]
pub enum Item {
    /// Ends the session before it. Its id is its own, unless an earlier session of the file has that.
    Session(Box<Session>),
    /// `gap` counts the frame numbers that were left out before this one.
    Frame { row: FrameRow, gap: u64 },
    /// Ends an export. Another may follow.
    End,
}

#[derive(Deserialize)]
struct Typed {
    r#type: Option<String>,
}

impl<'a> Reader<'a> {
    /// Reads nothing until the first item is asked for.
    pub fn new(input: impl Read + 'a) -> Self {
        Self {
            input: Box::new(BufReader::with_capacity(256 << 10, oriel_os::text::decoded(input))),
            bytes: Vec::new(),
            line: 0,
            position: 0,
            has_begun: false,
            is_inside: false,
            current: None,
            ids: BTreeSet::new(),
        }
    }

    /// The line of the last item.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// How many bytes have been read.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// `None` at the end of the input. Fails if that is empty, cut short or no export, or has a bad line.
    pub fn next_item(&mut self) -> Result<Option<Item>, TransferError> {
        loop {
            self.bytes.clear();
            if self.input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.bytes)? == 0 {
                break;
            }
            self.line += 1;
            self.position += self.bytes.len() as u64;
            let text = content(&self.bytes);
            if text.is_empty() {
                continue;
            }
            if !std::mem::replace(&mut self.has_begun, true)
                && type_of(text).ok().as_deref() != Some("header")
            {
                return Err(TransferError::BadFile(
                    "this is not what `oriel export` writes: JSON Lines, starting with a header line \
                     (a HAR cannot be imported)"
                        .into(),
                ));
            }
            if let Some(item) =
                self.take_line().map_err(|why| TransferError::BadLine { line: self.line, why })?
            {
                return Ok(Some(item));
            }
        }
        match (self.has_begun, self.is_inside) {
            (false, _) => Err(TransferError::BadFile("it is empty".into())),
            (_, true) => Err(TransferError::BadFile(format!(
                "it is cut short: no end line follows line {}",
                self.line
            ))),
            _ => Ok(None),
        }
    }

    fn take_line(&mut self) -> Result<Option<Item>, String> {
        let text = content(&self.bytes);
        // Nearly every line starts so, and need not be parsed twice.
        let is_frame = text.starts_with(br#"{"type":"frame","#);
        let other_type = (!is_frame).then(|| type_of(text)).transpose()?;
        match (other_type.as_deref().unwrap_or("frame"), self.is_inside) {
            ("frame", true) => {
                let row: FrameRow = parse(text)?;
                let Some((_, last)) = self.current.as_mut().filter(|(id, _)| *id == row.session) else {
                    return Err(format!("this frame does not follow its session, {}", row.session));
                };
                let Some(gap) = row.number.checked_sub(last.saturating_add(1)) else {
                    return Err(format!("frame {} is repeated or out of order", row.number));
                };
                *last = row.number;
                Ok(Some(Item::Frame { row, gap }))
            }
            ("session", true) => {
                let mut session: Box<Session> = parse(text)?;
                self.current = Some((session.id, 0));
                // Exports of different stores are joined, and each counts from 1.
                if let Some(highest) = self.ids.last().filter(|_| self.ids.contains(&session.id)) {
                    session.id = highest.saturating_add(1);
                }
                self.ids.insert(session.id);
                Ok(Some(Item::Session(session)))
            }
            ("header", false) => {
                let Header { format, version, .. } = parse(text)?;
                self.is_inside = true;
                if format != FORMAT {
                    return Err(format!("the format is {format:?}, not {FORMAT:?}"));
                }
                if version > VERSION {
                    return Err(format!(
                        "it is from a newer Oriel (version {version}, this one reads up to {VERSION}); update Oriel"
                    ));
                }
                Ok(None)
            }
            ("end", true) => {
                (self.is_inside, self.current) = (false, None);
                Ok(Some(Item::End))
            }
            (other, _) => Err(format!("a line of type {other:?} does not belong here")),
        }
    }
}

/// Of files that were joined, each brings its BOM.
fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

fn type_of(line: &[u8]) -> Result<String, String> {
    parse::<Typed>(line)?.r#type.ok_or_else(|| "it has no type".into())
}

fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, String> {
    serde_json::from_slice(line).map_err(|error| error.to_string().replace(" line 1 ", " "))
}
