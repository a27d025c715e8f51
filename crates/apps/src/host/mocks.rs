//! Prepared answers to what a real host would pass on.

use anyhow::{Context, Result, bail, ensure};
use oriel_tool::json::Exact;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Outcome, RpcError};
use crate::parse;

const OTHER_METHODS: [&str; 4] =
    ["sampling/createMessage", "resources/list", "resources/templates/list", "prompts/list"];

/// A prepared result or error for requests of one kind.
#[derive(Debug, Clone)]
pub struct Mock {
    method: String,
    /// The tool's name or the resource's URI.
    subject: Value,
    /// `None` answers whatever the arguments are.
    arguments: Option<Exact>,
    /// `None` leaves the request open.
    outcome: Option<Outcome>,
    origin: Origin,
    is_used: bool,
}

/// In order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Step,
    Standing,
    Recording,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    tool: Option<String>,
    resource: Option<String>,
    method: Option<String>,
    arguments: Option<Map<String, Value>>,
    result: Option<Value>,
    error: Option<String>,
    #[serde(default)]
    pending: bool,
}

impl Mock {
    /// A list of mocks, one mock, or results by the names of their tools.
    pub fn parse_all(name: &str, value: Value) -> Result<Vec<Self>> {
        let is_one = ["tool", "resource", "method"].iter().any(|key| value[key].is_string());
        let written = match value {
            Value::Null => Vec::new(),
            Value::Object(_) if is_one || value.get("result").is_some() => vec![value],
            Value::Object(all) => {
                all.into_iter().map(|(tool, it)| json!({ "tool": tool, "result": it })).collect()
            }
            other => parse(name, other)?,
        };
        let parse_one = |(index, one)| {
            let name = format!("{name}[{index}]");
            parse::<Written>(&name, one)?.into_mock().context(name)
        };
        written.into_iter().enumerate().map(parse_one).collect()
    }

    /// Answers this very request as it was answered before.
    pub fn recorded(method: &str, params: &Value, outcome: Outcome) -> Self {
        Self {
            method: method.into(),
            subject: subject(method, params).clone(),
            arguments: Some(arguments(params)),
            outcome: Some(outcome),
            origin: Origin::Recording,
            is_used: false,
        }
    }

    /// Whether it fits the request, used or not. Arguments, if it has any, must be equal in full.
    pub fn matches(&self, method: &str, params: &Value) -> bool {
        self.method == method
            && self.subject == *subject(method, params)
            && self.arguments.as_ref().is_none_or(|own| *own == arguments(params))
    }
}

impl Written {
    fn into_mock(self) -> Result<Mock> {
        let (method, subject) = match (self.tool, self.resource, self.method) {
            (Some(tool), None, None) => ("tools/call".into(), tool.into()),
            (None, Some(uri), None) => ("resources/read".into(), uri.into()),
            (None, None, Some(method)) => {
                ensure!(
                    OTHER_METHODS.contains(&&*method),
                    "its method must be one of {}",
                    OTHER_METHODS.join(", ")
                );
                (method, Value::Null)
            }
            _ => bail!("it needs exactly one of tool, resource and method"),
        };
        let outcome = match (self.result, self.error, self.pending) {
            (Some(result), None, false) => Some(Ok(whole(&method, &subject, result))),
            (None, Some(message), false) => Some(Err(RpcError::internal(message))),
            (None, None, true) => None,
            _ => bail!("it needs either a result or an error, or pending: true"),
        };
        let arguments = self.arguments.map(|it| arguments(&json!({ "arguments": it })));
        Ok(Mock { method, subject, arguments, outcome, origin: Origin::Standing, is_used: false })
    }
}

pub(super) struct Mocks(Vec<Mock>);

impl Mocks {
    pub fn new(mocks: Vec<Mock>) -> Self {
        Self(mocks)
    }

    pub fn queue(&mut self, mocks: Vec<Mock>) {
        self.0.extend(mocks.into_iter().map(|mock| Mock { origin: Origin::Step, ..mock }));
    }

