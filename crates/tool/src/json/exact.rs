//! A JSON value that keeps its numbers. `serde_json`'s rounds those that fit neither 64 bits nor a double.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;
use serde_json::Value;

use super::Decimal;
use super::path::Level;

const MAX_DEPTH: usize = 128;

/// Values are equal whatever their key order, spacing, escapes and number forms. One is shown as compact JSON.
#[derive(Debug, Clone, Default)]
pub enum Exact {
    #[default]
    Null,
    Bool(bool),
    /// Its value, and how it was written.
    Number(Decimal, String),
    Text(String),
    Array(Vec<Self>),
    Object(IndexMap<String, Self>),
    /// As it was written: what nests too deep, or cannot be read.
    Unread(String),
}

impl Exact {
    /// Half a surrogate pair becomes U+FFFD.
    pub fn parse(json: &str) -> Self {
        Self::read(oriel_wire::raw::without_lone_surrogates(json).trim(), MAX_DEPTH)
    }

    fn read(json: &str, room: usize) -> Self {
        match (json, if room == 0 { Level::Scalar } else { Level::of(json) }) {
            (_, Level::Object(members)) => Self::Object(
                members.into_iter().map(|(key, it)| (key, Self::read(it.get(), room - 1))).collect(),
            ),
            (_, Level::Array(items)) => {
                Self::Array(items.iter().map(|it| Self::read(it.get(), room - 1)).collect())
            }
            (_, Level::Text(text)) => Self::Text(text),
            ("null", _) => Self::Null,
            ("true" | "false", _) => Self::Bool(json == "true"),
            _ => Decimal::parse(json)
                .map_or_else(|| Self::Unread(json.into()), |it| Self::Number(it, json.into())),
        }
    }

    /// Unlike indexing, it tells a member that is null from one that is absent.
    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Self::Object(members) = self { members.get(key) } else { None }
    }

    /// What a JSON Pointer leads to.
    pub fn pointer(&self, pointer: &str) -> Option<&Self> {
        let mut tokens = pointer.split('/');
        tokens.next().filter(|it| it.is_empty())?;
        tokens.try_fold(self, |value, token| match value {
            Self::Array(items) => items.get(token.parse::<usize>().ok()?),
            _ => value.get(&token.replace("~1", "/").replace("~0", "~")),
        })
    }

    /// Empty for what is no object.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let members = if let Self::Object(members) = self { Some(members) } else { None };
        members.into_iter().flatten().map(|(key, it)| (key.as_str(), it))
    }

    /// Its items, if it is an array.
    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    /// Its text, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Its value, if it is a number.
    pub fn as_number(&self) -> Option<&Decimal> {
        if let Self::Number(number, _) = self { Some(number) } else { None }
    }

    /// Also of a member that was indexed, and is absent.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Itself, and all that is in it at any depth.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut unseen = vec![self];
        std::iter::from_fn(move || {
            let part = unseen.pop()?;
            unseen.extend(part.members().map(|it| it.1).chain(part.as_array().unwrap_or_default()));
            Some(part)
        })
    }
}

impl std::ops::Index<&str> for Exact {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        static NULL: Exact = Exact::Null;
        self.get(key).unwrap_or(&NULL)
    }
}

impl PartialEq for Exact {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a, _), Self::Number(b, _)) => a == b,
            (Self::Text(a), Self::Text(b)) | (Self::Unread(a), Self::Unread(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Exact {}

impl Hash for Exact {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Null => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Number(number, _) => number.hash(state),
            Self::Text(text) | Self::Unread(text) => text.hash(state),
            Self::Array(items) => items.hash(state),
            Self::Object(members) => {
                let alone = |member| {
                    let mut hasher = DefaultHasher::new();
                    Hash::hash(&member, &mut hasher);
                    hasher.finish()
                };
                members.iter().map(alone).fold(0, u64::wrapping_add).hash(state);
            }
        }
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { "," };
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Bool(flag) => write!(formatter, "{flag}"),
            Self::Number(_, json) | Self::Unread(json) => formatter.write_str(json),
            Self::Text(text) => write!(formatter, "{}", Value::from(text.as_str())),
            Self::Array(items) => {
                formatter.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(formatter, "{}{item}", comma(index))?;
                }
                formatter.write_str("]")
            }
            Self::Object(members) => {
                formatter.write_str("{")?;
                for (index, (key, member)) in members.iter().enumerate() {
                    write!(formatter, "{}{}:{member}", comma(index), Value::from(key.as_str()))?;
                }
                formatter.write_str("}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn numbers_are_shown_as_written_and_compared_by_value() {
        let json = r#"{"a":[18446744073709551617,1e999,1.50],"b":{"é\n":null,"c":true}}"#;
        assert_eq!(Exact::parse(&json.replace(',', " ,\n")).to_string(), json);
        let same = r#"{"b":{"c":true,"\u00e9\n":null},"a":[18446744073709551617.0,10e998,1.5]}"#;
        let distinct = |texts: [&str; 2]| HashSet::from(texts.map(Exact::parse)).len();
        assert_eq!([distinct([json, same]), distinct([json, &json.replace("617", "616")])], [1, 2]);
    }

    #[test]
    fn what_nests_too_deep_is_kept_as_text() {
        let deep = |leaf| format!("{}{leaf}{}", "[".repeat(10_000), "]".repeat(10_000));
        assert_eq!(Exact::parse(&deep(1)).to_string(), deep(1));
        assert!(Exact::parse(&deep(1)) != Exact::parse(&deep(2)));
    }
}
