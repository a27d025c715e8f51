//! How a JSON Schema changed, and whether that breaks a client.
//!
//! An input schema breaks callers if it allows less than before, and an output schema if it allows more. A
//! change whose effect is not worked out here counts as both.

use std::cmp::Ordering;

use indexmap::IndexSet;
use oriel_tool::json::{Path, Step};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

use crate::json::shortened;

const MAX_REF_HOPS: usize = 32;
const MAX_DEPTH: usize = 128;
const ALL_TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const LOWER_BOUNDS: [&str; 5] = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS: [&str; 5] = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/// Each of these only takes values away.
const CONSTRAINTS: [&str; 16] = [
    "pattern",
    "format",
    "multipleOf",
    "uniqueItems",
    "contains",
    "prefixItems",
    "patternProperties",
    "propertyNames",
    "allOf",
    "not",
    "if",
    "then",
    "else",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedProperties",
];

#[derive(Debug, Serialize)]
pub struct Detail {
    /// To a value that the schema describes; `[]` is any item of an array.
    pub path: String,
    pub what: String,
    pub breaking: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Input,
    Output,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Neither,
    Narrows,
    Widens,
    Both,
}

struct Walk<'a> {
    roots: [&'a Value; 2],
    usage: Use,
    /// Pairs of subschemas, by address. A `$ref` may lead to one many times, or in a circle.
    seen: FxHashSet<[*const Value; 2]>,
    depth: usize,
    details: Vec<Detail>,
}

pub(super) fn changes(name: &str, usage: Use, old: &Value, new: &Value) -> Vec<Detail> {
    let mut walk =
        Walk { roots: [old, new], usage, seen: FxHashSet::default(), depth: 0, details: Vec::new() };
    if old != new {
        walk.compare(name, old, new);
    }
    walk.details
}

impl<'a> Walk<'a> {
    fn compare(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        let (old, new) = (resolved(self.roots[0], old), resolved(self.roots[1], new));
        if !self.seen.insert([old, new]) || self.depth == MAX_DEPTH {
            return;
        }
        self.depth += 1;
        match (choices(old), choices(new)) {
            _ if (*old == false) != (*new == false) => {
                let (what, effect) = if *new == false {
                    ("is no longer allowed", Effect::Narrows)
                } else {
                    ("is now allowed", Effect::Widens)
                };
                self.note(path, what.into(), effect);
            }
            (None, None) => self.compare_keywords(path, old, new),
            (Some(olds), Some(news)) => {
                self.compare_choices(path, olds, news);
                self.compare_keywords(path, old, new);
            }
            (olds, news) => {
                let alone = std::slice::from_ref;
                self.compare_choices(path, olds.unwrap_or(alone(old)), news.unwrap_or(alone(new)));
            }
        }
        self.depth -= 1;
    }

    /// Each form is held against the same one, or else one of its type.
    fn compare_choices(&mut self, path: &str, olds: &'a [Value], news: &'a [Value]) {
        let types = |side: usize, schema: &'a Value| types_of(resolved(self.roots[side], schema));
        let mut unmatched: Vec<&Value> = news.iter().filter(|new| !olds.contains(new)).collect();
        let pairs = Vec::from_iter(olds.iter().map(|old| {
            let alike = unmatched.iter().position(|new| !types(0, old).is_disjoint(&types(1, new)));
            (old, news.iter().find(|new| *new == old).or_else(|| alike.map(|at| unmatched.remove(at))))
        }));
        for (old, new) in pairs {
            match new {
                Some(new) => self.compare(path, old, new),
                None => self.note(path, format!("may no longer be {}", brief(old)), Effect::Narrows),
            }
        }
        for new in unmatched {
            self.note(path, format!("may now be {}", brief(new)), Effect::Widens);
        }
    }

