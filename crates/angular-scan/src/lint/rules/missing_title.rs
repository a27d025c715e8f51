use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree};

pub const RULE: Rule = Rule {
    id: "missing-title",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "A page has no `title`, nor has a route above it, so it keeps the last page's. Projects that \
        use `Title` or a `TitleStrategy`, and file routes, are exempt. An app with no title at all gets one finding.",
    fix: "Give the route a `title`.",
    check: Check::Routes(check),
};

fn check(tree: &RouteTree, entries: &[Entry], report: &mut Report) {
    let is_untitled = |entry: &&Entry| {
        let mut branch = entry.ancestors.iter().chain([&entry.route]);
        entry.is_page()
            && !entry.route.is_file_route
            && branch.all(|it| it.title.is_none() && it.unknown_fields.is_none())
    };
    let untitled: Vec<_> = entries.iter().filter(|_| !tree.has_other_titles).filter(is_untitled).collect();
    if untitled.len() > 1 && entries.iter().all(|it| it.route.title.is_none()) {
        report.on(&entries[0], format!("None of the app's {} pages has a title", untitled.len()));
        return;
    }
    for entry in &untitled {
        report.on(entry, format!("{} has no title", entry.label()));
    }
}
