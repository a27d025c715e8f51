use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree, leak_between, shadows};

pub const RULE: Rule = Rule {
    id: "duplicate-path",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "An earlier route of the same list has the same path, no children and no `canMatch`, so this \
        one is never reached.",
    fix: "Remove one, or give the first a `canMatch` guard. If one comes from a lazily loaded module that is \
        also imported, remove the import instead.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for it in shadows(entries).iter().filter(|it| it.is_duplicate) {
        report
            .on(
                it.entry,
                format!("{} repeats the path of an earlier route{}", it.entry.label(), it.elsewhere()),
            )
            .fix_by(leak_between(entries, it.entry, it.earlier));
    }
}
