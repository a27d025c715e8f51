use crate::Model;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "signal-read-in-pure-pipe",
    group: Group::Pipes,
    severity: Severity::Warning,
    finds: "A pure pipe's `transform` reads a signal. It runs again only when its arguments change, so \
        its result goes stale. A signal of an injected service is reported as info.",
    fix: "Pass the signal's value as an argument, or set `pure: false`.",
    check: Check::Project(check),
};

fn check(model: &Model, report: &mut Report) {
    for class in model.pipes().filter(|pipe| model.is_pure(pipe)).map(|pipe| pipe.class) {
        for (span, field, member) in &class.class.transform_calls {
            let owner = if member.is_some() { model.injected_class(class, field) } else { Some(class) };
            if owner.is_some_and(|owner| model.is_signal_field(owner, member.as_ref().unwrap_or(field))) {
                let message =
                    format!("The pure pipe {} reads the signal `{}`", class.name(), class.file.slice(*span));
                report.at(class.file, span.start, message).severity =
                    if member.is_some() { Severity::Info } else { Severity::Warning };
            }
        }
    }
}
