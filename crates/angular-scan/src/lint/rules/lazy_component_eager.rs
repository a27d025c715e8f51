use rustc_hash::{FxHashMap, FxHashSet};

use crate::Model;
use crate::eval::Term;
use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::Role;

pub const RULE: Rule = Rule {
    id: "lazy-component-eager",
    group: Group::Routes,
    severity: Severity::Warning,
    finds: "A `loadComponent` target is also a route's `component` or an `imports` entry in a file that \
        the app's entry imports, so it is in the first bundle anyway.",
    fix: "Remove the static import, or use `component`.",
    check: Check::Project(check),
};

fn check(model: &Model, report: &mut Report) {
    let routing = model.routing();
    if routing.lazy_components.is_empty() {
        return;
    }
    let mut pending: Vec<_> =
        model.calls(|name| name == "bootstrapApplication").map(|call| call.file).collect();
    pending.extend(
        model
            .declarations()
            .iter()
            .filter(|it| it.metadata.get("bootstrap").is_some())
            .map(|it| it.class.file),
    );
    let mut eager: FxHashSet<_> = pending.iter().map(|file| model.files.relative(&file.path)).collect();
    while let Some(file) = pending.pop() {
        // Followed to the declaring file, since a bundler drops what a barrel brings along unused.
        for (_, _, expr) in file.module().imports() {
            let target = model.eval.origin(&Term::top(file, expr)).file();
            if eager.insert(model.files.relative(&target.path)) {
                pending.push(target);
            }
        }
    }
    let mut uses = FxHashMap::default();
    for it in model.declarations().iter().filter(|it| {
        matches!(it.role, Role::Component | Role::NgModule)
            && eager.contains(&model.files.relative(&it.class.file.path))
    }) {
        let is_root = it.role == Role::NgModule
            || model.calls(|name| name == "bootstrapApplication").any(|call| {
                call.arguments
                    .first()
                    .and_then(|root| model.eval.class(root))
                    .is_some_and(|root| root.id() == it.class.id())
            });
        let defers = model.views().iter().any(|view| {
            std::ptr::eq(model.component_of(view), it) && view.template().text.contains("@defer")
        });
        for item in model.eval.items_at(&it.metadata, "imports").iter().filter(|_| is_root && !defers) {
            uses.extend(
                model
                    .eval
                    .class(&item.term)
                    .map(|class| (model.class_location(class), model.locate(&item.term))),
            );
        }
    }
    for route in routing
        .apps
        .iter()
        .flat_map(|app| app.entries())
        .map(|it| it.route)
        .filter(|it| !it.has_lazy_component)
    {
        let found = route.component.as_ref().and_then(|it| it.location.clone()).zip(route.location.clone());
        uses.extend(found.filter(|(_, at)| eager.contains(&at.file)));
    }
    for (class, loader) in routing.lazy_components.iter().filter(|_| routing.apps.len() == 1) {
        if let Some(at) = uses.get(&model.class_location(*class)) {
            report.at_term(loader, format!("{} is loaded lazily here, but eagerly at {at}", class.name()));
        }
    }
}
