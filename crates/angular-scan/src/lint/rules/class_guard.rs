use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, GuardKind, RouteTree};

pub const RULE: Rule = Rule {
    id: "class-guard",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "A guard is given as a class. Angular's documentation and CLI use functions.",
    fix: "Use a function that calls `inject()`, or the mapper for its key, such as `mapToCanMatch([Guard])`.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries {
        for guard in entry.route.guards.iter().filter(|guard| guard.is_class) {
            let (kind, name) = (format!("{:?}", guard.kind), &guard.name);
            let key = kind.replacen('C', "c", 1);
            report.on(entry, format!("The {key} guard {name} is a class")).fix = match guard.kind {
                GuardKind::CanLoad => "Use a function that calls `inject()`. `canLoad` has no mapper.".into(),
                _ => format!("Use a function that calls `inject()`, or `{key}: mapTo{kind}([{name}])`."),
            };
        }
    }
}
