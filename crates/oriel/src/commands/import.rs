use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use oriel_traffic::transfer;

use crate::terminal::Output;

#[derive(clap::Args)]
pub struct Import {
    /// Files from `oriel export`, or - for stdin
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print the new sessions as JSON
    #[arg(long)]
    json: bool,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let store = super::open_store(false)?;
        for path in &self.files {
            let ids = import(path).with_context(|| format!("could not import {}", path.display()))?;
            let sessions =
                ids.into_iter().rev().map(|id| store.session(Some(id))).collect::<Result<Vec<_>, _>>()?;
            super::sessions::print(&mut Output::new(), &sessions, self.json)?;
        }
        Ok(())
    }
}

fn import(path: &Path) -> Result<Vec<i64>> {
    // One for each file: all that a writer has imported is undone if its process is killed.
    let writer = &mut super::writer()?;
    if path == Path::new("-") {
        return Ok(transfer::import(io::stdin().lock(), writer)?);
    }
    Ok(transfer::import(File::open(path)?, writer)?)
}
