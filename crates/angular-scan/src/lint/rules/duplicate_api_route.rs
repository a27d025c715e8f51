use std::collections::HashMap;

use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "duplicate-api-route",
    group: Group::Analog,
    severity: Severity::Error,
    finds: "Two endpoints have the same method and URL.",
    fix: "Remove one.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    let mut firsts = HashMap::new();
    let is_for_one_build = |file: &str| file.ends_with(".dev.ts") || file.ends_with(".prod.ts");
    for it in
        app.endpoints(model).iter().filter(|it| it.kind == "route" && !is_for_one_build(&it.location.file))
    {
        let shape: Vec<_> =
            it.url.split('/').map(|part| if part.starts_with(':') { ":" } else { part }).collect();
        if let Some(first) = firsts.insert((&it.method, shape), &it.location.file) {
            report.add(
                Some(it.location.clone()),
                format!("{} {} is also handled by {first}", it.method, it.url),
            );
        }
    }
}
