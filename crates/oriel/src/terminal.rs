//! Writes to stdout. Text from traffic goes through [`Cell`], which shows control characters instead of
//! letting the terminal act on them.

mod cell;
mod json;
mod progress;
pub mod style;
mod table;

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anyhow::Result;
pub use oriel_store::units::counted;
use oriel_store::units::{self, Time};
use serde::Serialize;

pub use self::cell::Cell;
pub use self::json::indented;
pub use self::progress::Progress;
pub use self::table::{Column, Table};

pub struct Output {
    writer: BufWriter<StdoutLock<'static>>,
    has_colour: bool,
    width: Option<usize>,
    line: Vec<u8>,
}

impl Output {
    pub fn new() -> Self {
        let stdout = io::stdout();
        let columns = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let measured = || terminal_size::terminal_size_of(&stdout).map(|(width, _)| usize::from(width.0));
        Self {
            has_colour: anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never,
            width: columns
                .or_else(|| stdout.is_terminal().then(measured).flatten())
                .filter(|&width| width > 0),
            writer: BufWriter::with_capacity(64 << 10, stdout.lock()),
            line: Vec::new(),
        }
    }

    /// `None` when lines may be any length.
    pub fn width(&self) -> Option<usize> {
        self.width
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        self.line.clear();
        serde_json::to_writer(&mut self.line, value)?;
        self.line.push(b'\n');
        Ok(json::Inert(&mut self.writer).write_all(&self.line)?)
    }

    pub fn cell(&mut self, cell: &Cell) -> Result<()> {
        self.write_line(cell, usize::MAX)
    }

    /// Cuts the line to the terminal's width.
    pub fn fitted_cell(&mut self, cell: &Cell) -> Result<()> {
        self.write_line(cell, self.width.unwrap_or(usize::MAX))
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        self.cell(&Cell::plain(text))
    }

    pub fn note(&mut self, text: &str) -> Result<()> {
        self.cell(&Cell::new(text, style::DIM))
    }

    pub fn warning(&mut self, text: &str) -> Result<()> {
        self.cell(&Cell::new(text, style::BAD))
    }

    pub fn heading(&mut self, title: &str, aside: &str) -> Result<()> {
        self.text("")?;
        let gap = if aside.is_empty() { "" } else { "  " };
        self.cell(&Cell::new(title, style::STRONG).followed_by(format!("{gap}{aside}"), style::DIM))
    }

    /// Labelled values, aligned. One without a value is left out.
    pub fn facts<'a>(&mut self, facts: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Result<()> {
        let facts: Vec<_> = facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect();
        let width = facts.iter().map(|(label, _)| label.len()).max().unwrap_or(0).min(30);
        for (mut label, value) in facts {
            for line in value.split('\n') {
                let label = std::mem::take(&mut label);
                self.cell(
                    &Cell::new(format!("  {label:width$}  "), style::DIM).followed_by(line, style::PLAIN),
                )?;
            }
        }
        Ok(())
    }

    /// Indents and colours valid JSON, leaving its numbers and key order as written.
    pub fn pretty_json(&mut self, json: &str, is_whole: bool) -> Result<()> {
        json::pretty(json, is_whole, |line| self.cell(line))
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }

    fn write_line(&mut self, cell: &Cell, width: usize) -> Result<()> {
        cell.write(&mut self.writer, width, self.has_colour)?;
        Ok(self.writer.write_all(b"\n")?)
    }
}

/// Stdout, for JSON that is written elsewhere.
pub fn json_stream() -> impl Write {
    json::Inert(io::stdout().lock())
}

/// Says something on stderr.
pub fn tell(message: &str) {
    let lines: Vec<String> = message.split('\n').map(cell::visible).collect();
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// Local time, with the date unless it is today.
pub fn time_of(time: Time, with_millis: bool) -> String {
    let local = time.local();
    let format = match (local.date() == Time(units::now()).local().date(), with_millis) {
        (true, true) => "%T%.3f",
        (true, false) => "%T",
        (false, _) => "%F %T",
    };
    local.strftime(format).to_string()
}
