//! JSON text as peers write it: read with half an emoji in it, and edited without a change to other values.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// As `serde_json::from_str`, but half a surrogate pair becomes U+FFFD.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|error| {
        let Cow::Owned(whole) = without_lone_surrogates(json) else { return Err(error) };
        let mut reader = serde_json::Deserializer::from_reader(whole.as_bytes());
        T::deserialize(&mut reader).and_then(|value| reader.end().map(|()| value))
    })
}

/// JavaScript writes half a pair where it has cut a string in an emoji. JSON can spell that, and a Rust string
/// cannot hold it. Every byte keeps its place.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut whole, mut next) = (Cow::Borrowed(json), 0);
    for at in memchr::memchr_iter(b'\\', json.as_bytes()) {
        match (unit(at), unit(at + 6)) {
            _ if at < next => {}
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => next = at + 12,
            (Some(0xD800..=0xDFFF), _) => whole.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => next = at + 2,
        }
    }
    whole
}

/// The text of the value under these keys, as it was written.
pub fn raw_at<'a>(json: &'a str, keys: &[&str]) -> Option<&'a str> {
    keys.iter().try_fold(json, |json, key| Some(members(json).get(*key)?.get()))
}

/// Sets the value under these keys. All other values stay as they were written, big numbers too.
pub fn with_member(json: &str, keys: &[&str], value: &str) -> String {
    let Some((key, below)) = keys.split_first() else { return value.into() };
    let mut members: IndexMap<String, &str> =
        members(json).into_iter().map(|(key, it)| (key, it.get())).collect();
    let own = with_member(members.get(*key).unwrap_or(&"{}"), below, value);
    members.insert((*key).into(), &own);
    let written: Vec<String> =
        members.into_iter().map(|(key, it)| format!("{}:{it}", Value::from(key))).collect();
    format!("{{{}}}", written.join(","))
}

/// Empty for what is no object.
pub fn members(json: &str) -> IndexMap<String, &RawValue> {
    serde_json::from_str(json).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_does_not_hide_the_rest() {
        let parsed: Value = parse(r#"["a\ud83d", "\ude00\ud83d\ude00", "\\ud83d"]"#).unwrap();
        assert_eq!(parsed, serde_json::json!(["a\u{fffd}", "\u{fffd}😀", "\\ud83d"]));
        assert!(parse::<Value>(r#""\ud83d" 1"#).is_err());
    }

    #[test]
    fn an_edit_leaves_the_rest_as_it_was() {
        let edited = with_member(r#"{"id":1,"p":{"n":90071992547409931234}}"#, &["p", "m", "t"], "\"a\"");
        assert_eq!(edited, r#"{"id":1,"p":{"n":90071992547409931234,"m":{"t":"a"}}}"#);
        assert_eq!(
            [raw_at(&edited, &["p", "n"]), raw_at(&edited, &["id", "n"])],
            [Some("90071992547409931234"), None]
        );
    }
}
