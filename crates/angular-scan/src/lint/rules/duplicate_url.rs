use std::collections::HashMap;

use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "duplicate-url",
    group: Group::Analog,
    severity: Severity::Error,
    finds: "Two pages have the same URL, so one is never shown.",
    fix: "Rename or remove one.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    let mut firsts = HashMap::new();
    for page in app
        .pages(model)
        .iter()
        .filter(|it| !it.is_layout && !it.is_markdown() && it.meta(model).get("canMatch").is_none())
    {
        // An optional catch-all still has the URLs below.
        let key = (page.url.clone(), page.stem.contains("[[..."));
        if let Some(first) = firsts.insert(key, page.file) {
            report.at(
                page.file,
                0,
                format!("{} is also the URL of {}", page.url, model.files.relative(&first.path)),
            );
        }
    }
}
