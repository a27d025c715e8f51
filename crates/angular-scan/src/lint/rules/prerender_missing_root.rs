use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "prerender-missing-root",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "`prerender.routes` replaces the default, `['/']`, and leaves `/` out.",
    fix: "Add `'/'`.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    let Some((routes, term)) = app.prerendered(model).zip(app.option(model, &["prerender", "routes"])) else {
        return;
    };
    if !routes.is_empty()
        && routes.iter().all(|(url, _)| url.as_ref().is_some_and(|url| url != "/"))
        && app.serves(model, "/")
    {
        report.at_term(&term, "/ is not prerendered");
    }
}
