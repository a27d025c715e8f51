//! Console arguments and exceptions as text, from the previews that the protocol sends with them.

use serde_json::Value;

use super::PageEvent;

pub(super) fn message(call: &Value) -> Option<PageEvent> {
    let level = match call["type"].as_str()? {
        "error" | "assert" => "error",
        "warning" => "warn",
        "info" => "info",
        "debug" => "debug",
        "endGroup" | "clear" => return None,
        _ => "log",
    };
    let mut args = call["args"].as_array()?.iter().map(object);
    let first = args.next().unwrap_or_default();
    let mut parts = first.split('%');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| args.next()).flatten() {
            Some(_) if part.starts_with('c') => text.push_str(&part[1..]),
            Some(arg) => text.extend([&arg, &part[1..]]),
            None => text.extend(["%", part]),
        }
    }
    args.for_each(|arg| text.extend([" ", &arg]));
    Some(PageEvent::Console { level, text })
}

pub(super) fn exception(details: &Value) -> String {
    let lead = details["text"].as_str().unwrap_or_default();
    match details.get("exception") {
        Some(thrown) if lead.starts_with("Uncaught") && !lead.contains(':') => {
            format!("{lead} {}", object(thrown))
        }
        _ => lead.to_owned(),
    }
}

fn object(remote: &Value) -> String {
    let is_plain = matches!(remote["subtype"].as_str(), None | Some("array"));
    match (remote.get("value"), remote.get("preview")) {
        (Some(Value::String(text)), _) => text.clone(),
        (Some(value), _) => value.to_string(),
        (None, Some(preview)) if is_plain => members(preview),
        _ => remote["description"].as_str().unwrap_or("undefined").to_owned(),
    }
}

fn members(preview: &Value) -> String {
    let is_array = preview["subtype"] == "array";
    let member = |property: &Value| {
        let value = match property["value"].as_str() {
            Some(text) if property["type"] != "string" => text.to_owned(),
            _ => property["value"].to_string(),
        };
        if is_array { value } else { format!("{}: {value}", property["name"].as_str().unwrap_or_default()) }
    };
    let mut shown: Vec<_> = preview["properties"].as_array().into_iter().flatten().map(member).collect();
    if preview["overflow"] == true {
        shown.push("…".into());
    }
    if is_array { format!("[{}]", shown.join(", ")) } else { format!("{{{}}}", shown.join(", ")) }
}
