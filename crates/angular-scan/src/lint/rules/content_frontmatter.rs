use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "content-frontmatter",
    group: Group::Analog,
    severity: Severity::Error,
    finds: "A Markdown file's front matter is not valid YAML.",
    fix: "Correct it; a value with `: ` needs quotes.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for content in app.content(model) {
        if let Some(error) = content.error {
            report.add(Some(content.location), format!("The front matter does not parse: {error}"));
        }
    }
}
