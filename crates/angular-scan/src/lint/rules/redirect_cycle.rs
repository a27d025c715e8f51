use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::routes::{Entry, Outcome, RouteTree};

pub const RULE: Rule = Rule {
    id: "redirect-cycle",
    group: Group::Routes,
    severity: Severity::Error,
    finds: "Redirects lead back to where they began, and Angular throws NG04016.",
    fix: "Point one of them at a page.",
    check: Check::Routes(check),
};

fn check(tree: &RouteTree, entries: &[Entry], report: &mut Report) {
    for entry in entries.iter().filter(|it| it.route.redirect.is_some()) {
        let Some(prediction) = entry.full_path.as_ref().map(|path| tree.predict(path)) else { continue };
        let is_in_cycle =
            prediction.redirects.iter().filter(|hop| std::ptr::eq(hop.route, entry.route)).count() > 1;
        if prediction.outcome == Outcome::RedirectLoop
            && is_in_cycle
            && prediction.unless.is_empty()
            && prediction.redirects.iter().all(|hop| !hop.route.may_step_aside())
        {
            report.on(entry, format!("The redirect from {} leads back to itself", entry.label()));
        }
    }
}
