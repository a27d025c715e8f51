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
        for (span, is_own) in model.signal_reads(class) {
            let message =
                format!("The pure pipe {} reads the signal `{}`", class.name(), class.file.slice(span));
            report.at(class.file, span.start, message).severity =
                if is_own { Severity::Warning } else { Severity::Info };
        }
    }
}