    /// Matches answer in their order. A step's answers once; of the others, the last goes on answering.
    /// One for these very arguments comes before one for any.
    pub fn answer(&mut self, method: &str, params: &Value) -> Option<(Option<Outcome>, &'static str)> {
        let is_spent = |mock: &Mock| mock.is_used && mock.origin == Origin::Step;
        let matches =
            self.0.iter_mut().enumerate().filter(|(_, it)| !is_spent(it) && it.matches(method, params));
        let (_, mock) = matches.min_by_key(|(index, mock)| {
            let is_general = mock.origin != Origin::Step && mock.arguments.is_none();
            (mock.origin, is_general, if mock.is_used { usize::MAX - index } else { *index })
        })?;
        mock.is_used = true;
        Some((mock.outcome.clone(), ["respondWith", "mocks", "recording"][mock.origin as usize]))
    }

    pub fn resources(&self) -> Vec<Value> {
        let mut uris: Vec<_> =
            self.0.iter().filter(|it| it.method == "resources/read").map(|it| &it.subject).collect();
        uris.sort_by_key(|uri| uri.as_str());
        uris.dedup();
        uris.into_iter().map(|uri| json!({ "uri": uri, "name": uri })).collect()
    }

    pub fn unused(&self) -> Vec<Value> {
        let unused = self.0.iter().filter(|mock| !mock.is_used && mock.origin != Origin::Recording);
        let describe = |mock: &Mock| match mock.method.as_str() {
            "tools/call" => json!({ "tool": mock.subject }),
            "resources/read" => json!({ "resource": mock.subject }),
            method => json!({ "method": method }),
        };
        unused.map(describe).collect()
    }
}

fn subject<'a>(method: &str, params: &'a Value) -> &'a Value {
    match method {
        "tools/call" => &params["name"],
        "resources/read" => &params["uri"],
        _ => &params["cursor"],
    }
}

/// JavaScript cannot tell 1.0 from 1.
fn arguments(params: &Value) -> Exact {
    Exact::parse(&params.get("arguments").filter(|it| !it.is_null()).map_or("{}".into(), Value::to_string))
}

/// Completes a result that is given bare.
fn whole(method: &str, uri: &Value, result: Value) -> Value {
    match (method, result) {
        ("tools/call", result) => tool_result(result),
        ("resources/read", Value::String(text)) => json!({ "contents": [{ "uri": uri, "text": text }] }),
        ("resources/read", data) if !data["contents"].is_array() => {
            json!({ "contents": [{ "uri": uri, "mimeType": "application/json", "text": data.to_string() }] })
        }
        ("sampling/createMessage", Value::String(text)) => json!({
            "role": "assistant", "model": "oriel", "stopReason": "endTurn", "content": { "type": "text", "text": text },
        }),
        (_, result) => result,
    }
}

/// A CallToolResult, from one or from bare `structuredContent`.
pub fn tool_result(mut given: Value) -> Value {
    match given {
        Value::String(text) => json!({ "content": [{ "type": "text", "text": text }] }),
        _ if is_whole_result(&given) => {
            if given["content"].is_null() {
                given["content"] = json!([]);
            }
            given
        }
        _ => {
            json!({ "content": [{ "type": "text", "text": given.to_string() }], "structuredContent": given })
        }
    }
}

/// Data may have a `content` of its own, so a result is known by all of its keys and by its blocks.
pub fn is_whole_result(given: &Value) -> bool {
    let Some(members) = given.as_object() else { return false };
    let is_block = |block: &Value| {
        matches!(block["type"].as_str(), Some("text" | "image" | "audio" | "resource" | "resource_link"))
    };
    let has_blocks = given["content"].as_array().is_some_and(|blocks| blocks.iter().all(is_block));
    let is_own_key =
        |key: &String| matches!(&**key, "content" | "structuredContent" | "isError" | "_meta" | "resultType");
    match members.contains_key("structuredContent") {
        true => has_blocks || members.keys().all(is_own_key),
        false => has_blocks && members.keys().all(is_own_key),
    }
}
