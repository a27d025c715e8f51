//! `lint_routes` checks this against a page's recorded navigations.

use crate::lint::{Check, Group, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "redirect-loop",
    group: Group::Routes,
    severity: Severity::Error,
    finds: "On a live page, redirects led back to a URL that they had asked for. A warning if only once.",
    fix: "Let one of the guards or redirects accept its URL.",
    check: Check::Live,
};
