use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "missing-default-export",
    group: Group::Analog,
    severity: Severity::Error,
    finds: "A page has neither a default export nor a redirect, so it shows nothing.",
    fix: "Write `export default class`.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for page in app.pages(model).iter().filter(|it| !it.is_markdown() && it.file.problem().is_none()) {
        let is_unread =
            page.export(model, "routeMeta").is_some_and(|meta| model.eval.record(&meta).is_none());
        if page.export(model, "default").is_none()
            && page.meta(model).get("redirectTo").is_none()
            && !is_unread
        {
            report.at(page.file, 0, format!("The page {} has no default export", page.url));
        }
    }
}
