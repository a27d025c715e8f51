use anyhow::Result;
use oriel_angular_scan::lint::{self, Finding};
use oriel_tool::Options;
use serde_json::json;

use super::findings::{Format, Reporting, colour, tally};
use super::project::Project;
use super::scan::Answer;
use crate::terminal::{Cell, Output, style};

#[derive(clap::Args)]
#[command(after_help = "A file that does not parse counts as an error.")]
pub struct Lint {
    #[command(flatten)]
    reporting: Reporting,
    /// Run only these groups of rules
    #[arg(long, value_name = "GROUPS", value_delimiter = ',', value_parser = lint::Group::ALL.map(lint::Group::name))]
    only: Vec<String>,
    #[command(flatten)]
    project: Project,
}

impl Lint {
    pub fn run(self) -> Result<()> {
        let format = self.reporting.format()?;
        let toolbox = self.project.open_with(Options::default())?;
        let root = toolbox.context().root().to_owned();
        let only = (!self.only.is_empty()).then_some(&self.only);
        let mut answer = Answer::ask(toolbox, "lint_source", json!({ "limit": u32::MAX, "only": only }))?;
        let skipped = answer.tell_skipped()?;
        let findings: Vec<Finding> = answer.take("findings")?;
        match format {
            Format::Text => print(&findings),
            Format::Json => self.reporting.write(&findings),
            Format::Sarif => self.reporting.write(&[lint::sarif(&findings, &skipped, &root)]),
        }?;
        let broken_files = skipped.iter().filter(|it| it.is_broken_file()).map(|_| lint::Severity::Error);
        self.reporting.judge(findings.iter().map(|it| it.severity).chain(broken_files))
    }
}

fn print(findings: &[Finding]) -> Result<()> {
    let mut out = Output::new();
    for it in findings {
        let place = it.location.iter().map(ToString::to_string).chain(it.column.map(|it| it.to_string()));
        let line = Cell::plain(place.collect::<Vec<_>>().join(":"))
            .followed_by(format!(" {} ", it.severity.name()), colour(it.severity));
        out.cell(
            &line.followed_by(&it.message, style::PLAIN).followed_by(format!(" [{}]", it.rule), style::DIM),
        )?;
        out.note(&format!("  {}", it.fix))?;
    }
    out.text(&tally(findings.iter().map(|it| it.severity)))?;
    out.flush()
}
