use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;

pub const RULE: Rule = Rule {
    id: "template-parse-error",
    group: Group::Templates,
    severity: Severity::Error,
    finds: "The markup or an expression does not parse, or `@for` has no `track`. The build fails.",
    fix: "Correct the template.",
    check: Check::Template(check),
};

fn check(view: &View, report: &mut Report) {
    for (at, why) in &view.template().errors {
        report.in_view(view, *at, why);
    }
}
