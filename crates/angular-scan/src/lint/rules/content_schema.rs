use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "content-schema",
    group: Group::Analog,
    severity: Severity::Error,
    finds: "Front matter does not fit the JSON Schema in `lint.contentSchema` of `oriel.config.json`.",
    fix: "Correct the front matter.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    let Some(schema) = report.content_schema else { return };
    for content in app.content(model).iter().filter(|it| it.error.is_none()) {
        let fields =
            if content.frontmatter.is_null() { &serde_json::json!({}) } else { &content.frontmatter };
        for error in schema.iter_errors(fields) {
            report.add(
                Some(content.location.clone()),
                format!("Front matter{}: {}", error.instance_path(), error.masked()),
            );
        }
    }
}
