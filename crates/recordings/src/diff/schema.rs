//! How a JSON Schema changed, and whether that breaks a client.
//!
//! An input schema breaks callers if it allows less than before, and an output schema if it allows more. A
//! change whose effect is not worked out here counts as both.

use std::collections::VecDeque;

use indexmap::IndexSet;
use oriel_tool::json::{Decimal, Exact, Path, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::references::{self, References};
use crate::json::{shortened, where_they_part};

/// Two schemas that refer to themselves can hold each part of one against each part of the other.
const MAX_PAIRS: usize = 100_000;
const SHOWN_CHARS: usize = 200;
const MAX_PATH_CHARS: usize = 500;
const ALL_TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
/// The keywords that set one bound. Of two with the same number, the later is tighter.
const BOUNDS: [&[&str]; 10] = [
    &["minimum", "exclusiveMinimum"],
    &["maximum", "exclusiveMaximum"],
    &["minLength"],
    &["maxLength"],
    &["minItems"],
    &["maxItems"],
    &["minContains"],
    &["maxContains"],
    &["minProperties"],
    &["maxProperties"],
];
/// Each of these only takes values away.
const CONSTRAINTS: [&str; 19] = [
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
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "additionalItems",
    "unevaluatedItems",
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
    references: [References<'a>; 2],
    usage: Use,
    /// Pairs of subschemas, by address. A `$ref` may lead to one many times, or in a circle.
    seen: FxHashSet<([*const Exact; 2], bool)>,
    waiting: VecDeque<Pair<'a>>,
    /// Of the pair that is being compared.
    is_condition: bool,
    details: Vec<Detail>,
}

struct Pair<'a> {
    path: String,
    schemas: [&'a Exact; 2],
    /// It is below a `not` or an `if`, where allowing less may allow more.
    is_condition: bool,
}

pub(super) fn changes(name: &str, usage: Use, old: &Exact, new: &Exact) -> Vec<Detail> {
    if old == new {
        return Vec::new();
    }
    let (seen, waiting, details) = Default::default();
    let references = [old, new].map(References::of);
    let mut walk = Walk { references, usage, seen, waiting, is_condition: false, details };
    walk.visit(name, [old, new], false);
    while let Some(Pair { path, schemas: [old, new], is_condition }) = walk.waiting.pop_front() {
        if walk.seen.len() > MAX_PAIRS {
            walk.note(name, format!("changed, and has more than {MAX_PAIRS} parts to compare"), Effect::Both);
            break;
        }
        walk.is_condition = is_condition;
        walk.compare(&path, old, new);
    }
    walk.details
}

impl<'a> Walk<'a> {
    fn visit(&mut self, path: &str, schemas @ [old, new]: [&'a Exact; 2], is_condition: bool) {
        let is_condition = is_condition || self.is_condition;
        if self.seen.insert(([old, new], is_condition)) {
            self.waiting.push_back(Pair { path: shortened(path, MAX_PATH_CHARS), schemas, is_condition });
        }
    }

    /// The two are equal, but their keys may be in another order.
    fn visit_references(&mut self, path: &str, [old, new]: [&'a Exact; 2], is_condition: bool) {
        if self.target(0, old).is_some() {
            self.visit(path, [old, new], is_condition);
            return;
        }
        let items = [old, new].map(|it| it.as_array().unwrap_or_default());
        for (old, new) in old.members().map(|(key, it)| (it, &new[key])).chain(items[0].iter().zip(items[1]))
        {
            self.visit_references(path, [old, new], is_condition);
        }
    }

    fn compare(&mut self, path: &str, old: &'a Exact, new: &'a Exact) {
        match [self.target(0, old), self.target(1, new)] {
            [None, None] => {}
            // What stands beside the two `$ref`s counts too.
            [Some(old), Some(new)] => self.visit(path, [old, new], false),
            [before, after] => return self.visit(path, [before.unwrap_or(old), after.unwrap_or(new)], false),
        }
        let [was_barred, is_barred] = [old, new].map(is_false);
        match (choices(old), choices(new)) {
            _ if is_barred && !was_barred => self.note(path, "is no longer allowed".into(), Effect::Narrows),
            _ if was_barred && !is_barred => self.note(path, "is now allowed".into(), Effect::Widens),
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
    }

    /// What the schema's `$ref` points at, on the old side (0) or the new.
    fn target(&self, side: usize, schema: &Exact) -> Option<&'a Exact> {
        self.references[side].target(schema)
    }

    /// Each form is held against the same one, or else one of its type.
    fn compare_choices(&mut self, path: &str, olds: &'a [Exact], news: &'a [Exact]) {
        let types = |side, schema: &'a Exact| types_of(self.target(side, schema).unwrap_or(schema));
        let kept: FxHashMap<&Exact, &Exact> = news.iter().map(|it| (it, it)).collect();
        let known = FxHashSet::from_iter(olds);
        let mut unmatched =
            VecDeque::from_iter(news.iter().filter(|it| !known.contains(it)).map(|it| (it, types(1, it))));
        let pairs = Vec::from_iter(olds.iter().map(|old| {
            let alike = || {
                let own = types(0, old);
                Some(unmatched.remove(unmatched.iter().position(|(_, types)| types & own != 0)?)?.0)
            };
            (old, kept.get(old).copied().or_else(alike))
        }));
        for (old, new) in pairs {
            match new {
                Some(new) => self.visit(path, [old, new], false),
                None => self.note(path, format!("may no longer be {}", brief(old)), Effect::Narrows),
            }
        }
        for (new, _) in unmatched {
            self.note(path, format!("may now be {}", brief(new)), Effect::Widens);
        }
    }

    fn compare_keywords(&mut self, path: &str, old: &'a Exact, new: &'a Exact) {
        let (old_types, new_types) = (types_of(old), types_of(new));
        if old_types != new_types {
            let shown = |schema: &Exact| schema.get("type").map_or("any".into(), Exact::to_string);
            let effect = Effect::of(old_types & !new_types != 0, new_types & !old_types != 0);
            self.note(path, format!("changed its type from {} to {}", shown(old), shown(new)), effect);
        }
        self.compare_values(path, old, new);
        self.compare_properties(path, old, new);
        for key in old.members().chain(new.members()).map(|it| it.0).collect::<IndexSet<_>>() {
            let (before, after) = (&old[key], &new[key]);
            let is_reference = references::KEYWORDS.contains(&key);
            let effect = match key {
                "type" | "enum" | "const" | "properties" | "required" | "anyOf" | "oneOf" | "$defs"
                | "definitions" => continue,
                _ if is_reference && self.target(0, old).is_some() => continue,
                "additionalProperties" if is_false(before) != is_false(after) => {
                    let what = if is_false(after) { "no longer allows" } else { "now allows" };
                    self.note(
                        path,
                        format!("{what} other properties"),
                        Effect::of(is_false(after), is_false(before)),
                    );
                    continue;
                }
                "items" | "additionalProperties" if before.as_array().or(after.as_array()).is_none() => {
                    self.visit(
                        &format!("{path}{}", if key == "items" { "[]" } else { ".*" }),
                        [before, after],
                        false,
                    );
                    continue;
                }
                _ if before == after => {
                    // A `$ref` in it may still lead to something else than it did.
                    let is_schema = CONSTRAINTS.contains(&key) || key == "items";
                    if is_schema {
                        self.visit_references(path, [before, after], matches!(key, "not" | "if"));
                    }
                    continue;
                }
                _ if let Some(keys) = BOUNDS.iter().find(|it| it.contains(&key)) => of_bound(keys, old, new),
                _ if CONSTRAINTS.contains(&key) || key == "items" || is_reference => {
                    Effect::of(!after.is_null(), !before.is_null())
                }
                _ => Effect::Neither,
            };
            let [before, after] =
                [before, after].map(|it| if it.is_null() { "nothing".into() } else { it.to_string() });
            let [before, after] = where_they_part([&before, &after], SHOWN_CHARS);
            self.note(path, format!("changed its {key} from {before} to {after}"), effect);
        }
    }

    fn compare_values(&mut self, path: &str, old: &'a Exact, new: &'a Exact) {
        let values = |schema: &'a Exact| {
            schema
                .get("const")
                .map(std::slice::from_ref)
                .or(schema["enum"].as_array())
                .map(IndexSet::<_>::from_iter)
        };
        let listed = |values: Vec<&Exact>| {
            shortened(&values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "), SHOWN_CHARS)
        };
        match (values(old), values(new)) {
            (Some(olds), Some(news)) => {
                for (own, others, what, effect) in [
                    (&olds, &news, "may no longer be", Effect::Narrows),
                    (&news, &olds, "may now be", Effect::Widens),
                ] {
                    let only: Vec<&Exact> = own.difference(others).copied().collect();
                    if !only.is_empty() {
                        self.note(path, format!("{what} {}", listed(only)), effect);
                    }
                }
            }
            (None, Some(news)) => self.note(
                path,
                format!("may now only be {}", listed(news.into_iter().collect())),
                Effect::Narrows,
            ),
            (Some(_), None) => self.note(path, "is no longer one of a fixed set".into(), Effect::Widens),
            (None, None) => {}
        }
    }

    fn compare_properties(&mut self, path: &str, old: &'a Exact, new: &'a Exact) {
        let required = [old, new].map(|schema| {
            IndexSet::<_>::from_iter(
                schema["required"].as_array().into_iter().flatten().filter_map(Exact::as_str),
            )
        });
        let names = |schema: &'a Exact, side: usize| {
            schema["properties"].members().map(|it| it.0).chain(required[side].iter().copied())
        };
        for name in names(old, 0).chain(names(new, 1)).collect::<IndexSet<_>>() {
            let step = Path::default().with(Step::Key(name.into())).to_string();
            let path = format!("{path}{}{step}", if step.starts_with('[') { "" } else { "." });
            let [was_required, is_required] = required.each_ref().map(|it| it.contains(name));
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
                        self.visit(&path, [before, after], false);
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
            breaking: effect == breaks
                || effect == Effect::Both
                || self.is_condition && effect != Effect::Neither,
        });
    }
}

impl Effect {
    fn of(narrows: bool, widens: bool) -> Self {
        [Self::Neither, Self::Narrows, Self::Widens, Self::Both]
            [usize::from(narrows) + 2 * usize::from(widens)]
    }
}

fn of_bound(keys: &[&str], old: &Exact, new: &Exact) -> Effect {
    let tightness = |one: &(&Decimal, usize), other: &(&Decimal, usize)| {
        let size = one.0.cmp(other.0);
        if keys[0].starts_with("min") { size } else { size.reverse() }.then(one.1.cmp(&other.1))
    };
    let [before, after] = [old, new].map(|schema| {
        keys.iter()
            .zip(0..)
            .filter_map(|(&key, rank)| Some((schema[key].as_number()?, rank)))
            .max_by(tightness)
    });
    let change =
        after.zip(before).map_or(after.is_some().cmp(&before.is_some()), |it| tightness(&it.0, &it.1));
    Effect::of(change.is_gt(), change.is_lt())
}

fn is_false(schema: &Exact) -> bool {
    *schema == Exact::Bool(false)
}

fn choices(schema: &Exact) -> Option<&[Exact]> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

/// A bit for each of [`ALL_TYPES`]. Every integer is a number.
fn types_of(schema: &Exact) -> u8 {
    let named = schema
        .get("type")
        .filter(|it| !it.is_null())
        .map(|it| it.as_array().unwrap_or(std::slice::from_ref(it)));
    let names = |name: &str| named.is_none_or(|all| all.iter().any(|it| it.as_str() == Some(name)));
    ALL_TYPES
        .into_iter()
        .fold(0, |bits, name| bits << 1 | u8::from(names(name) || name == "integer" && names("number")))
}

fn brief(value: &Exact) -> String {
    shortened(&value.to_string(), SHOWN_CHARS)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn found(usage: Use, old: &impl ToString, new: &impl ToString) -> Vec<Detail> {
        changes("in", usage, &Exact::parse(&old.to_string()), &Exact::parse(&new.to_string()))
    }

    /// Whether the change of one property breaks an input, and an output.
    fn breaks(old: &Value, new: &Value) -> [bool; 2] {
        let [old, new] = [old, new].map(|it| json!({ "type": "object", "properties": { "p": it } }));
        [Use::Input, Use::Output].map(|usage| found(usage, &old, &new).iter().any(|it| it.breaking))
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
            (json!({ "minimum": 0 }), json!({ "exclusiveMinimum": 0 })),
            (json!({ "exclusiveMaximum": 9 }), json!({ "maximum": 5, "exclusiveMaximum": 12 })),
            (json!({}), json!({ "pattern": "^a" })),
            (json!({}), json!({ "dependencies": { "a": ["b"] } })),
            (json!({ "maxContains": 3 }), json!({ "maxContains": 2 })),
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
    fn a_change_is_found_behind_a_reference_and_beside_one() {
        let to = json!({ "$ref": "#/$defs/n" });
        let breaks =
            |old, new| [Use::Input, Use::Output].map(|it| found(it, &old, &new).iter().any(|it| it.breaking));
        for (keyword, holder, expected) in [
            ("allOf", json!([to]), [true, false]),
            ("prefixItems", json!([to]), [true, false]),
            ("patternProperties", json!({ "^a": to }), [true, false]),
            ("not", to.clone(), [true, true]),
        ] {
            let schema = |most| json!({ keyword: holder, "$defs": { "n": { "maximum": most } } });
            assert_eq!(breaks(schema(9), schema(5)), expected, "{keyword}");
        }
        let beside = |most| json!({ "$ref": "#/$defs/n", "maximum": most, "$defs": { "n": {} } });
        assert_eq!(breaks(beside(9), beside(5)), [true, false]);
        let escaped = |most| json!({ "$ref": "#/$defs/A%3CB%3E", "$defs": { "A<B>": { "maximum": most } } });
        assert_eq!(breaks(escaped(9), escaped(5)), [true, false]);
    }

    #[test]
    fn a_reference_is_followed_by_any_name() {
        let site = "https://example.com/schemas";
        for (to, key, name) in [
            ("#count", "$anchor", "count"),
            ("#count", "$dynamicAnchor", "count"),
            ("#count", "$id", "#count"),
            ("Count", "$id", "Count"),
            ("Count#", "$id", "Count"),
            ("/schemas/count", "$id", &format!("{site}/count")),
            ("urn:example:count", "$id", "urn:example:count"),
        ] {
            let schema = |most| {
                let properties =
                    json!({ "p": { "$ref": to }, "q": { "$ref": "https://example.org/outside" } });
                let count = json!({ key: name, "maximum": most });
                json!({ "$id": format!("{site}/root"), "properties": properties, "$defs": { "n": count } })
            };
            let details = found(Use::Input, &schema(9), &schema(5));
            let details = Vec::from_iter(details.iter().map(|it| (&*it.path, it.breaking)));
            assert_eq!(details, [("in.p", true)], "{to}");
        }
        // A pointer starts at the nearest `$id`.
        let nested = |most| {
            let inner = json!({ "$id": "Inner", "items": { "$ref": "#/$defs/n" }, "$defs": { "n": { "maximum": most } } });
            json!({ "items": inner, "$defs": { "n": {} } })
        };
        assert_eq!(found(Use::Input, &nested(9), &nested(5))[0].path, "in[][]");
    }

    #[test]
    fn a_long_chain_is_followed_to_its_end_and_too_many_pairs_are_named() {
        let linked = |count: usize, link: &dyn Fn(Value) -> Value, end| {
            let mut parts =
                Vec::from_iter((1..=count).map(|next| link(json!({ "$ref": format!("#/$defs/{next}") }))));
            parts.push(end);
            json!({ "$ref": "#/$defs/0", "$defs": parts })
        };
        let whats = |old, new| Vec::from_iter(found(Use::Input, &old, &new).into_iter().map(|it| it.what));
        let below = |next| json!({ "items": next });
        for link in [&below as &dyn Fn(Value) -> Value, &|next| next] {
            let [old, new] = [9, 5].map(|most| linked(2000, link, json!({ "maximum": most })));
            assert_eq!(whats(old, new), ["changed its maximum from 9 to 5"]);
        }
        let [old, new] = [400, 401].map(|count| linked(count, &below, json!({ "$ref": "#" })));
        assert_eq!(whats(old, new), ["changed, and has more than 100000 parts to compare"]);
    }

    #[test]
    fn follows_references_even_in_a_circle() {
        let tree = |kind| json!({ "$ref": "#/$defs/n", "$defs": { "n": { "properties": { "next": { "$ref": "#" }, "id": { "type": kind } } } } });
        let details = found(Use::Input, &tree("string"), &tree("number"));
        assert_eq!(details.iter().map(|it| (&*it.path, it.breaking)).collect::<Vec<_>>(), [("in.id", true)]);
    }
}
