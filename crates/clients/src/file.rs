//! One config file: read, and replaced with care.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::{Server, server, tree};

const MAX_BYTES: u64 = 256 << 20;
const KEPT_BACKUPS: usize = 10;

/// A client's config file as it was when read, and the servers that it names.
#[derive(Debug)]
pub struct ConfigFile {
    pub text: String,
    pub servers: Vec<Server>,
    /// With links followed, so that replacing the file leaves them links.
    real_path: PathBuf,
    is_toml: bool,
}

impl ConfigFile {
    /// Reads TOML if the name ends in `.toml`, and otherwise JSON. Fails past 256 MiB, or if it does not parse.
    pub fn read(path: &Path) -> Result<Self> {
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a file");
        ensure!(metadata.len() <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
        let text = fs::read_to_string(path)?;
        let is_toml = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        Ok(Self { servers: servers_in(&text, is_toml)?, text, real_path: path.canonicalize()?, is_toml })
    }

    /// Replaces the file in one step, and returns the path of its backup in the folder `backups`.
    ///
    /// A backup beside the file would escape the rules that keep the file's secrets out of version control.
    pub fn replace(&self, text: &str, backups: &Path) -> Result<PathBuf> {
        servers_in(text, self.is_toml).context("the edit would break it")?;
        let metadata = self.real_path.metadata()?;
        let draft = written(self.real_path.parent().unwrap_or(&self.real_path), text)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()))
                .context("cannot keep its owner")?;
        }
        draft.as_file().set_permissions(metadata.permissions())?;
        let backup = self.back_up(backups).context("cannot make a backup")?;
        ensure!(
            fs::read(&self.real_path)? == self.text.as_bytes(),
            "another program has just changed it; try again"
        );
        draft.persist(&self.real_path).map_err(|failure| failure.error)?;
        Ok(backup)
    }

    fn back_up(&self, folder: &Path) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        self.real_path.hash(&mut hasher);
        let file_name = self.real_path.file_name().unwrap_or_default().to_string_lossy();
        let series = format!("{}.{:08x}.", file_name.trim_start_matches('.'), hasher.finish() as u32);
        let path = folder.join(format!("{series}{}", SystemTime::UNIX_EPOCH.elapsed()?.as_millis()));
        written(folder, &self.text)?.persist(&path).map_err(|failure| failure.error)?;

        let all =
            folder.read_dir()?.flatten().filter(|it| it.file_name().to_string_lossy().starts_with(&series));
        let mut all: Vec<PathBuf> = all.map(|entry| entry.path()).filter(|it| *it != path).collect();
        all.sort();
        // The new one stays, even if a clock that was set back has made it look the oldest.
        all.iter().rev().skip(KEPT_BACKUPS - 1).try_for_each(fs::remove_file)?;
        Ok(path)
    }
}

pub(crate) fn servers_in(text: &str, is_toml: bool) -> Result<Vec<Server>> {
    Ok(server::all(text, &if is_toml { tree::parse_toml(text) } else { tree::parse_json(text) }?))
}

/// A new file that only its owner can read.
fn written(folder: &Path, text: &str) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}
