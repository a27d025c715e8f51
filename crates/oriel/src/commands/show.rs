use anyhow::Result;
use oriel_store::{CallDetail, units};
use oriel_wire::{HttpEvent, Kind};

use super::calls;
use crate::terminal::{Cell, Output, counted, style, time_of};

#[derive(clap::Args)]
pub struct Show {
    /// A call's id, or last
    call: String,
    /// Print long values whole, as --json does
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    reading: super::Reading,
}

impl Show {
    pub fn run(self) -> Result<()> {
        let store = self.reading.store()?;
        let detail = store.call(super::call_id(&store, &self.call, "")?)?;
        let mut out = Output::new();
        if self.reading.json { out.json(&detail) } else { print(&mut out, &detail, self.full) }?;
        out.flush()
    }
}

fn print(out: &mut Output, detail: &CallDetail, full: bool) -> Result<()> {
    let call = &detail.call;
    let title = Cell::new(format!("{} {}", call.id, calls::title(call)), style::STRONG);
    out.cell(&title.followed_by(format!("  {}", calls::status_word(call)), calls::status_style(call)))?;
    out.facts([
        ("server", Some(format!("{} (session {})", call.server, call.session))),
        ("started", Some(call.started_at.local().strftime("%F %T%.3f").to_string())),
        ("took", call.duration_ms.map(units::show_duration)),
        ("belongs to", call.parent.map(|parent| format!("call {parent}"))),
        ("error", call.error.clone()),
    ])?;

    for event in &detail.http {
        let (heading, headers) = match event {
            HttpEvent::Request { method, url, headers } => (format!("{method} {url}"), &headers[..]),
            HttpEvent::Response { status, headers } => (format!("HTTP {status}"), &headers[..]),
            _ => continue,
        };
        out.heading(&heading, "")?;
        out.facts(headers.iter().map(|(name, value)| (name.as_str(), Some(value.clone()))))?;
    }

    let messages = [
        (
            if call.kind == Kind::Call { "Request" } else { "Message" },
            &detail.request,
            Some(call.request_bytes),
        ),
        ("Response", &detail.response, call.response_bytes),
    ];
    for (name, message, bytes) in messages {
        let Some(bytes) = bytes else { continue };
        out.heading(
            name,
            &format!(
                "{}, about {}",
                units::show_size(bytes),
                counted(units::approximate_tokens(bytes), "token")
            ),
        )?;
        match message {
            Some(json) => out.pretty_json(json.get(), full)?,
            None => out.note("This frame was missed or pruned.")?,
        }
    }

    if !detail.related.is_empty() {
        out.heading("Related", &omitted(detail.related_omitted, "later"))?;
        let mut table = calls::table();
        detail.related.iter().for_each(|related| table.row(calls::cells(related)));
        table.print(out)?;
    }
    if !detail.stderr.is_empty() {
        out.heading("Stderr", &omitted(detail.stderr_omitted, "earlier"))?;
        for line in &detail.stderr {
            out.cell(
                &Cell::new(time_of(line.at, true), style::DIM)
                    .followed_by(format!("  {}", line.text), style::PLAIN),
            )?;
        }
    }
    Ok(())
}

fn omitted(count: u64, which: &str) -> String {
    if count == 0 { String::new() } else { format!("{count} {which} ones are left out; see `oriel frames`") }
}
