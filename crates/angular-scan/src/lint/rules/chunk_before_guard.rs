use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::GuardKind::{CanActivate, CanLoad, CanMatch};
use crate::routes::{Entry, RouteTree};

pub const RULE: Rule = Rule {
    id: "chunk-before-guard",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "A route with `loadChildren` is guarded only by `canActivate`, so its code is fetched before \
        the guard can refuse. `loadComponent` waits for the guard, and is exempt.",
    fix: "Guard it with `canMatch` if those who are refused should not fetch it.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|it| it.route.has_lazy_children) {
        let is_gated = entry
            .ancestors
            .iter()
            .chain([&entry.route])
            .any(|it| it.guard(CanMatch).or(it.guard(CanLoad)).is_some());
        if let Some(guard) = entry.route.guard(CanActivate).filter(|_| !is_gated) {
            report.on(entry, format!("{} is fetched before {} runs", entry.label(), guard.name));
        }
    }
}
