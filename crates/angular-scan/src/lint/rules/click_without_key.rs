use crate::Model;
use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::View;
use crate::template::{Bound, Element, Syntax};

pub const RULE: Rule = Rule {
    id: "click-without-key",
    group: Group::Templates,
    severity: Severity::Warning,
    finds: "A plain element has a click handler and no key handler, so a keyboard cannot use it. Exempt: \
        components and elements that may carry a directive, wrappers of a control, parts of a widget \
        that handles keys itself, and handlers that only stop the event.",
    fix: "Use a `<button>`, or add `tabindex`, a role and `(keydown.enter)`.",
    check: Check::Project(|model, report| model.distinct_views().for_each(|view| check(model, view, report))),
};

const PLAIN: &str = "div span p li ul ol img i b em strong small td th tr h1 h2 h3 h4 h5 h6 section article header footer svg figure";
/// Also as the last word of a name, as in `mat-slide-toggle`.
const CONTROLS: [&str; 8] = ["a", "button", "input", "select", "textarea", "checkbox", "radio", "toggle"];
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

fn check(model: &Model, view: &View, report: &mut Report) {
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
        let is_control =
            |it: &Element| template.at(&it.name).rsplit('-').next().is_some_and(|it| CONTROLS.contains(&it));
        let takes_keys = |it: &Element| {
            template.attributes(it).any(|it| it.syntax == Syntax::Event && it.name.starts_with("key"))
        };
        if PLAIN.split(' ').any(|it| it == name)
            && !only_stops
            && !attributes.any(may_handle_keys)
            && !template.is_unannounced(element)
            && !template.around(click.at).any(|it| is_control(it) || takes_keys(it))
            && !template.within(element).iter().any(is_control)
            && !host_handles_keys(model, view)
        {
            report.in_view(view, click.at, format!("<{name}> handles clicks but no key"));
        }
    }
}

fn host_handles_keys(model: &Model, view: &View) -> bool {
    let component = model.component_of(view);
    let (class, host) =
        (component.class, model.eval.record_at(&component.metadata, "host").unwrap_or_default());
    let mut listeners = class
        .class
        .members
        .iter()
        .filter_map(|it| model.eval.decorator(class.file, &it.decorators, "HostListener")?);
    host.fields.iter().any(|(key, _)| key.starts_with("(key"))
        || listeners.any(|event| model.eval.text(&event).is_some_and(|it| it.starts_with("key")))
}
