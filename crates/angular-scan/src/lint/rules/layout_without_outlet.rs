use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;

pub const RULE: Rule = Rule {
    id: "layout-without-outlet",
    group: Group::Analog,
    severity: Severity::Error,
    finds: "A layout has no `<router-outlet>`, so the pages of its folder are never shown.",
    fix: "Add `<router-outlet />`.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for page in app.pages(model).iter().filter(|it| it.is_layout) {
        let Some(class) = page.export(model, "default").and_then(|it| model.eval.class(&it)) else {
            continue;
        };
        let Some(view) = model.views().iter().find(|view| model.component_of(view).class.id() == class.id())
        else {
            continue;
        };
        // A component in the template may hold the outlet.
        let holds_outlet = |it: &View| {
            it.template().has_element("router-outlet")
                && model
                    .constant(model.component_of(it), "selector")
                    .is_some_and(|name| view.template().has_element(&name))
        };
        if !view.template().has_element("router-outlet") && !model.views().iter().any(holds_outlet) {
            report.at(page.file, 0, format!("The layout of {} has no <router-outlet>", page.url));
        }
    }
}
