use anyhow::Result;
use oriel_store::CallDetail;
use oriel_tool::json::{Path, Step};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub(super) fn tool() -> Tool {
    Tool::blocking("inspect_call", "Inspect a recorded call", Tier::Read, &super::GROUP, inspect_call)
        .listed()
}

/// Gives one call's request, response, progress and nearby stderr, and for a failed tool its definition.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    id: i64,
    /// Only this part, also inside JSON text: response.result.content[0].text.items[2]
    path: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Inspected {
    Whole(Box<Whole>),
    Part { id: i64, path: String, value: Box<RawValue> },
}

#[derive(Serialize)]
struct Whole {
    #[serde(flatten)]
    detail: CallDetail,
    #[serde(skip_serializing_if = "Option::is_none")]
    definition: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    panel: Option<String>,
}

fn inspect_call(context: &Context, Arguments { id, path }: Arguments) -> Result<Inspected> {
    let store = super::store(context)?;
    let detail = store.call(id)?;
    let definition = if detail.call.failed || path.is_some() { store.tool_definition(id)? } else { None };
    let whole = Whole { detail, definition, panel: context.panel_link(&format!("call={id}")) };
    let Some(path) = path else { return Ok(Inspected::Whole(whole.into())) };

    let path = within_message(path.parse()?);
    let value = RawValue::from_string(path.select(&serde_json::to_string(&whole)?)?)?;
    Ok(Inspected::Part { id, path: path.to_string(), value })
}

/// A path that starts inside a message, such as `result.content`, can mean only one thing.
fn within_message(path: Path) -> Path {
    let outer: &[&str] = match path.steps().first() {
        Some(Step::Key(key)) => match &**key {
            "result" => &["response"],
            "content" | "structuredContent" => &["response", "result"],
            "params" => &["request"],
            "arguments" => &["request", "params"],
            _ => &[],
        },
        _ => &[],
    };
    outer.iter().map(|key| Step::Key((*key).into())).chain(path.steps().iter().cloned()).collect()
}
