//! The tools that an audit calls, and how their answers become findings.

use anyhow::Result;
use oriel_angular_scan::lint::Severity;
use oriel_angular_scan::tools::ANALOG;
use oriel_tool::Context;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Area, Entry, Finding, Gap, Report, accessibility};

struct Source {
    area: Area,
    tool: &'static str,
    /// The largest `limit` that it takes, if it takes one.
    limit: Option<u32>,
    /// Key numbers: their names in the audit, and their places in the tool's answer.
    numbers: &'static [(&'static str, &'static str)],
}

const fn source(area: Area, tool: &'static str) -> Source {
    Source { area, tool, limit: None, numbers: &[] }
}

const SOURCES: &[Source] = &[
    Source { limit: Some(100), numbers: &[("errors", "/total")], ..source(Area::Errors, "list_errors") },
    source(Area::Hydration, "hydration"),
    source(Area::Router, "lint_routes"),
    source(Area::Forms, "lint_forms"),
    source(Area::Http, "lint_http"),
    source(Area::Analog, "analog_lint"),
    Source {
        limit: Some(50),
        numbers: &[("cycles", "/cycles"), ("slowCycles", "/slowCycles"), ("changeDetectionMs", "/totalMs")],
        ..source(Area::ChangeDetection, "diagnose_change_detection")
    },
    source(Area::Pipes, "scan_pipe_usage"),
    source(Area::Pipes, "inspect_pipes"),
    Source {
        numbers: &[("lcp", "/lcp/value"), ("inp", "/inp/value"), ("cls", "/cls/value")],
        ..source(Area::Vitals, "web_vitals")
    },
    source(Area::Accessibility, accessibility::TOOL),
    Source { limit: Some(200), ..source(Area::Leaks, "find_leaks") },
];

/// One at a time: the page has one thread, and a heap snapshot stops it.
pub(super) async fn gather(context: &Context, page: &str, is_wanted: impl Fn(Area) -> bool) -> Report {
    let mut report = Report::default();
    for source in SOURCES {
        let Source { area, tool, numbers, .. } = *source;
        if !is_wanted(area) || (area == Area::Analog && !(ANALOG.applies)(context)) {
            continue;
        }
        let answer = match call(context, page, source).await {
            Ok(answer) => answer,
            Err(error) => {
                report.gaps.push(Gap { area, why: format!("{error:#}") });
                continue;
            }
        };
        let rows = answer[if area == Area::Errors { "errors" } else { "findings" }].as_array();
        let rows = rows.map(Vec::as_slice).unwrap_or_default();
        let images: Vec<_> =
            answer["brokenImages"].as_array().into_iter().flatten().map(broken_image).collect();
        report.findings.extend(rows.iter().chain(&images).map(|row| entry(context, page, source, row)));
        let gaps = gaps_in(source, &answer, rows.len());
        // With no recording or no collection, an empty list proves nothing.
        let was_blind =
            (area == Area::ChangeDetection && answer["cycles"] == 0) || answer["collected"] == false;
        if !was_blind {
            report.complete.insert(tool);
            let known = numbers
                .iter()
                .filter_map(|(name, at)| Some((name, answer.pointer(at).filter(|it| it.is_number())?)));
            report.numbers.extend(known.map(|(name, value)| (name.to_string(), value.clone())));
        }
        report.gaps.extend(gaps.into_iter().map(|why| Gap { area, why }));
    }
    report
}

async fn call(context: &Context, page: &str, source: &Source) -> Result<Value> {
    let arguments = on_page(page, source.tool, json!({ "limit": source.limit }));
    Ok(serde_json::from_str(&context.call(source.tool, arguments).await?)?)
}

/// What the answer says that it does not know.
fn gaps_in(source: &Source, answer: &Value, shown: usize) -> Vec<String> {
    let skipped = answer["skipped"].as_object().into_iter().flatten();
    let mut gaps: Vec<String> =
        skipped.filter_map(|(what, why)| Some(format!("{what}: {}", why.as_str()?))).collect();
    gaps.extend(answer["note"].as_str().map(str::to_owned));
    if let Some(total) = answer["total"].as_u64().filter(|total| *total > shown as u64) {
        gaps.push(format!("{} has {total} findings, of which the first {shown} are counted", source.tool));
    }
    gaps
}

fn broken_image(image: &Value) -> Value {
    json!({
        "rule": "broken-image", "severity": Severity::Warning, "at": image["at"],
        "message": format!("The image {} did not load.", image["src"]),
    })
}

fn entry(context: &Context, page: &str, source: &Source, row: &Value) -> Entry {
    let text = |key: &str| row[key].as_str().map(str::to_owned);
    let in_file = || Some(format!("{}:{}", row["file"].as_str()?, row["line"]));
    let mut calls = closer_look(source.area, row).into_iter().chain([(source.tool, json!({}))]);
    let finding = Finding {
        severity: Severity::deserialize(&row["severity"]).unwrap_or(Severity::Error),
        rule: text("rule").or(text("ngCode")).unwrap_or("error".into()),
        message: text("message").unwrap_or_default(),
        fix: text("fix").unwrap_or_default(),
        about: Default::default(),
        place: text("at").or_else(in_file).into(),
    };
    Entry {
        area: source.area,
        finding,
        next: calls.find_map(|(tool, arguments)| context.call_of(tool, on_page(page, tool, arguments))),
        source: source.tool,
    }
}

/// The call that tells more about a finding than its own tool does.
fn closer_look(area: Area, row: &Value) -> Option<(&'static str, Value)> {
    let text = |key: &str| row[key].as_str();
    Some(match area {
        Area::Errors => ("explain_error", json!({ "id": text("id")? })),
        Area::Router => {
            ("list_routes", json!({ "filter": text("message")?.split(' ').find(|it| it.starts_with('/')) }))
        }
        Area::Forms => match text("path").filter(|path| !path.is_empty()) {
            Some(path) => ("explain_field", json!({ "form": text("form")?, "path": path })),
            None => ("inspect_forms", json!({ "form": text("form")? })),
        },
        Area::Http => ("list_http_calls", json!({ "view": "waterfall" })),
        Area::Leaks => ("find_leaks", json!({ "component": text("component")? })),
        Area::ChangeDetection if text("rule") == Some("slow-cycles") => ("change_detection", json!({})),
        Area::Pipes => ("explain_pipe", json!({ "name": text("message")?.split('`').nth(1)? })),
        Area::Accessibility => ("highlight", json!({ "selector": text("selector")? })),
        Area::Vitals if text("rule") == Some("inp") => ("timeline", json!({})),
        _ => return None,
    })
}

fn on_page(page: &str, tool: &str, mut arguments: Value) -> Value {
    if !tool.starts_with("scan_") {
        arguments["page"] = page.into();
    }
    arguments
}
