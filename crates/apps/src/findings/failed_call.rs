//! The real server failed a call of the panel's, or ended. A panel may well hide that.

use std::collections::BTreeMap;

use super::{Facts, Finding};
use crate::host::List;

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let mut first_errors = BTreeMap::new();
    for call in facts.host.activity.get(List::ToolCalls).iter().filter(|call| call["answeredBy"] == "server")
    {
        if let Some((name, error)) = call["name"].as_str().zip(call["error"].as_str()) {
            first_errors.entry(name).or_insert(error);
        }
    }
    let describe = |(name, error)| {
        Finding::warning("failed-call", format!("The panel's call of {name} failed: {error}"))
    };
    first_errors.into_iter().map(describe).collect()
}
