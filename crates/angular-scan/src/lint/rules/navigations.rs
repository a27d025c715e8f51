//! The rules that `lint_routes` checks against a page's recorded navigations.

use crate::lint::{Check, Group, Rule, Severity};

pub const REDIRECT_LOOP: Rule = Rule {
    id: "redirect-loop",
    group: Group::Routes,
    severity: Severity::Error,
    finds: "On a live page, redirects led back to a URL that they had asked for. A warning if only once.",
    fix: "Let one of the guards or redirects accept its URL.",
    check: Check::Live,
};

pub const EMAIL_IN_URL: Rule = Rule {
    id: "email-in-url",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "On a live page, a URL held an email address, which history, logs and analytics keep.",
    fix: "Pass an id, or use the navigation's `state`.",
    check: Check::Live,
};

pub const REDIRECT_FROM_QUERY: Rule = Rule {
    id: "redirect-from-query",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "On a live page, the app went where a query parameter said. Only info if that was a path in the app.",
    fix: "Accept only paths that start with a single `/`, or a list of known targets.",
    check: Check::Live,
};

pub const RESOLVER_REFETCH: Rule = Rule {
    id: "resolver-refetch",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "On a live page, a GET that ran while the route resolved ran again just afterwards.",
    fix: "Read the resolved value from the route's `data`.",
    check: Check::Live,
};
