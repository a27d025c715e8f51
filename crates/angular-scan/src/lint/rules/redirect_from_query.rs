//! `lint_routes` checks this against a page's recorded navigations.

use crate::lint::{Check, Group, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "redirect-from-query",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "On a live page, the app went where a query parameter said. Only info if that was a path in the app.",
    fix: "Accept only paths that start with a single `/`, or a list of known targets.",
    check: Check::Live,
};
