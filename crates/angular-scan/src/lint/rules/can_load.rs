use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, GuardKind, RouteTree};

pub const RULE: Rule = Rule {
    id: "can-load",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "`canLoad` is deprecated, and does not run once the routes are loaded.",
    fix: "Use `canMatch`.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|it| it.route.guard(GuardKind::CanLoad).is_some()) {
        report.on(entry, format!("{} uses canLoad", entry.label()));
    }
}
