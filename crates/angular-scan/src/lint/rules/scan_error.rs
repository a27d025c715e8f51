use crate::Location;
use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::paths;

pub const RULE: Rule = Rule {
    id: "scan-error",
    group: Group::Analog,
    severity: Severity::Error,
    finds: "A folder of the app cannot be read.",
    fix: "Correct its permissions.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for (path, error) in
        model.files.unreadable.iter().filter(|(path, _)| paths::below(path, app.folder).is_some())
    {
        report.add(
            Some(Location { file: model.files.relative(path), line: 1 }),
            format!("The folder cannot be read: {error}"),
        );
    }
}
