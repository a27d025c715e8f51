//! Change detection, leaks, pipes, start-up and web vitals.

mod cycles;
mod diagnosis;
mod heap;
mod leaks;
mod loading;
mod pipes;
mod trace;

use anyhow::{Context as _, Result};
use oriel_angular_scan::lint::Severity;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{page_tool, question_tool};

pub(super) fn tools() -> Vec<Tool> {
    use Tier::{Action, Read};
    let performance = [
        question_tool::<cycles::Record>(
            "record_change_detection",
            "Record change detection",
            Action,
            "recordCycles",
        )
        .only_observes(),
        page_tool("change_detection", "Profile change detection", Read, cycles::report).listed(),
        page_tool("diagnose_change_detection", "Diagnose change detection", Read, diagnosis::diagnose),
        question_tool::<TrackSubscriptions>(
            "track_subscriptions",
            "Track subscriptions",
            Action,
            "trackSubscriptions",
        )
        .only_observes(),
        page_tool("find_leaks", "Find memory leaks", Read, leaks::find),
        page_tool("startup_timing", "Time the app's start", Read, loading::startup),
        page_tool("web_vitals", "Rate the web vitals", Read, loading::vitals),
    ];
    let pipes = [
        question_tool::<RecordPipes>("record_pipes", "Record pipe calls", Action, "recordPipes")
            .only_observes(),
        page_tool("inspect_pipes", "Inspect live pipes", Read, pipes::inspect),
    ];
    let performance = performance.map(|tool| tool.inspector("performance"));
    performance.into_iter().chain(pipes.map(|tool| tool.inspector("pipes"))).collect()
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Switch {
    Start,
    Stop,
}

/// Notes the live page's RxJS subscriptions from now on, and after a reload, for find_leaks.
#[derive(Serialize, Deserialize, JsonSchema)]
struct TrackSubscriptions {
    action: Switch,
}

/// Counts and times the live page's pipe calls from zero, and after a reload, for explain_pipe.
#[derive(Serialize, Deserialize, JsonSchema)]
struct RecordPipes {
    action: Switch,
}

#[derive(Serialize)]
struct Finding {
    rule: &'static str,
    severity: Severity,
    message: String,
    fix: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    component: Option<String>,
    #[serde(flatten)]
    place: Place,
}

/// What the probe's `$at` has become, or what Oriel will make of its `$selector`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Place {
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    #[serde(rename = "$selector", skip_serializing_if = "Option::is_none")]
    selector: Option<String>,
}

pub(super) fn typed<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_json::from_value(answer).context("the page's answer is not usable")
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn rounded(ms: f64) -> f64 {
    (ms * 100.0).round() / 100.0
}

/// How a recording is started from here: by a call or, where that is off, by a person.
fn how_to_start(context: &Context, tool: &str, arguments: Value) -> String {
    context
        .mention(tool, arguments)
        .map_or("have a person start the recording in Oriel's panel".into(), |call| format!("call {call}"))
}
