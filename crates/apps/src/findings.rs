//! Why a real host would show a panel wrongly. Each kind of finding is one file.

use oriel_tool::Severity;
use serde::Serialize;
use serde_json::Value;

use crate::Scene;
use crate::host::Host;
use crate::runner::Snapshot;
use crate::session::Seen;

oriel_tool::listed_modules! {
    /// Causes come before their effects.
    const CHECKS: &[fn(&Facts<'_>) -> Vec<Finding>] = check in [
        halted,
        mime_type,
        blocked_url,
        relative_url,
        eval,
        openai,
        handshake,
        protocol,
        capability,
        sandbox,
        tool_arguments,
        failed_call,
        blank,
        no_size,
        endless_growth,
        too_wide,
        cut_off,
        dark_theme,
        unreadable,
    ];
}

/// One reason why a real host would show the panel wrongly.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub kind: &'static str,
    /// An error keeps a report from being `ok`; a warning does not.
    pub severity: Severity,
    pub message: String,
    /// What to add to the resource's `_meta.ui.csp`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub csp: Option<Value>,
}

pub(crate) struct Facts<'a> {
    pub scene: &'a Scene,
    pub host: &'a Host,
    pub seen: &'a Seen,
    /// `None` if the panel could not be read.
    pub snapshot: Option<&'a Snapshot>,
    pub has_layout: bool,
}

pub(crate) fn all(facts: &Facts<'_>) -> Vec<Finding> {
    CHECKS.iter().flat_map(|check| check(facts)).collect()
}

impl Finding {
    fn error(kind: &'static str, message: impl Into<String>) -> Self {
        Self { kind, severity: Severity::Error, message: message.into(), csp: None }
    }

    fn warning(kind: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(kind, message) }
    }

    fn when(self, holds: bool) -> Vec<Self> {
        if holds { vec![self] } else { Vec::new() }
    }
}

/// A few of them, and how many more there are.
fn some_of<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 3;
    let items: Vec<_> = items.into_iter().collect();
    match items.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
