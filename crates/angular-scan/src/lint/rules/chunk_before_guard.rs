use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::GuardKind::{CanActivate, CanLoad, CanMatch};
use crate::routes::{Entry, Route, RouteTree};

pub const RULE: Rule = Rule {
    id: "chunk-before-guard",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "A route with `loadChildren` is guarded only by `canActivate`, so its code is fetched before \
        the guard can refuse. `loadComponent` waits for the guard, and is exempt.",
    fix: "If those who are refused should not fetch it, write a `canMatch` guard. That gets no `state`, so a \
        guard that reads `state.url` cannot just be moved. If it redirects to a URL below this path, that \
        URL's route must come first, or the redirect loops.",
    check: Check::Routes(check),
};

const FOR_ANY_URL: &str = "Keep `canActivate`: this path can match its siblings' URLs, so a `canMatch` guard \
    that redirects to one would loop. If the code must not be fetched, first put the redirect's target before \
    this route, then write a `canMatch` guard that does not read `state`.";

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|it| it.route.has_lazy_children) {
        let is_gated = entry
            .ancestors
            .iter()
            .chain([&entry.route])
            .any(|it| it.guard(CanMatch).or(it.guard(CanLoad)).is_some());
        if let Some(guard) = entry.route.guard(CanActivate).filter(|_| !is_gated) {
            report
                .on(entry, format!("{} is fetched before {} runs", entry.label(), guard.name))
                .fix_by(may_take_any_url(entry.route).then(|| FOR_ANY_URL.into()));
        }
    }
}

fn may_take_any_url(route: &Route) -> bool {
    route.known_path().is_none_or(|path| match path {
        "" => route.matches_fully != Some(true),
        _ => path.split('/').all(|part| part.starts_with(':') || part == "**"),
    })
}
