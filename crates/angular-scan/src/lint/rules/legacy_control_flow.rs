use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;
use crate::template::{Dialect, Syntax};

pub const RULE: Rule = Rule {
    id: "legacy-control-flow",
    group: Group::Templates,
    severity: Severity::Info,
    finds: "`*ngIf`, `*ngFor`, `*ngSwitchCase` or `*ngSwitchDefault` in Angular 17 or later.",
    fix: "Use `@if`, `@for` or `@switch`: `ng generate @angular/core:control-flow`.",
    check: Check::Template(check),
};

fn check(view: &View, report: &mut Report) {
    let template = view.template();
    for it in template.live_elements().flat_map(|element| template.attributes(element)) {
        let is_legacy = it.syntax == Syntax::Structural
            && matches!(it.name, "ngIf" | "ngFor" | "ngSwitchCase" | "ngSwitchDefault");
        if is_legacy && template.dialect == Dialect::Blocks {
            report.in_view(view, it.at, format!("*{} has a built-in block", it.name));
        }
    }
}
