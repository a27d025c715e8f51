use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree};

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
    for entry in entries.iter().filter(|it| it.route.children.is_empty()) {
        if entry
            .shadowed_by(|earlier, own| earlier == own || (earlier.starts_with(':') && own.starts_with(':')))
            .is_some()
        {
            report.on(entry, format!("{} repeats the path of an earlier route", entry.label()));
        }
    }
}
