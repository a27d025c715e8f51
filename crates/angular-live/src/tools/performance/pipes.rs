//! `inspect_pipes`, which is also the live half of `explain_pipe`.

use anyhow::Result;
use oriel_angular_scan::lint::Severity::Warning;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Finding, Place, how_to_start, typed};
use crate::page::Page;

const CHURN_RUN: u64 = 20;
const RESUBSCRIBE_RUN: u64 = 3;

/// The live page's pipes: instances by component and, after record_pipes, calls, time, last values and faults.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Inspect {
    /// Its name in templates, or its class. Default: all
    name: Option<String>,
}

#[derive(Deserialize)]
struct Facts {
    recording: bool,
    pipes: Vec<Pipe>,
}

#[derive(Serialize, Deserialize)]
struct Pipe {
    name: String,
    pure: bool,
    #[serde(flatten)]
    figures: Map<String, Value>,
    uses: Vec<Use>,
}

/// In all instances of one component.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Use {
    component: String,
    #[serde(flatten)]
    place: Place,
    instances: u64,
    #[serde(skip_serializing)]
    stale: u64,
    #[serde(skip_serializing)]
    duplicates: u64,
    #[serde(skip_serializing)]
    equal_run: u64,
    #[serde(skip_serializing)]
    switch_run: u64,
}

pub(super) async fn inspect(context: Context, page: Page, arguments: Inspect) -> Result<Value> {
    let Facts { recording, pipes } = typed(page.ask("pipes", arguments).await?)?;
    let findings: Vec<_> =
        pipes.iter().flat_map(|pipe| pipe.uses.iter().flat_map(|it| check(pipe, it))).collect();
    let mut answer = json!({ "recording": recording, "findings": findings, "pipes": pipes });
    if pipes.iter().any(|pipe| !pipe.figures.contains_key("calls")) {
        answer["skipped"]["calls"] = match recording {
            true => "a pipe whose transform is a field, and no method, is not recorded".into(),
            false => format!(
                "not recorded; {}",
                how_to_start(&context, "record_pipes", json!({ "action": "start" }))
            )
            .into(),
        };
    }
    Ok(answer)
}

fn check(pipe: &Pipe, used: &Use) -> Vec<Finding> {
    let Use { component, stale, duplicates, equal_run, switch_run, .. } = used;
    let is_async = pipe.name == "async";
    let rules = [
        (
            *stale > 0,
            "pipe-stale",
            "shows an old result: its input was changed in place, which a pure pipe does not see".into(),
            "Pass a changed copy.",
        ),
        (
            !is_async && *equal_run >= CHURN_RUN,
            "pipe-churn",
            format!("ran {equal_run} times in a row with an equal result"),
            if pipe.pure {
                "Keep its input in a field or a computed."
            } else {
                "Make it pure, or use a computed."
            },
        ),
        (
            is_async && *duplicates > 0,
            "async-duplicate",
            "subscribes more than once to one observable".into(),
            "Subscribe once, with @let or toSignal().",
        ),
        (
            is_async && *switch_run >= RESUBSCRIBE_RUN,
            "async-resubscribes",
            format!("got a new observable in {switch_run} checks in a row, and subscribed again each time"),
            "Keep the observable in a field.",
        ),
    ];
    let found = rules.into_iter().filter(|(holds, ..)| *holds);
    found
        .map(|(_, rule, what, fix): (_, _, String, _)| Finding {
            rule,
            severity: Warning,
            message: format!("`{}` in {component} {what}.", pipe.name),
            fix,
            component: Some(component.clone()),
            place: used.place.clone(),
        })
        .collect()
}
