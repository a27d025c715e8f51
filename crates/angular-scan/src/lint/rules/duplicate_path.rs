use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree, shadows};

pub const RULE: Rule = Rule {
    id: "duplicate-path",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "An earlier route of the same list has the same path, no children and no `canMatch`, so this \
        one is never reached.",
    fix: "Remove one, or give the first a `canMatch` guard.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for it in shadows(entries).iter().filter(|it| it.is_duplicate) {
        report.on(
            it.entry,
            format!("{} repeats the path of an earlier route{}", it.entry.label(), it.elsewhere()),
        );
    }
}
