use crate::Model;
use crate::analog::App;
use crate::lint::{Check, Group, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "content-shadows-page",
    group: Group::Analog,
    severity: Severity::Warning,
    finds: "A Markdown file has the URL of a page, and only one of them is shown.",
    fix: "Rename or move one.",
    check: Check::Analog(check),
};

fn check<'p>(model: &Model<'p>, app: &App<'p>, report: &mut Report) {
    let pages = app.pages(model);
    let (content, scripts): (Vec<_>, Vec<_>) = pages.iter().partition(|it| it.is_markdown());
    for it in content {
        if let Some(page) =
            scripts.iter().find(|page| page.url == it.url && (!page.is_layout || page.stem == it.stem))
        {
            report.at(
                it.file,
                0,
                format!("{} is also the URL of {}", it.url, model.files.relative(&page.file.path)),
            );
        }
    }
}
