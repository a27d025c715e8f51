//! Opens the store's file, and sets it aside when it is damaged.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::{Error, Home, Result, SetAside, schema};

/// How long a store may stay locked, with no commit, before it counts as unwritable.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// A connection that knows which file it has open, since another may take that file's name.
#[derive(Debug)]
pub(crate) struct Database {
    sql: Connection,
    home: Home,
    file: FileId,
    /// The damaged store that opening this one moved out of the way.
    pub replaced: Option<SetAside>,
}

/// Tells a store from the one that takes its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct FileId(u64);

impl Database {
    /// Makes the store if it is missing or damaged. It waits for a locked one for `patience`.
    pub fn open(home: &Home, patience: Duration) -> Result<Self> {
        home.folder("")?;
        // A busy timeout would not cover the switch to WAL, so all of it is retried.
        let database = match retry(patience, || Self::try_open(home)) {
            Err(Error::SetAside(damaged)) => {
                Self { replaced: Some(damaged), ..retry(patience, || Self::try_open(home))? }
            }
            opened => opened?,
        };
        database.busy_timeout(PATIENCE)?;
        Ok(database)
    }

    fn try_open(home: &Home) -> Result<Self> {
        let path = home.store_file();
        if !path.exists() {
            create(home)?;
        }
        let gate = gate(home, File::try_lock_shared)?;
        let file = file_id(&path).ok_or_else(stalled)?;
        let database = Self { sql: Connection::open(&path)?, home: home.clone(), file, replaced: None };
        database.set_prepared_statement_cache_capacity(64);
        // Otherwise a statement with `LIMIT ?` is compiled anew each time that it is bound.
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        database.busy_timeout(Duration::ZERO)?;
        let prepared = schema::prepare(&database, &path);
        drop(gate);
        if let Err(error) = prepared {
            // Closing would otherwise move the log into a file that must stay untouched.
            let has_log = side_file(&path, "wal").metadata().is_ok_and(|log| log.len() > 0);
            database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
            return Err(database.diagnose(error));
        }
        Ok(database)
    }

    pub fn file(&self) -> FileId {
        self.file
    }

    /// Whether its file has been set aside or removed.
    pub fn has_moved(&self) -> bool {
        file_id(&self.home.store_file()) != Some(self.file)
    }

    /// Whether a new store has taken its file's place.
    pub fn is_replaced(&self) -> bool {
        file_id(&self.home.store_file()).is_some_and(|file| file != self.file)
    }

    /// If the error shows that the store is damaged, this sets the store aside, and says so instead.
    pub fn diagnose(&self, error: Error) -> Error {
        let Error::Corrupt(cause) = &error else { return error };
        if SetAside::holds(&self.home) {
            return error;
        }
        let set_aside = retry(PATIENCE, || {
            let _alone = gate(&self.home, File::try_lock)?;
            match self.has_moved() {
                true => Ok(SetAside::all(&self.home).pop()),
                false => SetAside::store_of(&self.home, cause).map(Some),
            }
        });
        set_aside.ok().flatten().map_or(error, Error::SetAside)
    }
}

impl Deref for Database {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.sql
    }
}

/// The write-ahead log (`wal`) or its index (`shm`).
pub(crate) fn side_file(store: &Path, kind: &str) -> PathBuf {
    store.with_extension(format!("db-{kind}"))
}

fn file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|about| FileId(oriel_os::inode(&about)))
}

/// SQLite would make the file readable by all. Its side files take this one's mode.
fn create(home: &Home) -> Result<()> {
    let (path, _alone) = (home.store_file(), gate(home, File::try_lock)?);
    match Home::private_file().create_new(true).open(&path) {
        // Processes that have a removed store open still use its index.
        Ok(_) => drop(fs::remove_file(side_file(&path, "shm"))),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        Err(error) => return Err(Error::file(path)(error)),
    }
    Ok(())
}

/// SQLite opens the store and its side files one by one, by name. A lock on their folder keeps it from getting
/// some of the old store's and some of the new one's. Windows has no such lock, and moves no open file.
fn gate(home: &Home, lock: fn(&File) -> Result<(), TryLockError>) -> Result<io::Result<File>> {
    let folder = File::open(home.path());
    match folder.as_ref().map(lock) {
        Ok(Err(TryLockError::WouldBlock)) => Err(stalled()),
        _ => Ok(folder),
    }
}

fn retry<T>(patience: Duration, attempt: impl Fn() -> Result<T>) -> Result<T> {
    let began = Instant::now();
    loop {
        match attempt() {
            Err(error) if error.is_busy() && began.elapsed() < patience => {
                std::thread::sleep(Duration::from_millis(2));
            }
            Err(error) if error.is_busy() => return Err(stalled()),
            outcome => return outcome,
        }
    }
}

pub(crate) fn stalled() -> Error {
    Error::Stalled(PATIENCE.as_secs())
}
