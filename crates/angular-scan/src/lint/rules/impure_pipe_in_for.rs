use crate::Model;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "impure-pipe-in-for",
    group: Group::Pipes,
    severity: Severity::Warning,
    finds: "An impure pipe of the project runs for every row of a loop, at every change detection.",
    fix: "Work the values out in a `computed()`, or make the pipe pure if its result changes only when it \
        is given other arguments.",
    check: Check::Project(check),
};

fn check(model: &Model, report: &mut Report) {
    for it in model.pipe_uses() {
        if let Some(pipe) = it.declaration.filter(|pipe| !model.is_pure(pipe))
            && it.view.template().is_in_loop(it.site.name.start)
        {
            let fix = model.signal_reads(pipe.class).next().map(|(span, _)| {
                format!(
                    "Work the values out in a `computed()`. The pipe reads the signal `{}`, so it must stay \
                     impure unless it gets that value as an argument.",
                    pipe.class.file.slice(span)
                )
            });
            let message = format!("The impure pipe `{}` is used in a loop", it.name);
            report.in_view(it.view, it.site.name.start, message).fix_by(fix);
        }
    }
}
