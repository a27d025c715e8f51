//! The panel is not one file.

use super::{Facts, Finding, some_of};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let message = format!(
        "The panel loads {} by a relative URL, but a host has only its HTML. Inline it in a single-file build, or \
         load it from an origin in csp.resourceDomains.",
        some_of(facts.seen.missing.iter().map(String::as_str))
    );
    Finding::error("relative-url", message).when(!facts.seen.missing.is_empty())
}
