use super::*;

use oriel_tool::json::{Path, Step};

pub(super) const RULE: Rule = Rule {
    id: "tool-schema",
    severity: Severity::Error,
    finds: "A tool's schema that is not valid JSON Schema, or that clients and model APIs reject",
    fix: "Make it valid JSON Schema, with \"type\": \"object\" at its root and every $ref inside it. Without $schema, it is read as 2020-12.",
    spec: TOOL_DEFINITION,
    start: || Box::new(check),
};

/// Its severity, its words and its fix.
type Fault = (Severity, String, &'static str);

fn check(look: &Look<'_>, findings: &mut Findings) {
    let Some(message) = look.result_of("tools/list") else { return };
    for (name, tool) in look.listed_tools() {
        let tool = Value::from(tool);
        if !look.known.is_news(name, &tool) {
            continue;
        }
        for key in ["inputSchema", "outputSchema"] {
            let Some(schema) = tool.get(key).filter(|it| it.is_object()) else { continue };
            let mut faults = Vec::new();
            match &*look.schemas.compile(schema) {
                Err(Unusable::Invalid(why)) => {
                    faults.push((Severity::Error, format!("is not valid JSON Schema: {why}"), RULE.fix));
                }
                Err(Unusable::Costly(excess)) => faults.push((
                    Severity::Warning,
                    format!("has {excess}, so no call was held against it"),
                    "Flatten it: a client's validator may hang on it, or overflow its stack. Refer back to a schema only from a property or an item.",
                )),
                _ => {}
            }
            if schema["type"] != "object" && (key == "inputSchema" || !look.revision.is_modern()) {
                faults.push((
                    Severity::Error,
                    "does not have \"type\": \"object\" at its root".into(),
                    RULE.fix,
                ));
            }
            // Only the input schema is passed on to a model's API.
            if key == "inputSchema" {
                at_root(schema, &mut faults);
                at_any_depth(schema, &Path::default(), &mut faults);
            }
            let quote = if faults.is_empty() { String::new() } else { schema.to_string() };
            for (severity, fault, fix) in faults {
                findings.add(look, message.spot, (name, key, &fault), || {
                    Draft::new(format!("The {key} of {name} {fault}"), &quote).severity(severity).fix(fix)
                });
            }
        }
    }
}

fn at_root(schema: &Value, faults: &mut Vec<Fault>) {
    if let Some(keyword) = ["oneOf", "anyOf", "allOf"].into_iter().find(|it| schema.get(it).is_some()) {
        let fix = "Move the choice into a property, or make one tool for each form.";
        faults.push((
            Severity::Warning,
            format!("has {keyword} at its root, which the Claude and OpenAI APIs reject"),
            fix,
        ));
    }
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-' | '.');
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if !(1..=64).contains(&name.len()) || !name.chars().all(is_allowed) {
            let fix = "Name properties with 1 to 64 ASCII letters, digits, _, - and dots.";
            faults.push((
                Severity::Warning,
                format!("has a property named {name:?}, which the Claude API rejects"),
                fix,
            ));
        }
        if property.is_boolean() {
            let fix = "Write {} for a property that may be anything, or give it a type.";
            faults.push((
                Severity::Warning,
                format!("has {property} as the schema of {name:?}, which clients before 2026-07-28 reject"),
                fix,
            ));
        }
    }
}

fn at_any_depth(schema: &Value, path: &Path, faults: &mut Vec<Fault>) {
    let place = || if path.is_empty() { String::new() } else { format!(" at {path}") };
    if schema["type"] == "array" && schema.get("items").is_none() {
        let fix = "Give every array an items schema; {} allows anything.";
        faults.push((
            Severity::Warning,
            format!("has an array without items{}, which VS Code and the OpenAI API reject", place()),
            fix,
        ));
    }
    if let Some(properties) = schema["properties"].as_object() {
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let Some(name) = required.find(|name| !properties.contains_key(*name) && *name != oriel_mask::MASK)
        {
            let fix = "List each required name under properties too.";
            faults.push((
                Severity::Warning,
                format!("requires {name:?}{} without defining it, which the Gemini API rejects", place()),
                fix,
            ));
        }
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let path = path.with(Step::Key(keyword.clone()));
        match (&**keyword, value) {
            ("properties" | "$defs" | "definitions", Value::Object(members)) => {
                members
                    .iter()
                    .for_each(|(name, it)| at_any_depth(it, &path.with(Step::Key(name.clone())), faults));
            }
            ("anyOf" | "oneOf" | "prefixItems", Value::Array(items)) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, it)| at_any_depth(it, &path.with(Step::Index(index)), faults));
            }
            ("items" | "additionalProperties", _) => at_any_depth(value, &path, faults),
            _ => {}
        }
    }
}
