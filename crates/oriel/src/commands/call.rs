use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use oriel_tool::json::Typed;
use oriel_tool::{Caller, Options, Toolbox};
use serde_json::Value;
use serde_json::value::RawValue;

use super::project::{Project, block_on};
use crate::terminal::{Cell, Column, Output, Table, style};

#[derive(clap::Args)]
pub struct Call {
    /// Such as list-calls [default: list the tools]
    tool: Option<String>,
    /// Its arguments: JSON, @FILE, or - for stdin
    #[arg(value_name = "JSON")]
    arguments: Option<String>,
    #[command(flatten)]
    project: Project,
    /// Run only tools that read
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    reading: super::Reading,
}

impl Call {
    pub fn run(self) -> Result<()> {
        let options =
            Options { read_only: self.read_only, reveal: self.reading.reveal, ..Options::default() };
        let toolbox = self.project.open_with(options)?;
        let mut out = Output::new();
        let Some(tool) = self.tool else { return list(&mut out, &toolbox, self.reading.json) };
        let arguments = self.arguments.as_deref().map(json_argument).transpose()?.unwrap_or_default();
        let answer = block_on(async move { Ok(toolbox.call(&tool, arguments, Caller::default()).await?) })?
            .into_json();
        if self.reading.json || !io::stdout().is_terminal() {
            out.json(&RawValue::from_string(answer)?)?;
        } else {
            out.pretty_json(&answer, true)?;
        }
        out.flush()
    }
}

/// JSON as typed, `@FILE`, or `-` for stdin.
pub(super) fn json_argument(argument: &str) -> Result<Value> {
    let (source, text) = match argument.strip_prefix('@') {
        Some(file) => (file, oriel_os::text::read(file)),
        None if argument == "-" => ("stdin", io::read_to_string(oriel_os::text::decoded(io::stdin()))),
        None => ("the JSON argument", Ok(argument.into())),
    };
    let parse = || Typed::data(&text?);
    parse().with_context(|| format!("cannot use {source}"))
}

fn list(out: &mut Output, toolbox: &Toolbox, json: bool) -> Result<()> {
    let mut table = Table::new([
        Column::left("TOOL"),
        Column::left("GROUP").optional(1),
        Column::left("TIER"),
        Column::left("DOES"),
    ]);
    for tool in toolbox.feature_tools() {
        if json {
            out.json(&toolbox.describe(tool))?;
        } else {
            table.row([
                Cell::new(tool.name.replace('_', "-"), style::STRONG),
                Cell::plain(tool.group.name),
                Cell::plain(toolbox.tier_of(tool).name()),
                Cell::new(tool.description(), style::DIM),
            ]);
        }
    }
    table.print(out)?;
    out.flush()
}
