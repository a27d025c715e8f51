//! `lint_routes` checks this against a page's recorded navigations.

use crate::lint::{Check, Group, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "resolver-refetch",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "On a live page, a GET that ran while the route resolved ran again just afterwards.",
    fix: "Read the resolved value from the route's `data`.",
    check: Check::Live,
};
