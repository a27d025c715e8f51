//! Small things to do with messages as JSON.

use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;
use oriel_tool::json::{Decimal, Exact};
pub(crate) use oriel_wire::raw::{members, raw_at, with_member};
use serde_json::value::RawValue;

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

/// Whether a param is part of what a request asks for.
fn is_asked(key: &str, is_null: bool, is_empty_object: bool) -> bool {
    !(INCIDENTAL.contains(&key) || is_null || key == "arguments" && is_empty_object)
}

/// What a request asks for, as an object.
pub(crate) fn question_of(request: &str) -> Exact {
    let params = members(raw_at(request, &["params"]).unwrap_or_default());
    let params = params.into_iter().map(|(key, it)| (key, Exact::parse(it.get())));
    let is_empty = |value: &Exact| matches!(value, Exact::Object(members) if members.is_empty());
    Exact::Object(params.filter(|(key, it)| is_asked(key, it.is_null(), is_empty(it))).collect())
}

/// Equal for requests that ask the same, whatever their key order, spacing, escapes and number forms.
pub(crate) fn fingerprint(method: &str, request: &str) -> u64 {
    let asked = match serde_json::from_str::<Json<'_>>(request) {
        Ok(parsed) if let Some(question) = unless_short(request, &parsed) => hash(question),
        Ok(parsed) => {
            let is_empty = |value: &Json<'_>| value.as_object().is_some_and(|it| it.is_empty());
            let params = parsed.get("params").iter_object().into_iter().flatten();
            hash_members(params.filter(|(key, it)| is_asked(key, it.is_null(), is_empty(it))))
        }
        // Parsing would make different requests look alike, so each param counts as it was written.
        Err(_) => members(raw_at(request, &["params"]).unwrap_or_default())
            .into_iter()
            .filter(|(key, _)| !INCIDENTAL.contains(&key.as_str()))
            .map(|(key, value)| hash((key, value.get())))
            .fold(0, u64::wrapping_add),
    };
    hash((method, asked))
}

/// The question, if parsing may have rounded a number in it. Most requests are spared the slower reading.
fn unless_short(request: &str, parsed: &Json<'_>) -> Option<Exact> {
    let is_small = |number: &Json<'_>| number.as_i64().is_some_and(|it| it.unsigned_abs() < 10u64.pow(15));
    let question = (!all_numbers(parsed.get("params"), &is_small)).then(|| question_of(request))?;
    let is_short = question.parts().filter_map(Exact::as_number).all(Decimal::is_short);
    (!is_short).then_some(question)
}

pub(crate) fn all_numbers(value: &Json<'_>, test: &dyn Fn(&Json<'_>) -> bool) -> bool {
    match value {
        Json::Array(items) => items.iter().all(|it| all_numbers(it, test)),
        Json::Object(members) => members.values().all(|it| all_numbers(it, test)),
        Json::Number(_) => test(value),
        _ => true,
    }
}

/// The text of each tool in a response to `tools/list`, by name. Of a name that is listed twice, the last.
pub(crate) fn tools_in(reply: &str) -> Option<IndexMap<String, &str>> {
    let tools: Vec<&RawValue> = serde_json::from_str(raw_at(reply, &["result", "tools"])?).ok()?;
    let name = |tool: &str| oriel_wire::raw::parse(raw_at(tool, &["name"])?).ok();
    Some(tools.into_iter().filter_map(|tool| Some((name(tool.get())?, tool.get()))).collect())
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

/// Two texts [`shortened`] alike, so that the place where they part is in both.
pub(crate) fn where_they_part(texts: [&str; 2], chars: usize) -> [String; 2] {
    let common = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let skipped = if common > chars * 3 / 4 { common - chars / 4 } else { 0 };
    let start = texts[0].chars().take(skipped).map(char::len_utf8).sum();
    texts.map(|text| format!("{}{}", if start > 0 { "…" } else { "" }, shortened(&text[start..], chars)))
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
        assert_eq!(
            of(r#"{"a":{"n":100000000000000000001,"m":1}}"#),
            of(r#"{"a":{"m":1.0, "n":1.00000000000000000001e20}}"#)
        );
        assert_eq!(
            of(r#"{"a":1}"#),
            of(r#"{"a":1.00000000000000000000,"_meta":{"n":100000000000000000001}}"#)
        );
        let others = [
            r#"{"a":0.1}"#,
            r#"{"a":0.10000000000000000001}"#,
            r#"{"a":0}"#,
            r#"{"a":1e-400}"#,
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