    fn compare_keywords(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        let (old_types, new_types) = (types_of(old), types_of(new));
        if old_types != new_types {
            let shown = |schema: &Value| schema.get("type").map_or("any".into(), Value::to_string);
            let effect = Effect::of(!old_types.is_subset(&new_types), !new_types.is_subset(&old_types));
            self.note(path, format!("changed its type from {} to {}", shown(old), shown(new)), effect);
        }
        self.compare_values(path, old, new);
        self.compare_properties(path, old, new);
        let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
        for key in keys.map(String::as_str).collect::<IndexSet<_>>() {
            let (before, after) = (&old[key], &new[key]);
            let effect = match key {
                "type" | "enum" | "const" | "properties" | "required" | "anyOf" | "oneOf" | "$defs"
                | "definitions" => continue,
                "items" | "additionalProperties" if !before.is_array() && !after.is_array() => {
                    self.compare(
                        &format!("{path}{}", if key == "items" { "[]" } else { ".*" }),
                        before,
                        after,
                    );
                    continue;
                }
                _ if before == after || order(before, after).is_some_and(Ordering::is_eq) => continue,
                _ if LOWER_BOUNDS.contains(&key) || UPPER_BOUNDS.contains(&key) => {
                    let tightness = match order(after, before) {
                        Some(order) if LOWER_BOUNDS.contains(&key) => order,
                        Some(order) => order.reverse(),
                        None => after.is_number().cmp(&before.is_number()),
                    };
                    Effect::of(tightness.is_gt(), tightness.is_lt())
                }
                _ if CONSTRAINTS.contains(&key) || key == "items" || key == "$ref" => {
                    Effect::of(!after.is_null(), !before.is_null())
                }
                _ => Effect::Neither,
            };
            self.note(path, format!("changed its {key} from {} to {}", brief(before), brief(after)), effect);
        }
    }

    fn compare_values(&mut self, path: &str, old: &Value, new: &Value) {
        let values = |schema: &Value| {
            schema.get("const").map(|it| vec![it.clone()]).or(schema["enum"].as_array().cloned())
        };
        let listed = |values: Vec<&Value>| {
            shortened(&values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "), 200)
        };
        match (values(old), values(new)) {
            (Some(olds), Some(news)) => {
                for (own, others, what, effect) in [
                    (&olds, &news, "may no longer be", Effect::Narrows),
                    (&news, &olds, "may now be", Effect::Widens),
                ] {
                    let only: Vec<&Value> = own.iter().filter(|it| !others.contains(it)).collect();
                    if !only.is_empty() {
                        self.note(path, format!("{what} {}", listed(only)), effect);
                    }
                }
            }
            (None, Some(news)) => {
                self.note(path, format!("may now only be {}", listed(news.iter().collect())), Effect::Narrows)
            }
            (Some(_), None) => self.note(path, "is no longer one of a fixed set".into(), Effect::Widens),
            (None, None) => {}
        }
    }

    fn compare_properties(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        let names = |schema: &'a Value| {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(|it| it.keys().map(String::as_str))
                .chain(required)
        };
        for name in names(old).chain(names(new)).collect::<IndexSet<_>>() {
            let step = Path::default().with(Step::Key(name.into())).to_string();
            let path = format!("{path}{}{step}", if step.starts_with('[') { "" } else { "." });
            let [was_required, is_required] = [old, new]
                .map(|it| it["required"].as_array().is_some_and(|it| it.iter().any(|it| it == name)));
            match (old["properties"].get(name), new["properties"].get(name)) {
                // A caller's argument is now ignored or refused, and a reader's field is gone.
                (Some(_), None) => self.note(&path, "was removed".into(), Effect::Both),
                (None, Some(_)) if is_required && !was_required => {
                    self.note(&path, "was added, and is required".into(), Effect::Narrows)
                }
                (None, Some(_)) => self.note(&path, "was added".into(), Effect::Neither),
                (before, after) => {
                    if was_required != is_required {
                        let what = if is_required { "is now required" } else { "is no longer required" };
                        self.note(&path, what.into(), Effect::of(is_required, was_required));
                    }
                    if let Some((before, after)) = before.zip(after) {
                        self.compare(&path, before, after);
                    }
                }
            }
        }
    }

