//! The folder that holds everything Oriel keeps. Only its owner can read it.

use std::fs::OpenOptions;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Where the store, the token and Oriel's other files are.
#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// `ORIEL_HOME`, or `~/.oriel`. Not an XDG folder: clients strip those variables from a server's
    /// environment, and the tap must find the same store as the CLI.
    pub fn from_env() -> Result<Self> {
        let user_home = || std::env::home_dir().ok_or(Error::NoHome);
        Ok(Self(match given() {
            // No shell expands a value in a client's config file.
            Some(path) => match path.strip_prefix("~") {
                Ok(below) => user_home()?.join(below),
                Err(_) => std::path::absolute(&path).map_err(Error::file(path))?,
            },
            None => user_home()?.join(".oriel"),
        }))
    }

    /// Takes the path as it is, and makes nothing.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// The folder may not exist yet.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path, if `ORIEL_HOME` chose it. Clients pass few variables on, so their configs must then name it.
    pub fn chosen_path(&self) -> Option<&Path> {
        given().map(|_| self.path())
    }

    /// The SQLite database of recordings, whether or not it exists yet.
    pub fn store_file(&self) -> PathBuf {
        self.0.join("recordings.db")
    }

    /// A folder in the home, made if it is missing.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        oriel_os::private_folder(&path).map_err(Error::file(&path))?;
        Ok(path)
    }

    /// Options for writing a file that only its owner can read.
    pub fn private_file() -> OpenOptions {
        oriel_os::private_file()
    }
}

fn given() -> Option<PathBuf> {
    std::env::var_os("ORIEL_HOME").filter(|path| !path.is_empty()).map(PathBuf::from)
}
