//! What every live lint is made of. A tool keeps its rules beside their checks, and config names them through `rules()`.

use oriel_angular_scan::lint::{Settings, Severity};
use oriel_tool::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    pub fix: &'static str,
}

#[derive(Clone, Serialize)]
pub(crate) struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fix: String,
    /// What it is about, such as a `component`, or a `form` and a `path`.
    #[serde(flatten)]
    pub about: Map<String, Value>,
    #[serde(flatten)]
    pub place: Place,
}

/// What the probe's `$at` has become, or what Oriel will make of its `$selector`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(rename = "$selector", skip_serializing_if = "Option::is_none")]
    selector: Option<String>,
}

impl Place {
    /// Of a class or a function, this means that it is a library's.
    pub fn is_unknown(&self) -> bool {
        *self == Self::default()
    }
}

impl From<Option<String>> for Place {
    fn from(at: Option<String>) -> Self {
        Self { at, ..Self::default() }
    }
}

impl Rule {
    pub fn finding(self, message: String, place: impl Into<Place>) -> Finding {
        let Self { id, severity, fix } = self;
        Finding {
            rule: id.into(),
            severity,
            message,
            fix: fix.into(),
            about: Map::new(),
            place: place.into(),
        }
    }
}

impl Finding {
    /// Null is left out.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.about.extend(Some((key.to_owned(), json!(value))).filter(|(_, value)| !value.is_null()));
        self
    }
}

/// Those whose rules config leaves on, the worst first, and otherwise in their order.
pub(crate) fn reported(context: &Context, findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let settings = context.config().section::<Settings>();
    let mut findings: Vec<_> = findings.into_iter().filter(|it| settings.is_on(&it.rule)).collect();
    findings.sort_by_key(|it| it.severity);
    findings
}
