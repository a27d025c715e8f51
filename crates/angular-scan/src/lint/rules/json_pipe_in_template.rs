use crate::Model;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "json-pipe-in-template",
    group: Group::Pipes,
    severity: Severity::Info,
    finds: "The `json` pipe serializes its input at every change detection, and is often left over from \
        debugging.",
    fix: "Remove it, or serialize in a `computed()`.",
    check: Check::Project(check),
};

fn check(model: &Model, report: &mut Report) {
    for it in model.pipe_uses().iter().filter(|it| it.name == "json" && it.declaration.is_none()) {
        report.in_view(it.view, it.site.name.start, "The impure pipe `json` is used");
    }
}
