use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree};

pub const RULE: Rule = Rule {
    id: "invalid-route",
    group: Group::Routes,
    severity: Severity::Error,
    finds: "A path starts with a slash, or a redirect also has a component or children. Angular throws \
        NG04014 in development.",
    fix: "Remove the slash, or the fields that a redirect cannot have.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|it| !it.route.is_file_route) {
        let route = entry.route;
        if let Some(path) = route.known_path().filter(|path| path.starts_with('/')) {
            report.on(entry, format!("The path '{path}' starts with a slash"));
        } else if route.redirect.is_some() && (route.component.is_some() || !route.children.is_empty()) {
            report.on(entry, format!("{} redirects, but also has a component or children", entry.label()));
        }
    }
}
