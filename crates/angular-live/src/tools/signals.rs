//! Signals: the graph, watching one, and writing one.

use anyhow::{Result, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{page_tool, question_tool};
use crate::masking::mask_at;
use crate::page::Page;

const FROZEN: &str = "It read no signal, so it will never run again: what it depends on is not a signal.";

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        page_tool("inspect_signals", "Inspect signals", Tier::Read, inspect).listed(),
        page_tool("watch_signal", "Watch a signal", Tier::Action, watch).only_observes(),
        question_tool::<Set>("set_signal", "Set a signal", Tier::Action, "setSignal").listed(),
    ];
    tools.map(|tool| tool.inspector("signals")).into()
}

/// Live signals, computeds and effects: value, what each reads, whether it is stale, and file:line.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Inspect {
    /// Id, class or tag; a service; or root. Default: all
    component: Option<String>,
    selector: Option<String>,
    /// Only this id or name, and its neighbours
    node: Option<String>,
    history: Option<bool>,
}

async fn inspect(context: Context, page: Page, arguments: Inspect) -> Result<Value> {
    let mut answer = page.ask("signals", arguments).await?;
    explain_nodes(&context, &mut answer);
    Ok(answer)
}

/// Masks each value by its signal's name, and points out a computed that can never change.
pub(super) fn explain_nodes(context: &Context, holder: &mut Value) {
    for node in holder.get_mut("nodes").and_then(Value::as_array_mut).into_iter().flatten() {
        let name = node["name"].as_str().unwrap_or_default().to_owned();
        // What comes before the first dot is the class.
        let field = name.split_once('.').map_or(name.as_str(), |(_, field)| field);
        // A resource's computed has a value before its first run.
        let has_run = node["value"] != "[UNSET]" && node["changes"] != 0;
        if node["kind"] == "computed"
            && has_run
            && node["reads"].as_array().is_some_and(Vec::is_empty)
            && node.get("value").is_some()
        {
            node["finding"] = FROZEN.into();
        }
        if let Some(value) = node.get_mut("value") {
            mask_at(context, field, value);
        }
        for write in node.get_mut("history").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(value) = write.get_mut("value") {
                mask_at(context, field, value);
            }
        }
    }
}

/// Records a live signal's changes, for inspect_signals and list_console, until the page reloads.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Watch {
    /// An id or a name from inspect_signals, such as Cart.items
    node: Option<String>,
    /// False stops it or, without a node, every watch
    watch: Option<bool>,
    /// Also record where each write came from
    stacks: Option<bool>,
}

async fn watch(_: Context, page: Page, arguments: Watch) -> Result<Value> {
    ensure!(arguments.node.is_some() || arguments.watch == Some(false), "name the signal in `node`");
    page.ask("watchSignal", arguments).await
}

/// Sets a writable signal or resource of a live component or service. A path into its value sets a changed copy.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Set {
    /// Id, class or tag, or a service
    component: String,
    /// A name or a path
    property: String,
    #[serde(default)]
    value: Value,
}
