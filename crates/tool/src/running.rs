//! How one Oriel process finds another's server: a note in `ORIEL_HOME/servers`, locked while it runs.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::Result;
use oriel_store::units::{self, Time};
use oriel_store::{Home, is_locked};
use serde::{Deserialize, Serialize};

const FOLDER: &str = "servers";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunningServer {
    pub pid: u32,
    pub port: u16,
    /// The panel's, ending in a slash.
    pub url: String,
    pub root: PathBuf,
    pub started_at: Time,
}

/// Removes the note when dropped.
#[derive(Debug)]
pub struct Announcement {
    path: PathBuf,
    _lock: File,
}

pub fn announce(home: &Home, port: u16, url: String, root: PathBuf) -> Result<Announcement> {
    let server = RunningServer { pid: std::process::id(), port, url, root, started_at: Time(units::now()) };
    for (stale, _) in notes(home).filter(|(path, _)| !is_locked(path)) {
        let _ = fs::remove_file(stale);
    }
    let path = home.folder(FOLDER)?.join(format!("{port}-{}.json", server.pid));
    let file = Home::private_file().create(true).truncate(true).open(&path)?;
    oriel_os::hold(&file)?;
    serde_json::to_writer(&file, &server)?;
    Ok(Announcement { path, _lock: file })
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
