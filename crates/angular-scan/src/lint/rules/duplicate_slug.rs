use std::collections::HashMap;

use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::paths;

pub const RULE: Rule = Rule {
    id: "duplicate-slug",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "Two content files of one folder have the same slug.",
    fix: "Change one slug.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    let mut firsts = HashMap::new();
    for it in &app.content(model) {
        let key = (paths::parent(&it.location.file), &it.slug, it.frontmatter["locale"].as_str());
        if let Some(first) = firsts.insert(key, &it.location.file) {
            report.add(Some(it.location.clone()), format!("The slug {} is also that of {first}", it.slug));
        }
    }
}
