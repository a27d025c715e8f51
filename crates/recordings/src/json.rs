//! Small things to do with messages as JSON.

use std::hash::{DefaultHasher, Hash, Hasher};

pub(crate) use oriel_wire::raw::{members, raw_at, with_member};
use serde_json::Value;

/// Params that differ each time the same thing is asked.
const INCIDENTAL: [&str; 2] = ["_meta", "requestState"];

/// Borrows its strings from the text, which makes it several times quicker to build than `serde_json`'s.
pub(crate) type Json<'a> = serde_json_borrow::Value<'a>;

/// Half a surrogate pair becomes U+FFFD. `None` for 1e999, and for 128 levels of nesting.
pub(crate) fn parse(text: &str) -> Option<Json<'_>> {
    oriel_wire::raw::parse(text).ok()
}

/// Unlike `get`, it tells a member that is null from one that is absent.
pub(crate) fn member<'a>(object: &'a Json<'a>, key: &str) -> Option<&'a Json<'a>> {
    object.as_object()?.get(key)
}

pub(crate) fn items<'a>(list: &'a Json<'a>) -> &'a [Json<'a>] {
    list.as_array().unwrap_or_default()
}

/// What a request asks for.
fn question<'a>(params: &'a Json<'a>) -> impl Iterator<Item = (&'a str, &'a Json<'a>)> {
    params.iter_object().into_iter().flatten().filter(|(key, value)| match *key {
        _ if INCIDENTAL.contains(key) => false,
        "arguments" if value.as_object().is_some_and(|it| it.is_empty()) => false,
        _ => !value.is_null(),
    })
}

pub(crate) fn question_of(params: &Json<'_>) -> Value {
    question(params).map(|(key, value)| (key, Value::from(value))).collect()
}

/// Equal for requests that ask the same, whatever their key order, spacing and escapes.
pub(crate) fn fingerprint(method: &str, request: &str) -> u64 {
    let asked = match serde_json::from_str::<Json<'_>>(request).ok().filter(is_exact) {
        Some(request) => hash_members(question(request.get("params"))),
        // Parsing would make different requests look alike, so each param counts as it was written.
        None => members(raw_at(request, &["params"]).unwrap_or_default())
            .into_iter()
            .filter(|(key, _)| !INCIDENTAL.contains(&key.as_str()))
            .map(|(key, value)| hash((key, value.get())))
            .fold(0, u64::wrapping_add),
    };
    hash((method, asked))
}

/// It has no integer past 64 bits, which parsing rounds.
pub(crate) fn is_exact(value: &Json<'_>) -> bool {
    match value {
        Json::Array(items) => items.iter().all(is_exact),
        Json::Object(members) => members.values().all(is_exact),
        _ => !value.is_f64() || value.as_f64().is_some_and(|it| it.abs() < i64::MAX as f64),
    }
}

fn hash_members<'a>(members: impl Iterator<Item = (&'a str, &'a Json<'a>)>) -> u64 {
    let hash_member = |(key, value): (&str, &Json<'_>)| {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        feed(value, &mut hasher);
        hasher.finish()
    };
    members.map(hash_member).fold(0, u64::wrapping_add)
}

fn feed(value: &Json<'_>, hasher: &mut DefaultHasher) {
    std::mem::discriminant(value).hash(hasher);
    match value {
        Json::Null => {}
        Json::Bool(flag) => flag.hash(hasher),
        Json::Str(text) => text.hash(hasher),
        Json::Number(_) => number(value).hash(hasher),
        Json::Array(items) => {
            items.len().hash(hasher);
            items.iter().for_each(|item| feed(item, hasher));
        }
        Json::Object(members) => hash_members(members.iter()).hash(hasher),
    }
}

/// A whole number exactly, so that `1.0` is `1`; any other as the bits of its double.
pub(crate) fn number(value: &Json<'_>) -> Option<Result<i128, u64>> {
    let whole = value.as_i64().map(i128::from).or(value.as_u64().map(i128::from));
    let other =
        |it: f64| if it.fract() == 0.0 && it.abs() < 1e38 { Ok(it as i128) } else { Err(it.to_bits()) };
    whole.map(Ok).or(value.as_f64().map(other))
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// One line of at most `chars` characters, and an ellipsis if there were more.
pub(crate) fn shortened(text: &str, chars: usize) -> String {
    let text = text.trim();
    let end = text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at);
    text[..end].replace(['\r', '\n'], " ") + if end < text.len() { "…" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_is_of_what_is_asked() {
        let of = |params| fingerprint("tools/call", &format!(r#"{{"params":{params}}}"#));
        assert_eq!(
            of(r#"{"name":"a","arguments":{"x":1,"y":["é"]}}"#),
            of(r#"{"_meta":{"progressToken":7},"arguments":{"y":["\u00e9"],"x":1.0},"name":"a"}"#)
        );
        assert_eq!(of(r#"{"name":"a"}"#), of(r#"{"name":"a","arguments":{}}"#));
        assert_eq!(of(r#"{"a":"\ud83d","b":1}"#), of(r#"{"b":1,"_meta":{"progressToken":7},"a":"\ud83d"}"#));
        let others = [
            "{}",
            r#"{"a":"one \ud83d"}"#,
            r#"{"a":"two \ud83d"}"#,
            r#"{"a":[100000000000000000001]}"#,
            r#"{"a":[100000000000000000002]}"#,
            r#"{"a":{"x":1,"y":2}}"#,
            r#"{"a":{"x":2,"y":1}}"#,
            r#"{"a":[[1],2]}"#,
            r#"{"a":[[1,2]]}"#,
            r#"{"a":"1"}"#,
            r#"{"a":9007199254740992}"#,
            r#"{"a":9007199254740993}"#,
        ];
        assert_eq!(std::collections::HashSet::from(others.map(of)).len(), others.len());
    }
}
