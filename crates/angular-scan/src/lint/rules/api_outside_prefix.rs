use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "api-outside-prefix",
    group: Group::Analog,
    severity: Severity::Info,
    finds: "An endpoint is outside the API prefix, where the dev server does not hand requests to Nitro.",
    fix: "Move it below the prefix's folder.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    let prefix = format!("/{}", app.api_prefix(model));
    for it in app.endpoints(model).into_iter().filter(|it| it.kind == "route" && !it.url.starts_with(&prefix))
    {
        report.add(Some(it.location), format!("{} is outside {prefix}", it.url));
    }
}
