use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;
use crate::template::{Bound, Syntax};

pub const RULE: Rule = Rule {
    id: "click-without-key",
    group: Group::Templates,
    severity: Severity::Warning,
    finds: "A plain element has a click handler and no key handler, so a keyboard cannot use it. Exempt: \
        components and elements that may carry a directive, wrappers of a control, and handlers that \
        only stop the event.",
    fix: "Use a `<button>`, or add `tabindex`, a role and `(keydown.enter)`.",
    check: Check::Template(check),
};

const PLAIN: &str = "div span p li ul ol img i b em strong small td th tr h1 h2 h3 h4 h5 h6 section article header footer svg figure";
const CONTROLS: [&str; 5] = ["a", "button", "input", "select", "textarea"];
/// Attributes that select no directive with keys of its own.
const INERT: [&str; 21] = [
    "class",
    "style",
    "id",
    "title",
    "role",
    "tabindex",
    "aria-",
    "attr.",
    "data-",
    "i18n",
    "#",
    "ngClass",
    "ngStyle",
    "src",
    "alt",
    "width",
    "height",
    "colspan",
    "hidden",
    "inner",
    "translate",
];

fn check(view: &View, report: &mut Report) {
    let template = view.template();
    for element in template.live_elements() {
        let (name, mut attributes) = (template.at(&element.name), template.attributes(element));
        let Some(click) = attributes.clone().find(|it| it.syntax == Syntax::Event && it.name == "click")
        else {
            continue;
        };
        let only_stops =
            click.value.split(';').all(|it| it.trim().is_empty() || it.trim().starts_with("$event."));
        let may_handle_keys = |it: Bound| match it.syntax {
            Syntax::Event => it.name.starts_with("key"),
            Syntax::Structural => false,
            _ => !INERT.iter().any(|start| it.name.starts_with(start)),
        };
        let mut related = template
            .elements
            .iter()
            .filter(|it| element.extent.contains(&it.extent.start) || it.extent.contains(&click.at));
        if PLAIN.split(' ').any(|it| it == name)
            && !only_stops
            && !attributes.any(may_handle_keys)
            && !template.is_unannounced(element)
            && !related.any(|it| CONTROLS.contains(&template.at(&it.name)))
        {
            report.in_view(view, click.at, format!("<{name}> handles clicks but no key"));
        }
    }
}
