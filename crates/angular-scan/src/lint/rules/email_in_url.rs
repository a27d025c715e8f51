//! `lint_routes` checks this against a page's recorded navigations.

use crate::lint::{Check, Group, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "email-in-url",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "On a live page, a URL held an email address, which history, logs and analytics keep.",
    fix: "Pass an id, or use the navigation's `state`.",
    check: Check::Live,
};
