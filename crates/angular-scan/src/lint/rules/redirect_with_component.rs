use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "redirect-with-component",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "A page both redirects and exports a component, which is never shown.",
    fix: "Remove the default export.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for page in app.pages(model).iter().filter(|it| it.export(model, "default").is_some()) {
        if let Some(redirect) = page.meta(model).get("redirectTo") {
            report.at_term(redirect, format!("{} redirects, but also exports a component", page.url));
        }
    }
}
