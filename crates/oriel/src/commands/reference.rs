use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::project::registry;

/// Writes the generated files of docs/, for `cargo xtask docs`.
#[derive(clap::Args)]
pub struct Reference {
    folder: PathBuf,
    /// Write nothing, and fail if a file is stale
    #[arg(long)]
    check: bool,
}

impl Reference {
    pub fn run(self) -> Result<()> {
        let registry = registry();
        let files = [
            ("tools.md", registry.reference()),
            ("rules.md", oriel_angular_scan::lint::reference(oriel_angular_live::rules)),
            ("oriel.config.schema.json", format!("{:#}\n", registry.config_schema())),
        ];
        for (name, text) in files {
            let path = self.folder.join(name);
            if std::fs::read_to_string(&path).ok().as_ref() != Some(&text) {
                ensure!(!self.check, "{} is stale; run `cargo xtask docs`", path.display());
                std::fs::write(path, text)?;
            }
        }
        Ok(())
    }
}
