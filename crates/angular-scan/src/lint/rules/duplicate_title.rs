use std::collections::HashMap;

use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, RouteTree, Title};

pub const RULE: Rule = Rule {
    id: "duplicate-title",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "Pages with different components and paths have the same title, so tabs and history cannot \
        tell them apart.",
    fix: "Give each its own title.",
    check: Check::Routes(check),
};

fn check(_: &RouteTree, entries: &[Entry], report: &mut Report) {
    let mut firsts = HashMap::new();
    for entry in entries.iter().filter(|it| it.is_page()) {
        let (Some(Title::Text(title)), Some(component)) = (&entry.route.title, &entry.route.component) else {
            continue;
        };
        let (first, first_component) = *firsts.entry(title).or_insert((entry.label(), &component.name));
        if first != entry.label() && *first_component != component.name {
            report.on(entry, format!("{} has the title \"{title}\", as {first} has", entry.label()));
        }
    }
}
