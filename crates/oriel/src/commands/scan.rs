use anyhow::Result;
use indexmap::IndexMap;
use oriel_angular_scan::Skipped;
use oriel_tool::{Caller, Options, Toolbox};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::project::{Project, block_on};
use crate::terminal::{self, Cell, Column, Output, Table, style};

#[derive(clap::Args)]
pub struct Scan {
    #[arg(value_parser = parse_kind, help = kinds_help())]
    kind: Kind,
    /// Text to look for; for `pipe`, the pipe's name
    #[arg(value_name = "FILTER")]
    text: Option<String>,
    #[arg(long, hide = true, conflicts_with = "text")]
    filter: Option<String>,
    /// For routes, render-mode and analog-url: the URL to match
    #[arg(long)]
    url: Option<String>,
    /// Pass over this many rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: u32,
    /// Show at most this many rows [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    #[command(flatten)]
    project: Project,
    #[command(flatten)]
    reading: super::Reading,
}

/// Its name, its tool, the key of the tool's list, and four columns. `a+b` shows both fields in one column.
#[derive(Clone, Copy)]
struct Kind(&'static str, &'static str, &'static str, [&'static str; 4]);

const FINDINGS: [&str; 4] = ["severity", "rule", "file", "message"];
const CHUNKS: [&str; 4] = ["bytes", "gzipBytes", "initial", "file+entryPoint"];
const MODES: [&str; 4] = ["fullPath", "renderMode", "app", "decidedBy+serverRoute"];
const KINDS: [Kind; 24] = [
    Kind("routes", "scan_routes", "routes", ["fullPath", "component+redirectTo", "file", "notes"]),
    Kind("components", "scan_components", "components", ["className", "selector", "file", "inputs+outputs"]),
    Kind("signals", "scan_signals", "signals", ["className", "name", "kind", "file"]),
    Kind("providers", "scan_providers", "providers", ["token", "kind", "where", "file"]),
    Kind("pipes", "scan_pipes", "pipes", ["name", "origin", "useCount", "file"]),
    Kind("build", "scan_build", "", [""; 4]),
    Kind(
        "ngrx",
        "ngrx_scan",
        "items",
        ["kind", "name", "file", "type+state+computed+methods+actions+unresolved"],
    ),
    Kind("templates", "scan_templates", "findings", FINDINGS),
    Kind("pipe-usage", "scan_pipe_usage", "findings", FINDINGS),
    Kind("pipe", "explain_pipe", "", [""; 4]),
    Kind(
        "pipe-migrations",
        "suggest_pipe_migrations",
        "suggestions",
        ["className", "expression", "file", "suggestion"],
    ),
    Kind("render-mode", "scan_render_mode", "routes", MODES),
    Kind("chunks", "chunk_sizes", "chunks", CHUNKS),
    Kind("analog-routes", "analog_scan_routes", "routes", ["fullPath", "kind", "component", "file"]),
    Kind("analog-url", "analog_scan_url", "apps", ["app", "outcome", "params", "matched"]),
    Kind("analog-api-routes", "analog_scan_api_routes", "endpoints", ["kind", "method", "url", "file"]),
    Kind(
        "analog-server-functions",
        "analog_scan_server_functions",
        "functions",
        ["name", "method", "id", "file"],
    ),
    Kind("analog-content", "analog_scan_content", "content", ["slug", "route", "file", "error"]),
    Kind(
        "analog-prerender",
        "analog_scan_prerender",
        "routes",
        ["route+unresolved", "served", "built", "file"],
    ),
    Kind("analog-build", "analog_scan_build", "chunks", CHUNKS),
    Kind("analog-nitro", "analog_scan_nitro", "items", ["kind", "name", "file", "options"]),
    Kind("analog-runtime-config", "analog_scan_runtime_config", "", [""; 4]),
    Kind("analog-render-modes", "analog_explain_render_modes", "routes", MODES),
    Kind("analog-lint", "analog_lint", "findings", FINDINGS),
];

fn kinds_help() -> String {
    format!("One of: {}", KINDS.map(|kind| kind.0).join(", "))
}

/// Also takes the tool's name.
fn parse_kind(text: &str) -> Result<Kind, String> {
    let is_named = |kind: &Kind| kind.0 == text.replace('_', "-") || kind.1 == text.replace('-', "_");
    KINDS.into_iter().find(is_named).ok_or_else(kinds_help)
}

/// A source tool's whole answer, with each member still as JSON text.
pub(super) struct Answer(IndexMap<String, Box<RawValue>>);

impl Answer {
    pub(super) fn ask(toolbox: Toolbox, tool: &'static str, arguments: Value) -> Result<Self> {
        // The process is about to end, and freeing the model would only delay that.
        std::mem::forget(toolbox.clone());
        let answer = block_on(async move { Ok(toolbox.call(tool, arguments, Caller::default()).await?) })?;
        Ok(Self(serde_json::from_str(&answer.into_json())?))
    }

