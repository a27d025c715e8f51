//! Moves recordings out of the store and back in. docs/formats.md describes the files.

mod export;
mod har;
mod import;
mod reader;

use std::io;

use oriel_store::units::Time;
use oriel_store::{About, Ending};
use serde::{Deserialize, Serialize};

pub use self::export::{export_jsonl, session_line};
pub use self::har::{export_har, har_entries};
pub use self::import::import;
pub use self::reader::{Item, Reader};

const FORMAT: &str = "oriel-recording";
const VERSION: u32 = 1;

/// Why an export or an import failed.
#[derive(Debug, thiserror::Error)]
pub enum TransferError {
    #[error(transparent)]
    Store(#[from] oriel_store::Error),
    #[error("could not read or write it")]
    Io(#[from] io::Error),
    #[error("line {line}: {why}")]
    BadLine { line: u64, why: String },
    #[error("{0}")]
    BadFile(String),
}

impl TransferError {
    /// Blames a frame that cannot be used on its line.
    pub fn at_line(line: u64, error: oriel_store::Error) -> Self {
        match error {
            oriel_store::Error::Invalid(why) => Self::BadLine { line, why },
            other => other.into(),
        }
    }
}

/// What an export wrote.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exported {
    pub sessions: u64,
    /// Frames; in a HAR, calls.
    pub items: u64,
    pub masked_values: u64,
}

/// Any line of an export: its `type`, and that type's fields.
#[derive(Serialize)]
struct Line<T> {
    r#type: &'static str,
    #[serde(flatten)]
    fields: T,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    #[serde(default)]
    masked: bool,
}

/// An export's `session` line. `id` is the one that it had in the store that it came from.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub id: i64,
    pub server: String,
    pub started_at: Time,
    /// Both are null for a session that was still live.
    pub ended_at: Option<Time>,
    pub ending: Option<Ending>,
    #[serde(default)]
    pub notes: Vec<String>,
    #[serde(default)]
    pub missed_frames: u64,
    /// A filter or pruning left frames out, so a gap in their numbers is no loss.
    #[serde(default)]
    pub partial: bool,
    pub about: About,
}

fn write_json(out: &mut impl io::Write, value: &impl Serialize) -> io::Result<()> {
    Ok(serde_json::to_writer(out, value)?)
}
