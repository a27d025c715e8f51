//! A render's answer, for a person.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::terminal::{Cell, Output, style};

const MAX_TEXT_LINES: usize = 40;
const MAX_ENTRIES: usize = 20;
const LISTS: [(&str, &str); 15] = [
    ("consoleMessages", "Console"),
    ("logs", "Logged to the host"),
    ("toolCalls", "Tool calls"),
    ("unmappedToolCalls", "Tool calls with no mock"),
    ("resourceReads", "Resource reads"),
    ("samplingRequests", "Sampling requests"),
    ("unmappedRequests", "Other requests with no mock"),
    ("unusedMocks", "Unused mocks"),
    ("openLinkAttempts", "Links"),
    ("downloads", "Downloads"),
    ("messages", "Messages"),
    ("modelContextUpdates", "Model context updates"),
    ("displayModeRequests", "Display mode requests"),
    ("viewStates", "View states"),
    ("appToolCalls", "Calls of the panel's own tools"),
];

pub fn print(out: &mut Output, answer: &Value, screenshot: Option<&Path>) -> Result<()> {
    let is_ok = answer["ok"] == true;
    let verdict =
        if is_ok { ("The panel renders.", style::GOOD) } else { ("The panel has faults.", style::BAD) };
    out.cell(&Cell::new(verdict.0, verdict.1))?;
    if let Some(file) = screenshot.filter(|_| answer["screenshot"].is_string()) {
        out.note(&format!("Saved {}", file.display()))?;
    }
    for step in items(&answer["steps"]) {
        section(
            out,
            &format!("Text after step {}", step["step"]),
            words(&step["text"]).lines(),
            MAX_TEXT_LINES,
        )?;
    }
    section(out, "Text", words(&answer["text"]).lines(), MAX_TEXT_LINES)?;
    for (key, title) in LISTS {
        section(out, title, items(&answer[key]).map(entry), MAX_ENTRIES)?;
    }
    section(out, "Notes", items(&answer["notes"]).map(words), usize::MAX)?;
    section(out, "Still busy at the cap", items(&answer["busy"]).map(words), usize::MAX)?;
    section(out, "Errors", items(&answer["errors"]).flat_map(|error| words(error).lines()), MAX_TEXT_LINES)?;

    if let Some(step) = answer.get("failedStep") {
        let near = items(&step["nearMatches"]).map(|near| format!("near match: {}", words(near)));
        let title = format!("Step {} failed: {}", step["step"], words(&step["action"]));
        section(out, &title, [words(&step["reason"]).to_owned()].into_iter().chain(near), usize::MAX)?;
    }
    section(out, "Visual difference", words(&answer["visualDifference"]).lines(), usize::MAX)?;
    for (index, finding) in items(&answer["findings"]).enumerate() {
        if index == 0 {
            out.heading("Findings", "")?;
        }
        let colour = if finding["severity"] == "error" { style::BAD } else { style::WAITING };
        let label = format!("  {} {}: ", words(&finding["severity"]), words(&finding["kind"]));
        out.cell(&Cell::new(label, colour).followed_by(words(&finding["message"]), style::PLAIN))?;
    }
    Ok(())
}

/// A section with a limit also keeps each line within the terminal.
fn section(
    out: &mut Output,
    title: &str,
    lines: impl Iterator<Item: AsRef<str>>,
    limit: usize,
) -> Result<()> {
    let lines: Vec<_> =
        lines.map(|line| Cell::plain(format!("  {}", line.as_ref().replace('\t', "  ")))).collect();
    if !lines.is_empty() {
        out.heading(title, "")?;
    }
    for line in lines.iter().take(limit) {
        if limit == usize::MAX { out.cell(line) } else { out.fitted_cell(line) }?;
    }
    match lines.len().saturating_sub(limit) {
        0 => Ok(()),
        more => out.note(&format!("  … and {more} more; --json has them all")),
    }
}

fn entry(value: &Value) -> String {
    match (value["level"].as_str(), value["text"].as_str()) {
        (Some(level), Some(text)) => format!("{level}: {}", text.lines().next().unwrap_or_default()),
        _ => value.to_string(),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
