//! A step of `interact`: as it is written, and checked.

use anyhow::{Context, Result, bail, ensure};
use oriel_browser::Act;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::host::{self, Mock, Push};
use crate::{Viewport, parse};

const MAX_STEPS: usize = 500;
/// What the host does, beside a person's input.
const PUSHES: [&str; 7] =
    ["resize", "result", "hostContext", "cancel", "listTools", "callTool", "listChanged"];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Step {
    action: Action,
    /// {tool, result} or a list; each used once
    respond_with: Option<Value>,
    /// Return the text after this step
    #[serde(default)]
    text: bool,
    #[serde(default)]
    screenshot: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Action {
    #[schemars(extend("enum" = Act::types_and(&PUSHES)))]
    r#type: String,
    /// CSS, text=…, label=… or role=button[name="…"]
    selector: Option<String>,
    /// Text, key, option, boolean; text or ms to wait for; what to push
    #[serde(default)]
    value: Value,
}

pub(crate) struct Planned {
    /// Such as `click #save`. It leaves out the value, which may be a password.
    pub name: String,
    pub deed: Deed,
    pub responses: Vec<Mock>,
    pub wants_text: bool,
    pub wants_screenshot: bool,
}

pub(crate) enum Deed {
    Act(Act),
    Push(Push),
}

/// A fault in any step is found before the first one runs.
pub(crate) fn plan(steps: Vec<Step>) -> Result<Vec<Planned>> {
    ensure!(steps.len() <= MAX_STEPS, "there are more than {MAX_STEPS} steps");
    let plan_one = |(index, Step { action, respond_with, text, screenshot })| {
        let name =
            [&*action.r#type].into_iter().chain(action.selector.as_deref()).collect::<Vec<_>>().join(" ");
        let which = format!("step {} ({name})", index + 1);
        Ok(Planned {
            deed: action.deed().context(which.clone())?,
            responses: Mock::parse_all("respondWith", respond_with.unwrap_or_default()).context(which)?,
            name,
            wants_text: text,
            wants_screenshot: screenshot,
        })
    };
    steps.into_iter().enumerate().map(plan_one).collect()
}

impl Action {
    fn deed(self) -> Result<Deed> {
        let Self { r#type, selector, value } = self;
        if let Some(act) = Act::parse(&r#type, selector.as_deref(), &value)? {
            return Ok(Deed::Act(act));
        }
        Ok(Deed::Push(match &*r#type {
            "cancel" => Push::Cancel(parse("value", value)?),
            "listTools" => Push::ListTools,
            known if PUSHES.contains(&known) && value.is_null() => bail!("this action needs a value"),
            "resize" => Push::Resize(parse::<Viewport>("value", value)?.checked()?),
            "result" => Push::Result(host::tool_result(value)),
            "hostContext" => Push::Context(host::checked_context(parse("value", value)?)?),
            "callTool" => Push::CallTool(parse("value", value)?),
            "listChanged" => Push::ListChanged(parse("value", value)?),
            _ => bail!("its type must be one of {}", Act::types_and(&PUSHES).join(", ")),
        }))
    }
}
