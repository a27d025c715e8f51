use std::time::Duration;

use anyhow::Result;
use oriel_recordings::Source;
use oriel_recordings::check::{self, Finding, RULES, Report, Settings};
use oriel_store::units;

use super::findings::{Format, Reporting, colour, tally};
use super::recordings::{context, with_bar};
use crate::terminal::{self, Cell, Output, counted, style};

const MAX_NAMED_SESSIONS: usize = 8;

#[derive(clap::Args)]
pub struct Check {
    /// A session's id, last, a filter that picks sessions, or an export (- for stdin) [default: the latest run]
    #[arg(value_name = "SESSION|FILE")]
    source: Vec<String>,
    #[command(flatten)]
    reporting: Reporting,
    /// Leave out these checks
    #[arg(long, value_name = "CHECKS", value_delimiter = ',', value_parser = Vec::from_iter(RULES.iter().map(|rule| rule.id)))]
    skip: Vec<String>,
    /// Report a call that is silent for this long [default: 2s]
    #[arg(long, value_name = "DURATION", value_parser = super::parse_timeout)]
    slow: Option<Duration>,
    /// Show secrets in quoted lines instead of masking them
    #[arg(long)]
    reveal: bool,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let (format, context) = (self.reporting.format()?, context(self.reveal)?);
        let mut settings = Settings::clone(&context.config().section());
        settings.skip.extend(self.skip);
        settings.slow_ms = self.slow.map_or(settings.slow_ms, |it| units::micros(it) as u64 / 1000);
        let source = Source::named(&context, &self.source)?;
        let report = with_bar("Checking", |watch| check::check(&source, &settings, watch))?;
        match format {
            Format::Text => print(&report),
            Format::Json => {
                report.notes.iter().for_each(|note| terminal::tell(&format!("oriel: {note}")));
                self.reporting.write(&report.findings)
            }
            Format::Sarif => self.reporting.write(&[report.to_sarif(source.file(), context.root())]),
        }?;
        self.reporting.judge(report.findings.iter().map(|it| it.severity))
    }
}

fn print(report: &Report) -> Result<()> {
    let mut out = Output::new();
    for finding in &report.findings {
        print_finding(&mut out, finding)?;
    }
    for note in &report.notes {
        out.note(note)?;
    }
    let ids = Vec::from_iter(report.sessions.iter().map(i64::to_string));
    let sessions = match ids.len() {
        1 => format!("session {}", ids[0]),
        2..=MAX_NAMED_SESSIONS => format!("sessions {}", ids.join(", ")),
        count => counted(count as u64, "session"),
    };
    let read = format!("{} of {sessions}", counted(report.calls, "call"));
    if report.findings.is_empty() {
        out.cell(&Cell::new(format!("No problems in {read}."), style::GOOD))?;
    } else {
        out.text(&format!("{} in {read}.", tally(report.findings.iter().map(|it| it.severity))))?;
    }
    out.flush()
}

fn print_finding(out: &mut Output, it: &Finding) -> Result<()> {
    let title = Cell::new(format!("{} ", it.severity.name()), colour(it.severity));
    out.cell(
        &title.followed_by(&it.message, style::STRONG).followed_by(format!(" [{}]", it.rule), style::DIM),
    )?;
    let place = [
        Some(format!("{}, session {}", it.server, it.session)),
        it.frame.map(|frame| format!("frame {frame}")),
        it.line.map(|line| format!("line {line} of the file")),
        it.call.map(|call| format!("oriel show {call}")),
        (it.count > 1).then(|| format!("{} times", it.count)),
    ];
    out.facts([
        ("Where", Some(place.into_iter().flatten().collect::<Vec<_>>().join(", "))),
        ("Line", it.quote.clone()),
        ("Stderr", (!it.stderr.is_empty()).then(|| it.stderr.join("\n"))),
        ("Fix", Some(it.fix.into())),
        ("Spec", Some(format!("{} {}: {}", it.spec.revision, it.spec.section, it.spec.url))),
    ])?;
    out.text("")
}
