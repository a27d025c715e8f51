use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, Redirect, Route, RouteTree};

pub const RULE: Rule = Rule {
    id: "wildcard-not-last",
    group: Group::Routes,
    severity: Severity::Error,
    finds: "`**` takes every URL, so the routes after it in its list are never reached.",
    fix: "Move the `**` route to the end.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|it| it.route.known_path() == Some("**") && !it.route.may_step_aside())
    {
        let route = entry.route;
        let is_hidden = |it: &&Route| {
            it.outlet == route.outlet
                && it.known_path().is_some_and(|path| path != "**")
                && !is_redirect_target(route, it)
        };
        if let Some(hidden) = entry.later.iter().find(is_hidden).filter(|_| !route.is_file_route) {
            report.on(
                entry,
                format!(
                    "{} comes before '{}', which is never reached",
                    entry.label(),
                    hidden.known_path().unwrap_or("")
                ),
            );
        }
    }
}

/// After a relative redirect the same list is matched again, without its redirects.
fn is_redirect_target(wildcard: &Route, route: &Route) -> bool {
    matches!(&wildcard.redirect, Some(Redirect::To(target)) if route.known_path() == Some(target))
}
