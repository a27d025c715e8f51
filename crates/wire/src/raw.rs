//! Reads and edits JSON text, leaving every other value as it was written.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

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
    fn an_edit_leaves_the_rest_as_it_was() {
        let edited = with_member(r#"{"id":1,"p":{"n":90071992547409931234}}"#, &["p", "m", "t"], "\"a\"");
        assert_eq!(edited, r#"{"id":1,"p":{"n":90071992547409931234,"m":{"t":"a"}}}"#);
        assert_eq!(
            [raw_at(&edited, &["p", "n"]), raw_at(&edited, &["id", "n"])],
            [Some("90071992547409931234"), None]
        );
    }
}
