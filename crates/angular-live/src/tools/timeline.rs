//! `timeline`: what every collector recorded, in the order in which it began.

use std::collections::BTreeMap;

use anyhow::Result;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::page_tool;
use super::typed;
use crate::page::Page;

/// Each kind, and the tool that explains its entries. A kind is off when its tool is.
const KINDS: [(&str, &str); 7] = [
    ("input", "timeline"),
    ("navigation", "explain_navigation"),
    ("http", "list_http_calls"),
    ("store", "ngrx_history"),
    ("form", "list_form_changes"),
    ("error", "explain_error"),
    ("cycle", "change_detection"),
];

pub(super) fn tools() -> Vec<Tool> {
    vec![page_tool("timeline", "What happened, in order", Tier::Read, timeline).listed()]
}

/// Input, navigations, HTTP, store actions, form changes, errors and slow cycles, oldest first.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// 1: since the last click or key
    #[schemars(range(min = 1))]
    inputs: Option<usize>,
    /// An earlier position
    after: Option<u64>,
    #[schemars(extend("items" = { "enum": KINDS.map(|(kind, _)| kind) }))]
    kinds: Option<Vec<String>>,
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Deserialize)]
struct Facts {
    events: Vec<Event>,
    dropped: BTreeMap<String, u64>,
    position: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    /// Since the first event of the answer.
    #[serde(default)]
    at_ms: i64,
    kind: String,
    what: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    ms: Option<serde_json::Number>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    failed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Value>,
    /// Its kind, for an entry of a store.
    #[serde(skip_serializing)]
    store: Option<String>,
    #[serde(skip_serializing)]
    time: f64,
    #[serde(skip_serializing)]
    order: u64,
    #[serde(skip_serializing)]
    position: u64,
}

async fn timeline(context: Context, page: Page, arguments: Arguments) -> Result<Value> {
    let Facts { mut events, mut dropped, position } = typed(page.ask("timeline", ()).await?)?;
    events.sort_by_key(|it| (it.time as i64, it.order, it.position));
    let mut answer = json!({ "position": position });
    if let Some(count) = arguments.inputs {
        let inputs = events.iter().enumerate().rev().filter(|(_, it)| it.kind == "input");
        match inputs.take(count).last() {
            Some((first, _)) => drop(events.drain(..first)),
            None => {
                answer["note"] = "There has been no input since the page loaded, so this is all of it.".into()
            }
        }
    }
    // A position past the newest is from before a reload.
    let after = arguments.after.filter(|after| *after <= position).unwrap_or(0);
    let wanted = KINDS
        .into_iter()
        .filter(|(kind, _)| arguments.kinds.iter().all(|all| all.iter().any(|it| it == kind)));
    let (on, off): (Vec<_>, Vec<_>) =
        wanted.partition(|(_, tool)| context.call_of(tool, Value::Null).is_some());
    let is_shown = |kind: &str| on.iter().any(|(it, _)| *it == kind);
    events.retain(|it| it.position > after && is_shown(&it.kind));
    dropped.retain(|kind, _| is_shown(kind));

    let (total, limit) = (events.len(), arguments.limit.unwrap_or(50));
    // From a given start the first matter most, and otherwise the newest.
    if arguments.inputs.is_some() || arguments.after.is_some() {
        events.truncate(limit);
    } else {
        events.drain(..total.saturating_sub(limit));
    }
    let start = events.first().map(|it| it.time as i64);
    events.iter_mut().for_each(|it| it.at_ms = (it.time as i64).saturating_sub(start.unwrap_or(0)));
    for (kind, tool) in on {
        if kind != "input" && events.iter().any(|it| it.kind == kind) {
            answer["explainWith"][kind] = tool.into();
        }
    }
    if events.iter().rev().find_map(|it| it.store.as_deref()) == Some("redux") {
        answer["explainWith"]["store"] = "redux_inspect_stores".into();
    }
    for (kind, tool) in off {
        answer["skipped"][kind] = format!("{tool} is not available").into();
    }
    answer["total"] = total.into();
    answer["dropped"] = json!(dropped);
    answer["startTime"] = json!(start);
    answer["events"] = json!(events);
    Ok(answer)
}
