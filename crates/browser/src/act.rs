//! An input as a tool's caller writes it: a type, a selector and a value.

use std::time::Duration;

use serde_json::Value;

use crate::{Chord, Error, Input, Result};

/// For an element to be there and usable.
const PATIENCE: Duration = Duration::from_secs(3);
const MAX_WAIT_MS: u64 = 60_000;
const MAX_KEYS: usize = 200;

/// One checked step of using a page.
#[derive(Debug)]
pub enum Act {
    Input { selector: Option<String>, input: Input, patience: Duration },
    Pause(Duration),
}

impl Act {
    /// The types that [`Self::parse`] takes, followed by the caller's own.
    pub fn types_and(own: &[&'static str]) -> Vec<&'static str> {
        [&["click", "fill", "type", "press", "select", "check", "hover", "wait"], own].concat()
    }

    /// `None` for a type that is not an input.
    pub fn parse(r#type: &str, selector: Option<&str>, value: &Value) -> Result<Option<Self>> {
        let (mut selector, mut patience) = (selector, PATIENCE);
        let input = match (r#type, value) {
            ("click", _) => Input::Click,
            ("hover", _) => Input::Hover,
            ("fill", text) => Input::Fill(words(text)?),
            ("type", text) => Input::Type(keys(&words(text)?)?),
            ("press", key) => Input::Press(words(key)?.parse()?),
            ("select", Value::Array(all)) => Input::Select(all.iter().map(words).collect::<Result<_>>()?),
            ("select", one) => Input::Select(vec![words(one)?]),
            ("check", Value::Null) => Input::Check(true),
            ("check", on) => Input::Check(on.as_bool().ok_or(Error::Needs("true or false as its value"))?),
            ("wait", Value::Number(ms)) => {
                let ms = ms.as_u64().filter(|&ms| ms <= MAX_WAIT_MS);
                patience = Duration::from_millis(ms.ok_or(Error::Needs("0 to 60000 ms as its value"))?);
                if selector.is_none() {
                    return Ok(Some(Self::Pause(patience)));
                }
                Input::Wait(None)
            }
            ("wait", Value::Null) => Input::Wait(None),
            ("wait", text) => {
                selector.get_or_insert("body");
                Input::Wait(Some(words(text)?))
            }
            _ => return Ok(None),
        };
        if selector.is_none() && !matches!(input, Input::Press(_)) {
            return Err(Error::Needs("a selector"));
        }
        Ok(Some(Self::Input { selector: selector.map(String::from), input, patience }))
    }
}

fn words(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(Error::Needs("text as its value")),
    }
}

fn keys(text: &str) -> Result<Vec<Chord>> {
    if !(1..=MAX_KEYS).contains(&text.chars().count()) || text.contains(char::is_control) {
        return Err(Error::Needs("1 to 200 characters on one line as its value; fill takes any text"));
    }
    text.chars().map(|key| key.to_string().parse()).collect()
}
