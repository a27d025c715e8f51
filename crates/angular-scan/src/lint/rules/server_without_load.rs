use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "server-without-load",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "A page's `.server.ts` exports no `load`, `action` or server function.",
    fix: "Export `load` or `action`, or remove the file.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    for file in app
        .pages(model)
        .iter()
        .filter_map(|page| page.server_file(model))
        .filter(|file| file.problem().is_none())
    {
        if ["load", "action"].iter().all(|name| model.eval.export(file, name).is_none())
            && file.module().calls.iter().all(|site| site.api != "serverFn")
        {
            report.at(file, 0, "It exports neither load nor action");
        }
    }
}
