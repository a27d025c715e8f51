//! JSON text as peers write it: read with half an emoji in it, and edited without a change to other values.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// As `serde_json::from_str`, but half a surrogate pair becomes U+FFFD.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| {
        let mut whole = Vec::from(json);
        replace_lone_surrogates(&mut whole);
        let mut reader = serde_json::Deserializer::from_reader(&whole[..]);
        T::deserialize(&mut reader).and_then(|value| reader.end().map(|()| value))
    })
}

/// JavaScript writes half a pair where it has cut a string in an emoji. JSON can spell that, and a Rust string
/// cannot hold it. Every byte keeps its place.
pub fn replace_lone_surrogates(json: &mut [u8]) {
    let unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while at < json.len() {
        at += match (unit(json, at), unit(json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                json[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ if json[at] == b'\\' => 2,
            _ => 1,
        };
    }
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
