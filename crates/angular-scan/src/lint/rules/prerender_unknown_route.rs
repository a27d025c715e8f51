use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "prerender-unknown-route",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "`prerender.routes` names a URL that no page or endpoint answers.",
    fix: "Correct or remove the entry.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for (url, term) in app.prerendered(model).unwrap_or_default() {
        // Hosts ask for a 404.html, whatever it holds.
        if let Some(url) = url.filter(|url| url != "/404.html" && !app.serves(model, url)) {
            report.at_term(&term, format!("No page matches {url}"));
        }
    }
}
