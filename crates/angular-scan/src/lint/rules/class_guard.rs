use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree};

pub const RULE: Rule = Rule {
    id: "class-guard",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "A guard is given as a class. Angular's documentation and CLI use functions.",
    fix: "Use a function that calls `inject()`, or `mapToCanActivate([Guard])`.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries {
        for guard in entry.route.guards.iter().filter(|guard| guard.is_class) {
            report.on(entry, format!("The guard {} is a class", guard.name));
        }
    }
}
