//! Filtering and paging, the same for every list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The arguments of a tool that only lists.
macro_rules! list_arguments {
    ($(#[doc = $doc:literal])+ $name:ident) => {
        $(#[doc = $doc])+
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        struct $name {
            #[serde(flatten)]
            page: $crate::tools::page::Page,
        }
    };
}
pub(super) use list_arguments;

const DEFAULT_LIMIT: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct Page {
    /// Text to look for, in any case.
    filter: Option<String>,
    offset: Option<usize>,
    /// 200 unless set.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Default, Serialize)]
pub struct Answer(Map<String, Value>);

impl Answer {
    pub fn of(value: &impl Serialize) -> Self {
        if let Value::Object(fields) = json!(value) { Self(fields) } else { Self::default() }
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.insert(key.into(), json!(value));
        self
    }

    pub fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    pub fn without(mut self, key: &str) -> Self {
        self.0.shift_remove(key);
        self
    }

    /// Leaves an empty list out.
    pub fn with_any(self, key: &str, list: &[impl Serialize]) -> Self {
        if list.is_empty() { self } else { self.with(key, list) }
    }

    pub fn map_texts(mut self, change: impl Fn(&mut String)) -> Self {
        let mut pending: Vec<_> = self.0.values_mut().collect();
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => change(text),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values_mut()),
                _ => {}
            }
        }
        self
    }
}

impl Page {
    /// The rows that hold the filter's text anywhere but in their list of uses.
    pub fn of<T: Serialize>(&self, key: &str, rows: impl IntoIterator<Item = T>) -> Answer {
        let rows = rows.into_iter().filter(|row| self.filter.is_none() || self.is_in(&json!(row)));
        self.cut(key, rows.collect(), |rows| json!(rows))
    }

    pub fn wants(&self, texts: impl FnOnce() -> Vec<String>) -> bool {
        self.filter.is_none() || self.is_in(&json!(texts()))
    }

    /// `show` makes rows of only those items that are on the page.
    pub fn cut<T>(&self, key: &str, items: Vec<T>, show: impl FnOnce(&[T]) -> Value) -> Answer {
        let start = self.offset.unwrap_or(0).min(items.len());
        let end = start.saturating_add(self.limit.unwrap_or(DEFAULT_LIMIT)).min(items.len());
        let mut answer = Answer::default().with("total", items.len());
        if end < items.len() {
            answer = answer.with("nextOffset", end);
        }
        answer.0.insert(key.into(), show(&items[start..end]));
        answer
    }

    fn is_in(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => {
                self.filter.iter().all(|filter| text.to_lowercase().contains(&filter.to_lowercase()))
            }
            Value::Array(items) => items.iter().any(|item| self.is_in(item)),
            Value::Object(fields) => fields.iter().any(|(key, value)| key != "uses" && self.is_in(value)),
            _ => false,
        }
    }
}
