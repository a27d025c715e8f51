//! `inspect_pipes`, which is also the live half of `explain_pipe`.

use anyhow::Result;
use oriel_angular_scan::lint::Severity::Warning;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Finding, Place, Rule, how_to_start, reported, typed};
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
    let findings =
        reported(&context, pipes.iter().flat_map(|pipe| pipe.uses.iter().flat_map(|it| check(pipe, it))));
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

/// What the pipe does wrong in that component, if anything.
type Check = fn(&Pipe, &Use) -> Option<String>;

const RULES: [(Rule, Check); 4] = [
    (Rule { id: "pipe-stale", severity: Warning, fix: "Pass a changed copy." }, |_, it| {
        let fault = "shows an old result: its input was changed in place, which a pure pipe does not see";
        (it.stale > 0).then(|| fault.into())
    }),
    (
        Rule {
            id: "pipe-churn",
            severity: Warning,
            fix: "Make the pipe pure, and keep its input in a field or a computed.",
        },
        |pipe, Use { equal_run, .. }| {
            // A library's impure pipe, such as `async` or `translate`, is meant to run in each check.
            let is_changeable = pipe.pure || pipe.figures.contains_key("at");
            (is_changeable && *equal_run >= CHURN_RUN)
                .then(|| format!("ran {equal_run} times in a row with an equal result"))
        },
    ),
    (
        Rule { id: "async-duplicate", severity: Warning, fix: "Subscribe once, with @let or toSignal()." },
        |pipe, it| {
            (pipe.name == "async" && it.duplicates > 0)
                .then(|| "subscribes more than once to one observable".into())
        },
    ),
    (
        Rule { id: "async-resubscribes", severity: Warning, fix: "Keep the observable in a field." },
        |pipe, Use { switch_run, .. }| {
            (pipe.name == "async" && *switch_run >= RESUBSCRIBE_RUN).then(|| {
                format!(
                    "got a new observable in {switch_run} checks in a row, and subscribed again each time"
                )
            })
        },
    ),
];

pub(super) fn rules() -> [Rule; 4] {
    RULES.map(|(rule, _)| rule)
}

fn check(pipe: &Pipe, used: &Use) -> impl Iterator<Item = Finding> {
    RULES.into_iter().filter_map(|(rule, check)| {
        let message = format!("`{}` in {} {}.", pipe.name, used.component, check(pipe, used)?);
        Some(rule.finding(message, used.place.clone()).with("component", &used.component))
    })
}
