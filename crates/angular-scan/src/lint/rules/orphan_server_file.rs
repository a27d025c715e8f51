use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::paths;

pub const RULE: Rule = Rule {
    id: "orphan-server-file",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "A `.server.ts` among the pages has no page of its name, and no server function.",
    fix: "Add the page, or rename the file after it.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for (file, _) in app.page_files(model) {
        let Some(page) = file.path.strip_suffix(".server.ts").map(|stem| format!("{stem}.page.ts")) else {
            continue;
        };
        if model.files.get(&page).is_none() && file.module().calls.iter().all(|site| site.api != "serverFn") {
            report.at(file, 0, format!("There is no {}", paths::name(&page)));
        }
    }
}
