//! Tells a live recorder from a killed one.
//!
//! A recorder keeps a file in `live/` locked, and the kernel lets go however the process ends. Unlike a
//! process id, that holds across reboots and containers.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Home, Result, units};

const FOLDER: &str = "live";
/// Claimed at the start, so that last words fit on a disk that has filled up since.
const RESERVED_BYTES: usize = 16 << 10;

#[derive(Debug)]
pub(crate) struct Presence {
    pub name: String,
    path: PathBuf,
    file: File,
    /// The length of what it has left, if anything.
    last_words: usize,
}

impl Presence {
    pub fn announce(home: &Home) -> Result<Self> {
        let name = format!("{}-{}", units::now(), std::process::id());
        let path = home.folder(FOLDER)?.join(&name);
        let mut file = Home::private_file().create_new(true).open(&path).map_err(Error::file(&path))?;
        oriel_os::hold(&file).map_err(Error::file(&path))?;
        // Without the reserve, recording can still work.
        let _ = file.write_all(&[b' '; RESERVED_BYTES]);
        Ok(Self { name, path, file, last_words: 0 })
    }

    /// Leaves what the store would not take, for the next process that can write it.
    pub fn leave(&mut self, last_words: &[u8]) {
        self.take_back();
        self.last_words = self.overwrite(last_words).map_or(0, |()| last_words.len());
    }

    pub fn take_back(&mut self) {
        let blanks = vec![b' '; std::mem::take(&mut self.last_words)];
        let _ = self.overwrite(&blanks);
    }

    fn overwrite(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(bytes)
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        if self.last_words == 0 {
            let _ = fs::remove_file(&self.path);
        }
    }
}

pub(crate) fn is_alive(home: &Home, name: &str) -> bool {
    is_locked(&home.path().join(FOLDER).join(name))
}

/// The files of recorders that are gone.
pub(crate) fn leftovers(home: &Home) -> Vec<PathBuf> {
    let files = fs::read_dir(home.path().join(FOLDER)).into_iter().flatten().flatten();
    // An empty file may be a moment away from its lock.
    let written = files.filter(|file| file.metadata().is_ok_and(|about| about.len() > 0));
    written.map(|file| file.path()).filter(|path| !is_locked(path)).collect()
}

/// Whether a living process holds this file's lock.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
