//! Change detection, leaks, pipes, start-up and web vitals.

mod cycles;
mod diagnosis;
mod heap;
mod leaks;
mod loading;
mod pipes;
mod trace;

use oriel_angular_scan::lint::live::LiveRules;
use oriel_store::units::counted;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::finding::{Finding, Place, Rule, reported};
use super::{listing, page_tool, question_tool, typed};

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

pub(super) fn rules() -> [LiveRules; 4] {
    let page = "live-performance.md";
    [
        listing("diagnose_change_detection", page, diagnosis::RULES),
        listing("find_leaks", page, leaks::RULES),
        listing("inspect_pipes", page, pipes::rules()),
        listing("web_vitals", page, loading::rules()),
    ]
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

fn rounded(ms: f64) -> f64 {
    (ms * 100.0).round() / 100.0
}

/// How a recording is started from here: by a call or, where that is off, by a person.
fn how_to_start(context: &Context, tool: &str, arguments: Value) -> String {
    context
        .mention(tool, arguments)
        .map_or("have a person start the recording in Oriel's panel".into(), |call| format!("call {call}"))
}
