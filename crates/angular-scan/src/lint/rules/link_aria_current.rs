use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;

pub const RULE: Rule = Rule {
    id: "link-aria-current",
    group: Group::Routes,
    severity: Severity::Info,
    finds: "A link has `routerLinkActive` but no `ariaCurrentWhenActive`, so only sighted users learn \
        which page is current.",
    fix: "Add `ariaCurrentWhenActive=\"page\"`.",
    check: Check::Template(check),
};

fn check(view: &View, report: &mut Report) {
    let template = view.template();
    for element in template.live_elements().filter(|it| matches!(template.at(&it.name), "a" | "button")) {
        let is_marked = || {
            ["ariaCurrentWhenActive", "aria-current", "aria-selected"]
                .iter()
                .any(|name| template.attribute(element, name).is_some())
        };
        if let Some(active) =
            template.attribute(element, "routerLinkActive").filter(|it| !it.value.is_empty() && !is_marked())
        {
            report.in_view(view, active.at, "routerLinkActive has no ariaCurrentWhenActive");
        }
    }
}
