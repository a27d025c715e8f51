use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "redirect-path-match",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "A page redirects without `pathMatch: 'full'`. Its redirect sits on an empty path, which \
        needs it.",
    fix: "Add `pathMatch: 'full'` to `routeMeta`.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for page in app.pages(model) {
        let meta = page.meta(model);
        if let Some(redirect) =
            meta.get("redirectTo").filter(|_| meta.get("pathMatch").is_none() && meta.gaps.is_empty())
        {
            report.at_term(redirect, format!("{} redirects without pathMatch: 'full'", page.url));
        }
    }
}
