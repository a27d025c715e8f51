use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;

pub const RULE: Rule = Rule {
    id: "ngclass-ngstyle",
    group: Group::Templates,
    severity: Severity::Info,
    finds: "`ngClass` or `ngStyle`, where Angular's style guide prefers plain bindings.",
    fix: "Bind `[class]`, `[class.name]`, `[style]` or `[style.name]`.",
    check: Check::Template(check),
};

fn check(view: &View, report: &mut Report) {
    let template = view.template();
    let attributes = template.live_elements().flat_map(|element| template.attributes(element));
    for it in attributes.filter(|it| matches!(it.name, "ngClass" | "ngStyle")) {
        report.in_view(view, it.at, format!("{} is used instead of a plain binding", it.name));
    }
}
