use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree};

pub const RULE: Rule = Rule {
    id: "missing-title",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "A page has no `title`, nor has a route above it, so it keeps the last page's. Projects that \
        use `Title` or a `TitleStrategy`, and file routes, are exempt.",
    fix: "Give the route a `title`.",
    check: Check::Routes(check),
};

fn check(tree: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|it| it.is_page() && !it.route.is_file_route && !tree.has_other_titles)
    {
        if entry
            .ancestors
            .iter()
            .chain([&entry.route])
            .all(|it| it.title.is_none() && it.unknown_fields.is_none())
        {
            report.on(entry, format!("{} has no title", entry.label()));
        }
    }
}
