use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "config-partial",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "The options of `analog()` are not a constant, so pages and render modes may be misread.",
    fix: "Write the options as an object, or as a top-level constant.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    let unread = app.config.iter().filter(|config| model.eval.record(config).is_none());
    for term in unread.chain(app.options.gaps.iter().map(|(_, gap)| gap)) {
        report.at_term(term, format!("`{}` cannot be read without running it", term.source()));
    }
}
