//! What `check` and `lint` share: the form of their findings, and their exit code.

use std::io::Write;
use std::path::PathBuf;

use anstyle::Style;
use anyhow::{Context, Result};
use clap::ValueEnum;
use oriel_tool::Severity;
use serde::Serialize;

use crate::terminal::{self, style};

#[derive(clap::Args)]
pub struct Reporting {
    /// [default: text; with --output, sarif for a .sarif file and otherwise json]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The same as --format json: one finding a line
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Write JSON or SARIF to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit with 1 if a finding is at least this severe
    #[arg(long, value_name = "SEVERITY", value_enum, default_value = "error")]
    fail_on: FailOn,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Info,
    None,
}

impl Reporting {
    pub fn format(&self) -> Result<Format> {
        let by_name = self.output.as_ref().map(|path| {
            if path.extension().is_some_and(|it| it == "sarif") { Format::Sarif } else { Format::Json }
        });
        let format = self.format.or(self.json.then_some(Format::Json)).or(by_name).unwrap_or(Format::Text);
        anyhow::ensure!(
            format != Format::Text || self.output.is_none(),
            "--output needs --format json or sarif"
        );
        Ok(format)
    }

    /// One document a line.
    pub fn write(&self, documents: &[impl Serialize]) -> Result<()> {
        let lines = documents.iter().map(|it| Ok(serde_json::to_string(it)? + "\n"));
        let text = lines.collect::<Result<String>>()?;
        match &self.output {
            Some(path) => {
                std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
            }
            None => Ok(terminal::json_stream().write_all(text.as_bytes())?),
        }
    }

    pub fn judge(&self, mut found: impl Iterator<Item = Severity>) -> Result<()> {
        let least = match self.fail_on {
            FailOn::Error => Severity::Error,
            FailOn::Warning => Severity::Warning,
            FailOn::Info => Severity::Info,
            FailOn::None => return Ok(()),
        };
        anyhow::ensure!(found.all(|it| it > least), crate::AtFault);
        Ok(())
    }
}

pub fn colour(severity: Severity) -> Style {
    [style::BAD, style::WAITING, style::DIM][severity as usize]
}

pub fn tally(found: impl Iterator<Item = Severity> + Clone) -> String {
    let count = |severity| found.clone().filter(|it| *it == severity).count() as u64;
    let [errors, warnings] =
        [Severity::Error, Severity::Warning].map(|it| terminal::counted(count(it), it.name()));
    format!("{errors}, {warnings}, {} info", count(Severity::Info))
}