    /// Takes a list out. One that is not there is empty.
    pub(super) fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Vec<T>> {
        Ok(self.0.shift_remove(key).map_or(Ok(Vec::new()), |list| serde_json::from_str(list.get()))?)
    }

    /// Takes what was skipped out, and says it on stderr.
    pub(super) fn tell_skipped(&mut self) -> Result<Vec<Skipped>> {
        let skipped: Vec<Skipped> = self.take("skipped")?;
        skipped.iter().for_each(|it| terminal::tell(&format!("oriel: {}: {}", it.location, it.reason)));
        Ok(skipped)
    }

    fn members(&self) -> Result<Vec<(&str, Value)>> {
        self.0.iter().map(|(key, value)| Ok((key.as_str(), serde_json::from_str(value.get())?))).collect()
    }
}

impl Scan {
    pub fn run(self) -> Result<()> {
        let Kind(_, tool, key, columns) = self.kind;
        let mut arguments = json!({ "offset": self.offset, "limit": self.limit.unwrap_or(u32::MAX) });
        let text_key = if tool == "explain_pipe" { "name" } else { "filter" };
        for (key, value) in [(text_key, self.text.or(self.filter)), ("url", self.url)] {
            value.inspect(|value| arguments[key] = json!(value));
        }
        let toolbox =
            self.project.open_with(Options { reveal: self.reading.reveal, ..Options::default() })?;
        let mut answer = Answer::ask(toolbox, tool, arguments)?;
        answer.tell_skipped()?;
        let mut out = Output::new();
        match answer.0.shift_remove(key) {
            Some(list) => {
                if self.reading.json {
                    let rows: Vec<&RawValue> = serde_json::from_str(list.get())?;
                    rows.iter().try_for_each(|row| out.json(row))?;
                } else {
                    print_table(&mut out, &serde_json::from_str::<Vec<_>>(list.get())?, columns)?;
                }
                out.flush()?;
                let extras =
                    answer.members()?.into_iter().filter(|(key, _)| *key != "total" || list.get() == "[]");
                extras.for_each(|(key, value)| terminal::tell(&format!("{key}: {}", show(&value))));
            }
            None if self.reading.json => out.json(&answer.0)?,
            None => out.facts(
                answer
                    .members()?
                    .iter()
                    .map(|(key, value)| (*key, Some(lines_of(value)).filter(|it| !it.is_empty()))),
            )?,
        }
        out.flush()
    }
}

fn print_table(out: &mut Output, rows: &[Value], columns: [&'static str; 4]) -> Result<()> {
    let title = |keys: &str| {
        &*keys.split('+').next().unwrap_or(keys).replace("Name", "").replace("full", "").to_uppercase().leak()
    };
    let mut table = Table::new(columns.map(|keys| Column::left(title(keys)).at_most(70)));
    let mut app = &Value::Null;
    for row in rows {
        if !columns.contains(&"app") && std::mem::replace(&mut app, &row["app"]) != &row["app"] {
            table.row([
                Cell::new(show(app), style::STRONG),
                Cell::plain(""),
                Cell::plain(""),
                Cell::plain(""),
            ]);
        }
        table.row(columns.map(|keys| cell(row, keys)));
    }
    table.print(out)
}

fn cell(row: &Value, keys: &str) -> Cell {
    let labelled = |keys: &str| {
        let parts = keys.split('+').filter_map(|key| match &row[key] {
            Value::Null | Value::Bool(false) => None,
            Value::Bool(true) => Some(key.to_owned()),
            Value::Array(items) if items.is_empty() => None,
            Value::String(text) if key == "redirectTo" => Some(format!("→ {text}")),
            Value::String(text) if !matches!(key, "title" | "condition" | "outlet") => Some(text.clone()),
            value => Some(format!("{key}: {}", show(value))),
        });
        parts.collect::<Vec<_>>().join("; ")
    };
    match keys {
        "file" if row["line"].is_number() => {
            Cell::new(format!("{}:{}", show(&row["file"]), row["line"]), style::DIM)
        }
        "fullPath" => {
            let indent = "  ".repeat(row["depth"].as_u64().unwrap_or(0) as usize);
            Cell::plain(indent + row[keys].as_str().unwrap_or("(unresolved)"))
        }
        "where" => Cell::plain(match (row["providedIn"].as_str(), row["injectedBy"].as_str()) {
            (Some(scope), _) => format!("provided in {scope}"),
            (_, Some(user)) => format!("injected by {user}"),
            _ => String::new(),
        }),
        "notes" => Cell::plain(labelled("lazy+guards+resolvers+title+outlet+condition+unresolved")),
        _ if keys.contains('+') => Cell::plain(labelled(keys)),
        _ => Cell::plain(show(&row[keys])),
    }
}

fn lines_of(value: &Value) -> String {
    value
        .as_array()
        .map_or_else(|| show(value), |items| items.iter().map(show).collect::<Vec<_>>().join("\n"))
}

fn show(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(show).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            let shown = fields.iter().filter(|(_, value)| !value.is_null());
            shown.map(|(key, value)| format!("{key}={}", show(value))).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}
