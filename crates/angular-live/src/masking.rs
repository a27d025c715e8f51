//! Masks values whose name is not their key in the answer, which the registry's own pass cannot see.

use std::borrow::Cow;

use oriel_mask::Masker;
use oriel_tool::Context;
use oriel_wire::raw;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};
use url::form_urlencoded::{byte_serialize, parse};

use crate::path::steps_of;

/// Endings of a field's name that say how the value is held, and not what it is, as in `tokenSubject`.
const HOLDERS: [&str; 6] = ["$", "Subject", "Source", "Signal", "Control", "Ctrl"];
const PARAMETER_LISTS: [&str; 3] = ["queryParams", "queryParamMap", "matrixParams"];
/// Members that hold a console line or an error, in which the probe has written objects as JSON.
const LINES: [&str; 3] = ["text", "message", "what"];

/// Reads a page's reply. The values that it gives under secret names, in its answer or in the list `named` of what
/// the app holds, are masked wherever else they are. A reply that starts with its value is code, and stays as it is.
pub(crate) fn without_copies(masker: &Masker, reply: &str) -> serde_json::Result<Value> {
    match reply.starts_with(r#"{"value":"#) {
        true => raw::parse(reply),
        false => raw::parse(&masker.secrets_in(reply).scrub_str(reply)),
    }
}

/// Masks `value` as it would be masked at that path, such as `user.password`, inside an object.
pub(crate) fn mask_at(context: &Context, path: &str, value: &mut Value) {
    mask_below(context, steps_of(path), value);
}

pub(crate) fn mask_below<'s>(context: &Context, steps: impl Iterator<Item = &'s str>, value: &mut Value) {
    if value.is_null() {
        return;
    }
    let names: Vec<&str> = steps.filter(|&step| !matches!(step, "" | "_value")).collect();
    let is_index = |name: &str| name.bytes().all(|byte| byte.is_ascii_digit());
    let mut masked = names.iter().rev().fold(value.take(), |inner, &name| match is_index(name) {
        true => Value::Array(vec![inner]),
        false => object_of(name, inner),
    });
    mask(context, &mut masked);
    for _ in names {
        masked = match masked {
            Value::Array(items) => items.into_iter().next().unwrap_or_default(),
            Value::Object(members) => members.into_values().next().unwrap_or_default(),
            blanked => blanked,
        };
    }
    *value = masked;
}

/// For an answer with the `value` at a `path`.
pub(crate) fn mask_value_by_path(context: &Context, mut answer: Value) -> Value {
    if let Some(path) = answer["path"].as_str().map(str::to_owned)
        && let Some(value) = answer.get_mut("value")
    {
        mask_at(context, &path, value);
    }
    answer
}

/// Filters go by this, so that a right guess at a secret and a wrong one get the same answer.
pub(crate) fn masked(context: &Context, value: &Value) -> Value {
    let mut value = value.clone();
    mask(context, &mut value);
    value
}

pub(crate) fn mask(context: &Context, value: &mut Value) {
    mask_angular_shapes(context, value);
    *value = masked_as_json(context, value.take());
}

/// `json!` would copy the value.
fn object_of(name: &str, value: Value) -> Value {
    Value::from_iter([(name, value)])
}

/// Masks what only Angular's conventions show to be a secret: a held value, and a URL's parameters.
pub(crate) fn mask_angular_shapes(context: &Context, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mask_angular_shapes(context, item)),
        Value::Object(members) => {
            for (key, member) in members {
                mask_angular_shapes(context, member);
                match member {
                    Value::String(text) if key == "fragment" => *text = masked_after(context, "/#", text),
                    Value::String(text) if LINES.contains(&key.as_str()) => mask_objects_in(context, text),
                    _ if PARAMETER_LISTS.contains(&key.as_str()) => mask_parameter(context, "", member),
                    _ => mask_held(context, key, member),
                }
            }
        }
        _ => {}
    }
}

fn mask_objects_in(context: &Context, line: &mut String) {
    // A line has 20 arguments at most. The limit keeps one that only looks like JSON from being read over and over.
    let mut at = 0;
    for _ in 0..40 {
        let Some(start) = line[at..].find("{\"").map(|start| at + start) else { return };
        let mut values = Deserializer::from_str(&line[start..]).into_iter::<Value>();
        at = start + 1;
        if let Some(Ok(logged)) = values.next() {
            let (end, mut masked) = (start + values.byte_offset(), logged.clone());
            mask_angular_shapes(context, &mut masked);
            let text = if masked == logged { line[start..end].to_owned() } else { masked.to_string() };
            line.replace_range(start..end, &text);
            at = start + text.len();
        }
    }
}

fn mask_held(context: &Context, key: &str, member: &mut Value) {
    let name = HOLDERS.iter().fold(key, |name, ending| name.strip_suffix(ending).unwrap_or(name));
    // As the probe describes a BehaviorSubject and a form control.
    let inside = if member.get("errors").is_some() { "value" } else { "_value" };
    let held = match member.get_mut(inside) {
        Some(held) => held,
        None if name == key => return,
        None => member,
    };
    if let Value::Object(one) = masked_as_json(context, object_of(name, held.take())) {
        *held = one.into_values().next().unwrap_or_default();
    } else {
        *held = oriel_mask::MASK.into();
    }
}

/// As it is masked inside a URL, where `code` and `key` are secret names too.
fn mask_parameter(context: &Context, name: &str, value: &mut Value) {
    let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
    match value {
        Value::Object(members) => members.iter_mut().for_each(|(name, it)| mask_parameter(context, name, it)),
        Value::Array(values) => values.iter_mut().for_each(|it| mask_parameter(context, name, it)),
        Value::String(text) => {
            let masked = masked_after(context, &format!("/?{}=", encoded(name)), &encoded(text));
            *text = parse(format!("={masked}").as_bytes()).map(|(_, value)| value).collect();
        }
        _ => {}
    }
}

fn masked_after(context: &Context, start: &str, rest: &str) -> String {
    let url = format!("{start}{rest}");
    context.masker().mask_str(&url).strip_prefix(start).unwrap_or(oriel_mask::MASK).into()
}

fn masked_as_json(context: &Context, value: Value) -> Value {
    remasked(context, value).unwrap_or_else(|_| oriel_mask::MASK.into())
}

/// As it reads once its JSON is masked.
pub(crate) fn remasked<T: Serialize + DeserializeOwned>(
    context: &Context,
    value: T,
) -> serde_json::Result<T> {
    match context.masker().mask_str(&serde_json::to_string(&value)?) {
        Cow::Borrowed(_) => Ok(value),
        Cow::Owned(masked) => serde_json::from_str(&masked),
    }
}
