//! A step of `interact`: as it is written, and checked.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use oriel_browser::Input;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::host::{self, Mock, Push};
use crate::parse;

const MAX_STEPS: usize = 500;
const PATIENCE: Duration = Duration::from_secs(3);
const MAX_WAIT: Duration = Duration::from_secs(60);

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
    r#type: Kind,
    /// CSS, text=…, label=… or role=button[name="…"]
    selector: Option<String>,
    /// Text, key, option, boolean; text or ms to wait for; what to push
    #[serde(default)]
    value: Value,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Click,
    Fill,
    Press,
    Select,
    Check,
    Hover,
    Wait,
    Result,
    HostContext,
    Cancel,
    ListTools,
    CallTool,
    ListChanged,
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
    Input { selector: Option<String>, input: Input, patience: Duration },
    Pause(Duration),
    Push(Push),
}

/// A fault in any step is found before the first one runs.
pub(crate) fn plan(steps: Vec<Step>) -> Result<Vec<Planned>> {
    ensure!(steps.len() <= MAX_STEPS, "there are more than {MAX_STEPS} steps");
    let plan_one = |(index, Step { action, respond_with, text, screenshot })| {
        let kind = serde_json::to_value(action.r#type)?;
        let name = kind.as_str().into_iter().chain(action.selector.as_deref()).collect::<Vec<_>>().join(" ");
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
        let Self { r#type: kind, mut selector, value } = self;
        let mut patience = PATIENCE;
        let input = match (kind, value) {
            (Kind::Click, _) => Input::Click,
            (Kind::Hover, _) => Input::Hover,
            (Kind::Fill, value) => Input::Fill(words(value)?),
            (Kind::Press, value) => Input::Press(words(value)?.parse()?),
            (Kind::Select, Value::Array(all)) => {
                Input::Select(all.into_iter().map(words).collect::<Result<_>>()?)
            }
            (Kind::Select, one) => Input::Select(vec![words(one)?]),
            (Kind::Check, value) => Input::Check(parse::<Option<bool>>("value", value)?.unwrap_or(true)),
            (Kind::Wait, Value::Number(ms)) => {
                patience = Duration::from_millis(parse("value", ms.into())?);
                ensure!(patience <= MAX_WAIT, "a wait lasts {} s at most", MAX_WAIT.as_secs());
                if selector.is_none() {
                    return Ok(Deed::Pause(patience));
                }
                Input::Wait(None)
            }
            (Kind::Wait, Value::Null) => Input::Wait(None),
            (Kind::Wait, text) => {
                selector.get_or_insert_with(|| "body".into());
                Input::Wait(Some(words(text)?))
            }
            (kind, value) => return push(kind, value).map(Deed::Push),
        };
        ensure!(selector.is_some() || matches!(input, Input::Press(_)), "it needs a selector");
        Ok(Deed::Input { selector, input, patience })
    }
}

fn push(kind: Kind, value: Value) -> Result<Push> {
    Ok(match kind {
        Kind::Cancel => Push::Cancel(parse("value", value)?),
        Kind::ListTools => Push::ListTools,
        _ if value.is_null() => bail!("it needs a value"),
        Kind::HostContext => Push::Context(host::checked_context(parse("value", value)?)?),
        Kind::CallTool => Push::CallTool(parse("value", value)?),
        Kind::ListChanged => Push::ListChanged(parse("value", value)?),
        _ => Push::Result(host::tool_result(value)),
    })
}

fn words(value: Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => bail!("it needs text as its value"),
    }
}
