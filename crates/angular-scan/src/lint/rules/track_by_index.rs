use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;
use crate::template::is_name_byte;

pub const RULE: Rule = Rule {
    id: "track-by-index",
    group: Group::Templates,
    severity: Severity::Info,
    finds: "`@for` tracks `$index` while it reads its items' fields, so a row's state stays in place \
        when the list is reordered. Form rows, whose controls are named by position, are exempt.",
    fix: "Track a stable field, such as `track item.id`, unless the list never changes.",
    check: Check::Template(check),
};

fn check(view: &View, report: &mut Report) {
    let template = view.template();
    for block in template.blocks.iter().filter(|block| template.at(&block.name) == "for") {
        let mut parameters = block.parameters.iter().map(|it| template.at(it).trim());
        let Some(item) = parameters.next().and_then(|it| it.split_whitespace().next()) else { continue };
        let by_index = parameters.any(|it| it.split_whitespace().eq(["track", "$index"]));
        let body = template.at(&block.body);
        let reads_field = |(at, _): (usize, &str)| {
            let (before, after) = (body[..at].bytes().next_back().unwrap_or(b' '), &body[at + item.len()..]);
            !is_name_byte(before)
                && !b".-/".contains(&before)
                && (after.starts_with('.') || after.starts_with("?."))
        };
        let is_form = ["formGroup", "formControl", "formArrayName", "[formField]", "[field]"]
            .iter()
            .any(|it| body.contains(it));
        if by_index && !is_form && body.match_indices(item).any(reads_field) {
            report.in_view(
                view,
                block.name.start - 1,
                format!("@for tracks $index, but reads the fields of `{item}`"),
            );
        }
    }
}
