//! Damaged stores. Each is moved to a folder of its own in `damaged/`, which Oriel never deletes.

use std::fmt;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::database::side_file;
use crate::units::{self, Time};
use crate::{Error, Home, Result};

const FOLDER: &str = "damaged";
const CAUSE_FILE: &str = "damage.txt";
const NEWS_FOR: Duration = Duration::from_hours(24);

/// A store that was found damaged. It displays as what a person should know of it.
#[derive(Debug, Clone)]
pub struct SetAside {
    folder: PathBuf,
    cause: String,
}

impl SetAside {
    /// Oldest first.
    pub fn all(home: &Home) -> Vec<Self> {
        let folders = fs::read_dir(home.path().join(FOLDER)).into_iter().flatten().flatten();
        let read = |folder: PathBuf| {
            Some(Self { cause: fs::read_to_string(folder.join(CAUSE_FILE)).ok()?.trim_end().into(), folder })
        };
        let mut all: Vec<Self> = folders.filter_map(|folder| read(folder.path())).collect();
        all.sort_by(|a, b| a.folder.cmp(&b.folder));
        all
    }

    /// The newest, if it is from the last day, when its recordings may still be looked for.
    pub fn recent(home: &Home) -> Option<Self> {
        Self::all(home).pop().filter(|newest| {
            let written = newest.folder.join(CAUSE_FILE).metadata().and_then(|cause| cause.modified());
            written.is_ok_and(|written| written.elapsed().unwrap_or_default() < NEWS_FOR)
        })
    }

    /// Whether this is such a folder, opened to read what is left in it.
    pub(crate) fn holds(home: &Home) -> bool {
        home.path().join(CAUSE_FILE).exists()
    }

    pub(crate) fn store_of(home: &Home, cause: &str) -> Result<Self> {
        let name = Time(units::now()).to_string().replace(':', "-");
        let aside = Home::at(home.folder(&format!("{FOLDER}/{name}"))?);
        let (from, to) = (home.store_file(), aside.store_file());
        // The store goes last: while it has its name, nobody starts a new one on its side files.
        let moved = ["wal", "shm"]
            .map(|kind| (side_file(&from, kind), side_file(&to, kind)))
            .into_iter()
            .filter(|(from, _)| from.exists())
            .chain([(from.clone(), to)])
            .try_for_each(|(from, to)| fs::rename(from, to));
        if let Err(error) = moved {
            let _ = fs::remove_dir(aside.path());
            return Err(Error::file(from)(error));
        }
        // On a full disk the file stays empty, and is a mark all the same.
        let note = Home::private_file().create_new(true).open(aside.path().join(CAUSE_FILE));
        let _ = note.and_then(|mut note| writeln!(note, "{cause}"));
        Ok(Self { folder: aside.path().into(), cause: cause.into() })
    }

    /// It works as an `ORIEL_HOME`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

impl fmt::Display for SetAside {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "the store was damaged ({}), and recording goes on in a new one. The old one is in {}; to read what \
             is left of it, set ORIEL_HOME to that folder",
            self.cause,
            self.folder.display()
        )
    }
}
