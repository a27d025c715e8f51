use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;

pub const RULE: Rule = Rule {
    id: "ngclass-ngstyle",
    group: Group::Templates,
    severity: Severity::Info,
    finds: "`ngClass` or `ngStyle`, where Angular's style guide prefers plain bindings. A key or an \
        item with several classes is exempt, since `[class]` ignores it.",
    fix: "Bind `[class]`, `[class.name]`, `[style]` or `[style.name]`. Unlike the directives, `[class]` and \
        `[style]` see no change inside an object, and take no key with a space or a unit: bind `[style.width.px]`.",
    check: Check::Template(check),
};

fn check(view: &View, report: &mut Report) {
    let template = view.template();
    let attributes = template.live_elements().flat_map(|element| template.attributes(element));
    for it in attributes.filter(|it| matches!(it.name, "ngClass" | "ngStyle")) {
        if it.name == "ngStyle" || !groups_classes(it.value) {
            report.in_view(view, it.at, format!("{} is used instead of a plain binding", it.name));
        }
    }
}

/// Whether an object's key, or a text in a list, has a space.
fn groups_classes(mut rest: &str) -> bool {
    let (mut open, mut is_key) = (Vec::new(), false);
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        match next {
            '{' | '[' | '(' => open.push(next),
            '}' | ']' | ')' => drop(open.pop()),
            '\'' | '"' | '`' => {
                let (text, after) = rest.split_once(next).unwrap_or((rest, ""));
                if text.contains(char::is_whitespace) && (is_key || open.first() == Some(&'[')) {
                    return true;
                }
                rest = after;
            }
            _ if next.is_whitespace() => continue,
            _ => {}
        }
        is_key = matches!(next, '{' | ',') && open.last() == Some(&'{');
    }
    false
}
