use crate::Model;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "impure-pipe-in-for",
    group: Group::Pipes,
    severity: Severity::Warning,
    finds: "An impure pipe of the project runs for every row of a loop, at every change detection.",
    fix: "Make the pipe pure, or work the values out in a `computed()`.",
    check: Check::Project(check),
};

fn check(model: &Model, report: &mut Report) {
    for it in model.pipe_uses() {
        if it.declaration.is_some_and(|pipe| !model.is_pure(pipe))
            && it.view.template().is_in_loop(it.site.name.start)
        {
            report.in_view(
                it.view,
                it.site.name.start,
                format!("The impure pipe `{}` is used in a loop", it.name),
            );
        }
    }
}
