//! What a 2026-07-28 request repeats in its headers, as *Streamable HTTP › Request Metadata* has it.

use base64::prelude::{BASE64_STANDARD, Engine};
use oriel_wire::VERSION_HEADER;
use oriel_wire::message::{self, Message};
use serde_json::Value;

/// Empty for a request of an earlier revision.
pub(super) fn of_modern(request: &str, tools: &[Value]) -> Vec<(String, String)> {
    let Some(Message { method, params, .. }) = Message::parse(request) else { return Vec::new() };
    let (method, params) = (message::string(method).unwrap_or_default(), params.fields);
    let Some(version) = message::string(params.meta.fields.protocol_version) else { return Vec::new() };
    let mut headers =
        vec![(VERSION_HEADER.into(), version.into()), ("mcp-method".into(), method.to_string())];
    if let Some(name) = [params.name, params.uri, params.task_id].into_iter().find_map(message::string) {
        let tool = tools.iter().find(|tool| method == "tools/call" && tool["name"] == *name);
        headers.push(("mcp-name".into(), name.into()));
        if let Some((tool, Ok(arguments))) =
            tool.zip(params.arguments.map(|it| oriel_wire::raw::parse(it.get())))
        {
            mirror(&tool["inputSchema"], &arguments, &mut headers);
        }
    }
    headers.into_iter().map(|(name, value)| (name, encoded(&value))).collect()
}

/// Adds the arguments that their schema marks with `x-mcp-header`.
fn mirror(schema: &Value, value: &Value, headers: &mut Vec<(String, String)>) {
    if let Some(name) = schema["x-mcp-header"].as_str().filter(|_| !value.is_null()) {
        headers.push((
            format!("mcp-param-{name}"),
            value.as_str().map_or_else(|| value.to_string(), String::from),
        ));
    }
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        mirror(property, &value[key], headers);
    }
}

/// As *Streamable HTTP › Value Encoding* has it.
fn encoded(value: &str) -> String {
    let is_plain = value.bytes().all(|it| matches!(it, b' '..=b'~')) && value.trim() == value;
    if is_plain && !(value.starts_with("=?base64?") && value.ends_with("?=")) {
        return value.into();
    }
    format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
}
