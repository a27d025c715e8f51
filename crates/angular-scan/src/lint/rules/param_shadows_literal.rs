use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree};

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
    for entry in entries.iter().filter(|it| it.route.children.is_empty()) {
        let is_duplicate = entry
            .shadowed_by(|earlier, own| earlier == own || (earlier.starts_with(':') && own.starts_with(':')))
            .is_some();
        let covers = |earlier: &str, own: &str| {
            earlier == own || (earlier.starts_with(':') && !own.is_empty() && own != "**")
        };
        if let Some(earlier) = entry.shadowed_by(covers).filter(|_| !is_duplicate) {
            report.on(entry, format!("{} is never reached, since '{earlier}' comes first", entry.label()));
        }
    }
}
