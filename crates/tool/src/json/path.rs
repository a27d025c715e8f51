//! Paths such as `result.content[0].text.items[2]["odd key"]`, which go on into JSON inside a string.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

const MAX_STEPS: usize = 256;
const MAX_KEYS_NAMED: usize = 30;

/// A way into a JSON value. The default is the value itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Path(Vec<Step>);

/// Into an object by key, or into an array by index from 0.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[serde(untagged)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// One level of a value, with what is below it left as it was written.
pub(super) enum Level<'a> {
    Object(IndexMap<String, &'a RawValue>),
    Array(Vec<&'a RawValue>),
    Text(String),
    Scalar,
}

impl<'a> Level<'a> {
    pub fn of(json: &'a str) -> Self {
        let level = match json.trim_start().as_bytes().first() {
            Some(b'{') => serde_json::from_str(json).map(Self::Object),
            Some(b'[') => serde_json::from_str(json).map(Self::Array),
            Some(b'"') => oriel_wire::raw::parse(json).map(Self::Text),
            _ => Ok(Self::Scalar),
        };
        level.unwrap_or(Self::Scalar)
    }
}

impl Path {
    /// Whether it stands for the whole value.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// From the outside in.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// A copy that goes one step further.
    pub fn with(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// The JSON text at this path. An error says where the path stops, and what is there.
    pub fn select(&self, json: &str) -> Result<String> {
        let mut current = json.to_owned();
        for (depth, step) in self.0.iter().enumerate() {
            if let Level::Text(inner) = Level::of(&current) {
                current = if matches!(Level::of(&inner), Level::Object(_) | Level::Array(_)) {
                    inner
                } else {
                    "0".into()
                };
            }
            let name = match step {
                Step::Key(key) => key.clone(),
                Step::Index(index) => index.to_string(),
            };
            let found = match Level::of(&current) {
                Level::Object(members) => members.get(&name).copied().ok_or_else(|| {
                    let keys: Vec<&str> = members.keys().map(String::as_str).take(MAX_KEYS_NAMED).collect();
                    format!(
                        "has the keys {}{}",
                        keys.join(", "),
                        if members.len() > keys.len() { ", …" } else { "" }
                    )
                }),
                Level::Array(items) => name
                    .parse()
                    .ok()
                    .and_then(|index: usize| items.get(index).copied())
                    .ok_or(format!("has {} items", items.len())),
                Level::Text(_) | Level::Scalar => Err("is no object or array".into()),
            };
            match found {
                Ok(value) => current = value.get().to_owned(),
                Err(what) if depth == 0 => bail!("nothing is at {self}: the top level {what}"),
                Err(what) => bail!("nothing is at {self}: {} {what}", Self(self.0[..depth].to_vec())),
            }
        }
        Ok(current)
    }

    /// `value` tells indexes from keys that are numbers.
    pub(crate) fn of_pointer(pointer: &str, mut value: &Value) -> Self {
        let step = |token: &str| {
            let key = token.replace("~1", "/").replace("~0", "~");
            let index = key.parse::<usize>().ok().filter(|_| value.is_array());
            value = index.map_or(&value[&key], |index| &value[index]);
            index.map_or(Step::Key(key), Step::Index)
        };
        Self(pointer.split('/').skip(1).map(step).collect())
    }
}

impl FromIterator<Step> for Path {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().collect())
    }
}

/// A leading `$` is allowed, and so is a JSON Pointer.
impl FromStr for Path {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let unreadable =
            || format!("{text:?} is not a path; write it as in content[0].text or items[\"odd key\"]");
        let mut path =
            if text.starts_with('/') { Self::of_pointer(text, &Value::Null) } else { Self::default() };
        let is_rooted = |rest: &&str| rest.is_empty() || rest.starts_with(['.', '[']);
        let mut rest =
            if text.starts_with('/') { "" } else { text.strip_prefix('$').filter(is_rooted).unwrap_or(text) };
        while !rest.is_empty() {
            let step;
            (step, rest) = if rest.starts_with("[\"") {
                let mut strings = serde_json::Deserializer::from_str(&rest[1..]).into_iter::<String>();
                let key = strings.next().and_then(Result::ok).with_context(unreadable)?;
                (
                    Step::Key(key),
                    rest[1 + strings.byte_offset()..].strip_prefix(']').with_context(unreadable)?,
                )
            } else if let Some(inside) = rest.strip_prefix("['") {
                let (key, after) = inside.split_once("']").with_context(unreadable)?;
                (Step::Key(key.into()), after)
            } else if let Some(inside) = rest.strip_prefix('[') {
                let (index, after) = inside.split_once(']').with_context(unreadable)?;
                (Step::Index(index.parse().ok().with_context(unreadable)?), after)
            } else {
                let named = rest.strip_prefix('.').unwrap_or(rest);
                let (key, after) = named.split_at(named.find(['.', '[']).unwrap_or(named.len()));
                (Step::Key(Some(key).filter(|key| !key.is_empty()).with_context(unreadable)?.into()), after)
            };
            path.0.push(step);
        }
        anyhow::ensure!(path.0.len() <= MAX_STEPS, "a path may have {MAX_STEPS} steps");
        Ok(path)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain =
            |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
        for (depth, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(formatter, "[{index}]"),
                Step::Key(key) if is_plain(key) => {
                    write!(formatter, "{}{key}", if depth == 0 { "" } else { "." })
                }
                Step::Key(key) => write!(formatter, "[{}]", Value::from(key.as_str())),
            }?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(path: &str) -> String {
        let json = r#"{"a":[{"text":"{\"b.c\": [1, 90071992547409931234]}"}]}"#;
        path.parse().and_then(|path: Path| path.select(json)).unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn reaches_into_json_inside_text_and_keeps_numbers() {
        for path in [r#"a[0].text["b.c"][1]"#, "$.a.0.text['b.c'][1]", "/a/0/text/b.c/1"] {
            assert_eq!(select(path), "90071992547409931234");
        }
    }

    #[test]
    fn says_where_a_path_stops() {
        assert_eq!(select("a[3]"), "nothing is at a[3]: a has 1 items");
        assert_eq!(select("a[0].txt"), "nothing is at a[0].txt: a[0] has the keys text");
        assert!(select("a[").contains("is not a path"));
    }
}
