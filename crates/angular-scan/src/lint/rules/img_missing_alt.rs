use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;

pub const RULE: Rule = Rule {
    id: "img-missing-alt",
    group: Group::Templates,
    severity: Severity::Warning,
    finds: "An `<img>` has no `alt`, so a screen reader reads out its file name. Images that are hidden \
        from it, presentational or labelled by ARIA are exempt.",
    fix: "Add `alt`, or `alt=\"\"` if the image is decoration.",
    check: Check::Template(check),
};

fn check(view: &View, report: &mut Report) {
    let template = view.template();
    for element in template.elements.iter().filter(|it| template.at(&it.name) == "img") {
        let is_named = ["alt", "aria-label", "aria-labelledby"]
            .iter()
            .any(|name| template.attribute(element, name).is_some());
        if !is_named && !template.is_unannounced(element) {
            report.in_view(view, element.extent.start, "<img> has no alt");
        }
    }
}
