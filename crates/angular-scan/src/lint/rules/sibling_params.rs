use std::collections::HashMap;

use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "sibling-params",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "Two pages differ only in the names of their parameters, so one is never shown.",
    fix: "Keep one, or add a literal segment.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    let mut firsts = HashMap::new();
    for page in app.pages(model).iter().filter(|it| !it.is_layout && it.meta(model).get("canMatch").is_none())
    {
        let shape: Vec<_> =
            page.url.split('/').map(|part| if part.starts_with(':') { ":" } else { part }).collect();
        if let Some(first) = firsts.insert(shape.join("/"), &page.url).filter(|first| **first != page.url) {
            report.at(page.file, 0, format!("{} matches the same URLs as {first}", page.url));
        }
    }
}
