//! Components: the tree, one in detail, and writing a property.

use oriel_tool::{Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::question_tool;

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        question_tool::<List>("list_components", "List live components", Tier::Read, "components").listed(),
        question_tool::<Inspect>("inspect_component", "Inspect a component", Tier::Read, "component")
            .listed(),
        question_tool::<Set>(
            "set_component_property",
            "Set a component's property",
            Tier::Action,
            "setProperty",
        ),
    ];
    tools.map(|tool| tool.inspector("components")).into()
}

/// The page's component tree as an outline of class, tag, id and directives, with each class's file:line.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct List {
    /// Text, <tag> or [directive]; matches keep their ancestors
    filter: Option<String>,
    #[schemars(range(min = 1))]
    depth: Option<u32>,
    directive_hosts: Option<bool>,
    libraries: Option<bool>,
}

/// A live component's inputs, outputs, properties, services and file:line. Runs no getter; `path` opens what is $collapsed.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Inspect {
    /// Id, class or tag
    component: String,
    /// Such as items.0.name
    path: Option<String>,
    #[schemars(range(min = 1, max = 5))]
    depth: Option<u32>,
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<u32>,
}

/// Assigns a plain property of a live component, and runs change detection. For a signal, use set_signal.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Set {
    /// Id, class or tag
    component: String,
    /// A name or a path
    property: String,
    /// Any JSON; null if left out
    #[serde(default)]
    value: Value,
}
