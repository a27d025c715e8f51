use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use oriel_net::{Launch, Server};
use oriel_recordings::replay::{Case, Options, Outcome, Report, replay};
use oriel_recordings::{Ignore, Script, Servers, Source};
use oriel_store::units::show_duration;

use super::live_server::{server_at, until_interrupted};
use super::recordings::{context, print_difference, with_bar};
use crate::terminal::{Cell, Output, style, tell};

// clap repeats a value that it refuses, so the URL and the headers are checked later.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true))]
#[command(override_usage = "oriel replay [OPTIONS] <SESSION|FILE> <--url URL | --server NAME | -- CMD...>")]
pub struct Replay {
    /// A session's id, last, a filter that picks one session, or an export (- for stdin)
    #[arg(value_name = "SESSION|FILE")]
    source: String,
    /// The command of a stdio server
    #[arg(last = true, value_name = "CMD", group = "target")]
    command: Vec<String>,
    /// The URL of an HTTP server
    #[arg(long, group = "target")]
    url: Option<String>,
    /// A server named under "servers" in oriel.config.json
    #[arg(long, value_name = "NAME", group = "target")]
    server: Option<String>,
    /// Set a header on every request to the URL
    #[arg(long = "header", short = 'H', value_name = "NAME: VALUE", conflicts_with_all = ["command", "server"])]
    headers: Vec<String>,
    /// Also send this tool, which runs for real, although the server does not mark it read-only
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    allow: Vec<String>,
    /// Send every tool
    #[arg(long)]
    all: bool,
    /// With --allow or --all, still give the server the recorded client's roots, where tools may then write
    #[arg(long)]
    recorded_roots: bool,
    /// A path whose value may differ, such as content[0].text, **.items[*].id or **.time
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    /// How long each call may take (seconds, or such as 2m)
    #[arg(long, value_name = "DURATION", default_value = "60", value_parser = super::parse_timeout)]
    timeout: Duration,
    /// Also write JUnit XML to this file; with -, print only that
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print one call a line, as JSON
    #[arg(long)]
    json: bool,
    /// Send, compare and show secrets as they were recorded
    #[arg(long)]
    reveal: bool,
}

impl Replay {
    pub fn run(self) -> Result<()> {
        let context = context(self.reveal)?;
        let server = match (self.command.split_first(), &self.url) {
            (Some((program, args)), _) => Server::Command(Launch::new(program, args)),
            (None, Some(url)) => server_at(url, &self.headers)?,
            (None, None) => Servers::find(&context, self.server.as_deref().unwrap_or_default())?,
        };
        let ignore = Ignore::parse(&self.ignore)?;
        let options = Options {
            ignore,
            allow: self.allow,
            all: self.all,
            recorded_roots: self.recorded_roots,
            timeout: self.timeout,
            keeps_responses: false,
        };
        let source = Source::named(&context, &[self.source])?;
        let script = with_bar("Reading", |watch| Script::read(source, None, watch))?;

        let (mut out, prints_junit) = (Output::new(), self.junit.as_deref() == Some(Path::new("-")));
        let print = |case: &Case| {
            match (prints_junit, self.json) {
                (true, _) => Ok(()),
                (_, true) => out.json(case),
                _ => print_case(&mut out, case),
            }?;
            out.flush()
        };
        // One call is open at a time, so a second thread would only add a hand-over to each.
        let report = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(until_interrupted(replay(&script, &server, &options, context.masker(), print)))?;
        match &self.junit {
            Some(_) if prints_junit => std::io::stdout().write_all(report.to_junit().as_bytes())?,
            Some(path) => std::fs::write(path, report.to_junit())
                .with_context(|| format!("cannot write {}", path.display()))?,
            None => {}
        }
        if prints_junit || self.json {
            report.notes.iter().for_each(|note| tell(&format!("oriel: {note}")));
        } else {
            print_summary(&mut out, &report)?;
        }
        ensure!(report.failed == 0, crate::AtFault);
        ensure!(report.passed > 0, "every call was skipped, so nothing was tested");
        Ok(())
    }
}

fn print_case(out: &mut Output, case: &Case) -> Result<()> {
    let (word, colour) = match case.outcome {
        Outcome::Passed => ("pass", style::GOOD),
        Outcome::Failed => ("FAIL", style::BAD),
        Outcome::Skipped => ("skip", style::WAITING),
    };
    let took = case.duration_ms.map(|ms| format!("  {}", show_duration(ms))).unwrap_or_default();
    let line = Cell::new(format!("{word}  "), colour).followed_by(case.name(), style::STRONG);
    out.fitted_cell(&line.followed_by(format!("{took}  {}", case.preview).trim_end(), style::DIM))?;
    if let Some(reason) = &case.reason {
        out.text(&format!("      {reason}"))?;
    }
    print_difference(out, &case.difference)
}

fn print_summary(out: &mut Output, report: &Report) -> Result<()> {
    out.text("")?;
    report.notes.iter().try_for_each(|note| out.note(note))?;
    let unsent: std::collections::BTreeSet<&str> =
        report.cases.iter().filter(|it| it.needs_allow).map(Case::name).collect();
    if !unsent.is_empty() {
        out.note(&format!(
            "Not sent: {}. --allow TOOL or --all runs them for real.",
            Vec::from_iter(unsent).join(", ")
        ))?;
    }
    if report.cases.iter().any(|it| !it.difference.is_empty()) {
        out.note("--ignore PATH leaves out a value that may differ, such as a time.")?;
    }
    let Report { passed, failed, skipped, .. } = report;
    let colour = if *failed > 0 {
        style::BAD
    } else if *skipped > 0 {
        style::WAITING
    } else {
        style::GOOD
    };
    out.cell(&Cell::new(format!("{passed} passed, {failed} failed, {skipped} skipped"), colour))?;
    out.flush()
}
