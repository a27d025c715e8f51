//! Filtering and paging, the same for every list.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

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
const LEAST_USES: usize = 5;

#[derive(Deserialize, JsonSchema)]
pub struct Page {
    /// Text to look for, in any case.
    filter: Option<String>,
    offset: Option<usize>,
    /// 200 unless set.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

/// Each member is written as JSON at once: a tree of values would cost more than the scan's linking.
#[derive(Default, Serialize)]
pub struct Answer(IndexMap<String, Box<RawValue>>);

fn written(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).expect("every map in an answer has text for keys")
}

impl Answer {
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::from_str(written(value).get()).unwrap_or_default())
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.insert(key.into(), written(&value));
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
}

impl Page {
    /// The rows that hold the filter's text anywhere but in their list of uses.
    pub fn of<T: Serialize>(&self, key: &str, rows: impl IntoIterator<Item = T>) -> Answer {
        self.cut(key, self.matching(rows), |rows| rows)
    }

    pub fn matching<T: Serialize>(&self, rows: impl IntoIterator<Item = T>) -> Vec<T> {
        rows.into_iter().filter(|row| self.filter.is_none() || self.is_in(&json!(row))).collect()
    }

    /// How many uses each of so many rows may list. They share the limit, so that one row cannot fill an answer.
    pub fn share(&self, rows: usize) -> usize {
        (self.limit.unwrap_or(DEFAULT_LIMIT) / rows.max(1)).max(LEAST_USES)
    }

    pub fn wants(&self, texts: impl FnOnce() -> Vec<String>) -> bool {
        self.filter.is_none() || self.is_in(&json!(texts()))
    }

    /// `show` makes rows of only those items that are on the page.
    pub fn cut<T, R: Serialize>(
        &self,
        key: &str,
        mut items: Vec<T>,
        show: impl FnOnce(Vec<T>) -> R,
    ) -> Answer {
        let start = self.offset.unwrap_or(0).min(items.len());
        let end = start.saturating_add(self.limit.unwrap_or(DEFAULT_LIMIT)).min(items.len());
        let mut answer = Answer::default().with("total", items.len());
        if end < items.len() {
            answer = answer.with("nextOffset", end);
        }
        items.truncate(end);
        items.drain(..start);
        answer.with(key, show(items))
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
