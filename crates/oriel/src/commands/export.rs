use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use oriel_store::{Filter, Store};
use oriel_traffic::transfer::{self, Exported};

use crate::terminal::{self, Progress, counted};

#[derive(clap::Args)]
pub struct Export {
    /// What to export: a session's id, last, or a filter [default: everything]
    #[arg(value_name = "FILTER")]
    filter: Vec<String>,
    /// Write this file instead of stdout
    #[arg(long, short, value_name = "FILE", conflicts_with = "otlp")]
    out: Option<PathBuf>,
    /// [default: jsonl, or har if FILE ends in .har]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "otlp")]
    format: Option<Format>,
    /// Keep secrets in payloads, so that every byte is as it was
    #[arg(long, conflicts_with = "otlp")]
    reveal: bool,
    #[command(flatten)]
    telemetry: super::telemetry::Telemetry,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Sessions and their frames; `oriel import` reads it back
    Jsonl,
    /// Calls, for a browser's Network tab
    Har,
}

impl Export {
    pub fn run(mut self) -> Result<()> {
        if let Some(word) = self.telemetry.give_back_word() {
            // Read as text to search for, an address would send those calls to another collector.
            ensure!(
                super::filter_of_sessions(std::slice::from_ref(&word)).is_ok_and(|it| !it.has_text()),
                "--otlp takes a URL, such as http://localhost:4318, not {word:?}. Put a filter before --otlp"
            );
            self.filter.push(word);
        }
        let (store, filter) = (super::open_store(self.reveal)?, super::filter_of_sessions(&self.filter)?);
        if self.telemetry.is_asked_for() {
            return self.telemetry.send(&store, &filter);
        }
        let is_har_file =
            self.out.as_deref().and_then(Path::extension).is_some_and(|it| it.eq_ignore_ascii_case("har"));
        let format = self.format.unwrap_or(if is_har_file { Format::Har } else { Format::Jsonl });
        let Some(path) = &self.out else {
            // A bar would be drawn between the lines.
            let progress =
                if io::stdout().is_terminal() { Progress::hidden() } else { Progress::new("Exporting") };
            return write(&store, &filter, format, terminal::json_stream(), progress).map(drop);
        };

        let home = oriel_os::canonicalize(store.home().path())?;
        let is_store = oriel_os::canonicalize(path).is_ok_and(|file| {
            file.parent() == Some(&home)
                && file.extension().is_some_and(|it| it.as_encoded_bytes().starts_with(b"db"))
        });
        anyhow::ensure!(!is_store, "{} is the store itself; export to another file", path.display());
        let exported =
            write_file(path, |file| write(&store, &filter, format, file, Progress::new("Exporting")))
                .with_context(|| format!("could not export to {}", path.display()))?;
        let items = counted(exported.items, if format == Format::Har { "call" } else { "frame" });
        let secrets = if self.reveal {
            "secrets are not masked".into()
        } else {
            format!("{} masked", counted(exported.masked_values, "value"))
        };
        terminal::tell(&format!(
            "Wrote {items} of {} to {}; {secrets}.",
            counted(exported.sessions, "session"),
            path.display()
        ));
        Ok(())
    }
}

fn write(
    store: &Store,
    filter: &Filter,
    format: Format,
    out: impl Write,
    progress: Progress,
) -> Result<Exported> {
    let sessions = store.sessions(filter, None, usize::MAX)?;
    // At most: a filter may leave some out.
    let lines = sessions.iter().map(|it| if format == Format::Har { it.calls } else { it.frames }).sum();
    let mut out = BufWriter::with_capacity(256 << 10, progress.of_lines(out, lines));
    let exported = match format {
        Format::Jsonl => transfer::export_jsonl(store, filter, &mut out),
        Format::Har => transfer::export_har(store, filter, &mut out),
    }?;
    out.flush()?;
    Ok(exported)
}

/// An earlier file stays whole until the new one is, and only its owner can read the new one.
fn write_file<T>(path: &Path, write: impl FnOnce(&std::fs::File) -> Result<T>) -> Result<T> {
    let path = oriel_os::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    if path.exists() && !path.is_file() {
        return write(&std::fs::File::create(path)?);
    }
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    let _leftover = oriel_os::Leftover::at(draft.path())?;
    let written = write(draft.as_file())?;
    draft.persist(path)?;
    Ok(written)
}
