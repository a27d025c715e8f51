use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, Redirect, RouteTree};

pub const RULE: Rule = Rule {
    id: "empty-redirect-prefix",
    group: Group::Routes,
    severity: Severity::Error,
    finds: "An empty path redirects without `pathMatch`, and Angular throws NG04014 in development. With \
        `pathMatch: 'prefix'` and an absolute target, it takes every URL from the routes after it.",
    fix: "Add `pathMatch: 'full'`.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|it| {
        it.route.known_path() == Some("") && !it.route.is_file_route && it.route.unknown_fields.is_none()
    }) {
        let Some(redirect) = &entry.route.redirect else { continue };
        let takes_all =
            matches!(redirect, Redirect::To(to) if to.starts_with('/')) && !entry.later.is_empty();
        if entry.route.matches_fully.is_none_or(|fully| !fully && takes_all) {
            report.on(
                entry,
                format!("The empty path at {} redirects without pathMatch: 'full'", entry.label()),
            );
        }
    }
}
