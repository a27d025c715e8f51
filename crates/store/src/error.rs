use std::io;
use std::path::PathBuf;

use rusqlite::{ErrorCode, ffi};

use crate::SetAside;

/// A result whose error is the store's, unless another is named.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the store could not be opened, read or written, or what was wrong with the question.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no home folder is known; set ORIEL_HOME")]
    NoHome,
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(
        "{} is from a newer Oriel (format {found}, this one reads up to {known}); update Oriel",
        path.display()
    )]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error("{} is not a database of Oriel's; move it away, or set ORIEL_HOME", .0.display())]
    Foreign(PathBuf),
    #[error("the store is locked by a process that has not committed for {0} s")]
    Stalled(u64),
    /// One value cannot be read. The rest of the store may be sound.
    #[error("the store is damaged: {0}")]
    Damaged(String),
    /// SQLite finds the file itself unsound.
    #[error("the store is damaged: {0}")]
    Corrupt(String),
    #[error("{0}")]
    SetAside(SetAside),
    #[error("the store was removed or set aside meanwhile")]
    Moved,
    #[error("the store cannot grow: its disk is full, or past a quota or a file size limit")]
    Full,
    #[error("SQLite: {0}")]
    Sqlite(rusqlite::Error),
    /// A filter, size or duration that does not parse.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }

    pub(crate) fn is_busy(&self) -> bool {
        use ErrorCode::{DatabaseBusy, FileLockingProtocolFailed};
        matches!(self, Self::Stalled(_))
            || matches!(self, Self::Sqlite(error)
            if matches!(error.sqlite_error_code(), Some(DatabaseBusy | FileLockingProtocolFailed)))
    }
}

// By hand, because `#[from]` would make error chains print the cause twice.
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error().map(|cause| (cause.code, cause.extended_code.get())) {
            Some((ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase, _)) => {
                Self::Corrupt(error.to_string())
            }
            Some((_, ffi::SQLITE_IOERR_SHORT_READ)) => Self::Corrupt("its log is cut short".into()),
            Some((ErrorCode::DiskFull, _) | (_, ffi::SQLITE_IOERR_SHMSIZE)) => Self::Full,
            _ => Self::Sqlite(error),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}