    fn note(&mut self, path: &str, what: String, effect: Effect) {
        let breaks = if self.usage == Use::Input { Effect::Narrows } else { Effect::Widens };
        self.details.push(Detail {
            path: path.into(),
            what,
            breaking: effect == breaks || effect == Effect::Both,
        });
    }
}

impl Effect {
    fn of(narrows: bool, widens: bool) -> Self {
        [Self::Neither, Self::Narrows, Self::Widens, Self::Both]
            [usize::from(narrows) + 2 * usize::from(widens)]
    }
}

fn resolved<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    let target = |schema: &&'a Value| root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?);
    std::iter::successors(Some(schema), target).take(MAX_REF_HOPS).last().unwrap_or(schema)
}

fn choices(schema: &Value) -> Option<&[Value]> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array()).map(Vec::as_slice)
}

/// Every integer is a number.
fn types_of(schema: &Value) -> IndexSet<&'static str> {
    let names = |name: &str| match &schema["type"] {
        Value::Array(names) => names.iter().any(|it| it == name),
        other => other.is_null() || other == name,
    };
    ALL_TYPES.into_iter().filter(|name| names(name) || *name == "integer" && names("number")).collect()
}

fn brief(value: &Value) -> String {
    if value.is_null() { "nothing".into() } else { shortened(&value.to_string(), 200) }
}

/// Of two numbers. Doubles would make large integers look alike.
fn order(left: &Value, right: &Value) -> Option<Ordering> {
    let (left, right) = (left.as_number()?, right.as_number()?);
    let exact = left.as_i128().zip(right.as_i128()).map(|(left, right)| left.cmp(&right));
    exact.or_else(|| left.as_f64().partial_cmp(&right.as_f64()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Whether the change of one property breaks an input, and an output.
    fn breaks(old: &Value, new: &Value) -> [bool; 2] {
        let [old, new] = [old, new].map(|it| json!({ "type": "object", "properties": { "p": it } }));
        [Use::Input, Use::Output].map(|usage| changes("", usage, &old, &new).iter().any(|it| it.breaking))
    }

    #[test]
    fn allowing_less_breaks_callers_and_allowing_more_breaks_readers() {
        let text = json!({ "type": "string" });
        for (wide, narrow) in [
            (json!({ "type": "number" }), json!({ "type": "integer" })),
            (json!({ "type": ["string", "null"] }), text.clone()),
            (json!({ "anyOf": [text, { "type": "null" }] }), text.clone()),
            (json!({}), text.clone()),
            (json!({ "enum": ["a", "b"] }), json!({ "const": "a" })),
            (json!({ "maximum": 9 }), json!({ "maximum": 5 })),
            (json!({ "maximum": i64::MAX }), json!({ "maximum": i64::MAX - 1 })),
            (json!({}), json!({ "minimum": -5 })),
            (json!({}), json!({ "pattern": "^a" })),
            (json!({}), json!({ "additionalProperties": false })),
            (json!({ "items": {} }), json!({ "items": text })),
            (json!({ "properties": { "a": {} } }), json!({ "properties": { "a": {} }, "required": ["a"] })),
        ] {
            assert_eq!(
                [breaks(&wide, &narrow), breaks(&narrow, &wide)],
                [[true, false], [false, true]],
                "{wide} {narrow}"
            );
        }
        assert_eq!(breaks(&json!({ "properties": { "a": {} } }), &json!({})), [true, true]);
        assert_eq!(
            breaks(&json!({ "description": "a" }), &json!({ "properties": { "a": {} } })),
            [false, false]
        );
    }

    #[test]
    fn follows_references_even_in_a_circle() {
        let tree = |kind| json!({ "$ref": "#/$defs/n", "$defs": { "n": { "properties": { "next": { "$ref": "#" }, "id": { "type": kind } } } } });
        let details = changes("in", Use::Input, &tree("string"), &tree("number"));
        assert_eq!(details.iter().map(|it| (&*it.path, it.breaking)).collect::<Vec<_>>(), [("in.id", true)]);
    }
}
