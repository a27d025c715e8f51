use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree, leak_between, shadows};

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
        let (label, by) = (it.entry.label(), it.by);
        report
            .on(it.entry, format!("{label} is never reached, since '{by}' comes first{}", it.elsewhere()))
            .fix_by(leak_between(entries, it.entry, it.earlier));
    }
}
