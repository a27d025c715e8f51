use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, GuardKind, RouteTree};

pub const RULE: Rule = Rule {
    id: "always-run-parent",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "A parent with guards or resolvers has `runGuardsAndResolvers: 'always'`, so they run again \
        at each move between its children.",
    fix: "Use `paramsChange` or a function, unless that is meant.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|it| it.route.always_runs && !it.route.children.is_empty()) {
        if entry.route.guard(GuardKind::CanActivate).is_some() || !entry.route.resolvers.is_empty() {
            report.on(
                entry,
                format!("The guards and resolvers of {} run at every navigation below it", entry.label()),
            );
        }
    }
}
