use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use oriel_angular_scan::lint::{self, Finding, Severity};
use oriel_tool::Options;
use serde_json::json;

use super::project::Project;
use super::scan::{ask, tell_skipped};
use crate::terminal::{self, Cell, Output, style};

#[derive(clap::Args)]
pub struct Lint {
    /// [default: text; with --output, sarif for a .sarif file and otherwise json]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The same as --format json: one finding a line
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Write JSON or SARIF to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Run only these groups of rules
    #[arg(long, value_name = "GROUPS", value_delimiter = ',', value_parser = lint::Group::ALL.map(lint::Group::name))]
    only: Vec<String>,
    /// Exit with 1 if a finding is at least this severe. A file that does not parse counts as an error
    #[arg(long, value_name = "SEVERITY", value_enum, default_value = "error")]
    fail_on: FailOn,
    #[command(flatten)]
    project: Project,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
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

impl Lint {
    pub fn run(self) -> Result<()> {
        let by_name = self.output.as_ref().map(|path| {
            if path.extension().is_some_and(|it| it == "sarif") { Format::Sarif } else { Format::Json }
        });
        let format = self.format.or(self.json.then_some(Format::Json)).or(by_name).unwrap_or(Format::Text);
        anyhow::ensure!(
            format != Format::Text || self.output.is_none(),
            "--output needs --format json or sarif"
        );
        let toolbox = self.project.open_with(Options::default())?;
        let root = toolbox.context().root().to_owned();
        let only = (!self.only.is_empty()).then_some(&self.only);
        let mut answer = ask(toolbox, "lint_source", json!({ "limit": u32::MAX, "only": only }))?;
        let skipped = tell_skipped(&mut answer)?;
        let findings: Vec<Finding> = serde_json::from_value(answer["findings"].take())?;
        let documents = match format {
            Format::Text => print(&findings).map(|()| Vec::new())?,
            Format::Json => findings.iter().map(|it| json!(it)).collect(),
            Format::Sarif => vec![lint::sarif(&findings, &skipped, &root)],
        };
        let text: String = documents.iter().map(|it| format!("{it}\n")).collect();
        match &self.output {
            Some(path) => {
                std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?
            }
            None => terminal::json_stream().write_all(text.as_bytes())?,
        }
        let least = match self.fail_on {
            FailOn::Error => Severity::Error,
            FailOn::Warning => Severity::Warning,
            FailOn::Info => Severity::Info,
            FailOn::None => return Ok(()),
        };
        if findings.iter().any(|it| it.severity <= least) || skipped.iter().any(|it| it.is_broken_file()) {
            return Err(crate::AtFault.into());
        }
        Ok(())
    }
}

fn print(findings: &[Finding]) -> Result<()> {
    let mut out = Output::new();
    for it in findings {
        let place = it.location.iter().map(ToString::to_string).chain(it.column.map(|it| it.to_string()));
        let colour = [style::BAD, style::WAITING, style::DIM][it.severity as usize];
        let line = Cell::plain(place.collect::<Vec<_>>().join(":"))
            .followed_by(format!(" {} ", it.severity.name()), colour);
        out.cell(
            &line.followed_by(&it.message, style::PLAIN).followed_by(format!(" [{}]", it.rule), style::DIM),
        )?;
        out.note(&format!("  {}", it.fix))?;
    }
    let count = |severity| findings.iter().filter(|it| it.severity == severity).count() as u64;
    let [errors, warnings] =
        [Severity::Error, Severity::Warning].map(|it| terminal::counted(count(it), it.name()));
    out.text(&format!("{errors}, {warnings}, {} info", count(Severity::Info)))?;
    out.flush()
}
