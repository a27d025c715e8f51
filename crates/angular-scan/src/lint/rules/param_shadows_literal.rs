use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree, shadows};

pub const RULE: Rule = Rule {
    id: "param-shadows-literal",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "A path with a parameter comes before a literal path that it matches, so the literal one is \
        never reached.",
    fix: "Put the literal path first.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for it in shadows(entries).iter().filter(|it| !it.is_duplicate) {
        report.on(it.entry, format!("{} is never reached, since '{}' comes first", it.entry.label(), it.by));
    }
}
