//! `oriel doctor`: what is found and what is missing, on this machine or at a server's door.

mod machine;
mod sign_in;

use anyhow::Result;
use oriel_mask::Masker;
use serde::Serialize;

use super::project::{Project, block_on};
use crate::AtFault;
use crate::terminal::{Cell, Output, counted, style};

// clap repeats a value that it refuses, so the URL is checked later.
#[derive(clap::Args)]
pub struct Doctor {
    /// Walk this HTTP server's OAuth discovery instead, without signing in
    url: Option<String>,
    #[command(flatten)]
    project: Project,
    /// Print JSON, one check a line
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Check {
    check: &'static str,
    status: Status,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
enum Status {
    Ok,
    /// Nothing is wrong, but there is something to do or know.
    Info,
    Warning,
    Error,
    /// An earlier step failed.
    Skipped,
}

impl Status {
    fn of(self, check: &'static str, message: impl Into<String>) -> Check {
        Check { check, status: self, message: message.into(), fix: None }
    }
}

impl Check {
    fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

impl Doctor {
    pub fn run(self) -> Result<()> {
        let mut checks = match &self.url {
            Some(url) => block_on(sign_in::walk(url))?,
            None => machine::examine(&self.project)?,
        };
        let masker = Masker::default();
        for text in checks.iter_mut().flat_map(|it| [Some(&mut it.message), it.fix.as_mut()]).flatten() {
            *text = masker.mask_str(text).into_owned();
        }
        let mut out = Output::new();
        if self.json { checks.iter().try_for_each(|it| out.json(it)) } else { show(&mut out, &checks) }?;
        out.flush()?;
        if checks.iter().any(|it| it.status == Status::Error) { Err(AtFault.into()) } else { Ok(()) }
    }
}

fn show(out: &mut Output, checks: &[Check]) -> Result<()> {
    let width = checks.iter().map(|it| it.check.len()).max().unwrap_or(0);
    for Check { check, status, message, fix } in checks {
        let (word, colour) = match status {
            Status::Ok => ("ok", style::GOOD),
            Status::Info => ("info", style::DIM),
            Status::Warning => ("warning", style::WAITING),
            Status::Error => ("error", style::BAD),
            Status::Skipped => ("skipped", style::DIM),
        };
        let mut lines = message.lines();
        let head =
            Cell::new(format!("{word:8} "), colour).followed_by(format!("{check:width$}  "), style::STRONG);
        out.cell(&head.followed_by(lines.next().unwrap_or_default(), style::PLAIN))?;
        for line in lines.chain(fix.iter().flat_map(|fix| fix.lines())) {
            out.note(&format!("{:8} {:width$}  {line}", "", ""))?;
        }
    }
    let mut broken: Vec<&str> =
        checks.iter().filter(|it| it.status == Status::Error).map(|it| it.check).collect();
    broken.dedup();
    let warnings = checks.iter().filter(|it| it.status == Status::Warning).count() as u64;
    out.text("")?;
    out.text(&match (&broken[..], warnings) {
        ([], 0) => "Nothing is broken.".into(),
        ([], _) => format!("Nothing is broken; {}.", counted(warnings, "warning")),
        _ => format!("Broken: {}.", broken.join(", ")),
    })
}
