//! How one Oriel process finds another's server: a note in `ORIEL_HOME/servers`, locked while it runs.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use oriel_store::units::{self, Time};
use oriel_store::{Home, is_locked};
use serde::{Deserialize, Serialize};

const FOLDER: &str = "servers";

/// What a server's note says of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunningServer {
    pub pid: u32,
    pub port: u16,
    /// The panel's, ending in a slash.
    pub url: String,
    pub root: PathBuf,
    pub started_at: Time,
    /// Set when a Vite plugin or an Express mount runs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mount: Option<Mounted>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Mounted {
    /// The port of the server whose panel it shows in place of its own.
    pub joined: Option<u16>,
    /// The app's, whose pages frame the panel.
    pub origins: Vec<String>,
}

impl RunningServer {
    /// The port of the server whose panel it shows. `None` if it has joined none.
    pub fn joined(&self) -> Option<u16> {
        self.mount.as_ref()?.joined
    }

    /// The server that it has joined while that runs, and otherwise itself.
    pub fn shown_by<'a>(&'a self, all: &'a [Self]) -> &'a Self {
        all.iter().find(|other| self.joined() == Some(other.port)).unwrap_or(self)
    }
}

/// Removes the note when dropped.
#[derive(Debug)]
pub struct Announcement {
    path: PathBuf,
    file: File,
    server: RunningServer,
}

/// Writes this process's note, and clears away those of servers that are gone.
pub fn announce(home: &Home, port: u16, url: String, root: PathBuf) -> Result<Announcement> {
    let (pid, started_at) = (std::process::id(), Time(units::now()));
    let server = RunningServer { pid, port, url, root, started_at, mount: None };
    for (stale, _) in notes(home).filter(|(path, _)| !is_locked(path)) {
        let _ = fs::remove_file(stale);
    }
    let path = home.folder(FOLDER)?.join(format!("{port}-{}.json", server.pid));
    let file = Home::private_file().create(true).truncate(true).open(&path)?;
    oriel_os::hold(&file)?;
    serde_json::to_writer(&file, &server)?;
    Ok(Announcement { path, file, server })
}

impl Announcement {
    /// `extend` may only add: the note is written over in one piece, so that no reader finds it empty.
    pub fn note_mount(&mut self, extend: impl FnOnce(&mut Mounted)) -> Result<()> {
        extend(self.server.mount.get_or_insert_default());
        self.file.rewind()?;
        Ok(self.file.write_all(&serde_json::to_vec(&self.server)?)?)
    }
}

/// The note of the server in this process.
pub fn own(all: &[RunningServer]) -> Option<&RunningServer> {
    all.iter().find(|server| server.pid == std::process::id())
}

/// The server whose panel a person in `root` means: this process's, or else this project's, or else the newest.
pub fn nearest<'a>(all: &'a [RunningServer], root: &Path) -> Option<&'a RunningServer> {
    let nearness = |it: &&RunningServer| (it.pid == std::process::id(), it.root == root, it.started_at);
    Some(all.iter().max_by_key(nearness)?.shown_by(all))
}

pub fn servers(home: &Home) -> Vec<RunningServer> {
    notes(home).filter(|(path, _)| is_locked(path)).map(|(_, server)| server).collect()
}

fn notes(home: &Home) -> impl Iterator<Item = (PathBuf, RunningServer)> {
    let files = fs::read_dir(home.path().join(FOLDER)).into_iter().flatten().flatten();
    files.filter_map(|file| Some((file.path(), serde_json::from_slice(&fs::read(file.path()).ok()?).ok()?)))
}

impl Drop for Announcement {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
