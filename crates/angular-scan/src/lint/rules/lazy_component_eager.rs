use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::Term;
use crate::files::File;
use crate::lint::{Check, Group, Report, Rule, Severity};
use crate::model::Role;
use crate::syntax::is_framework;
use crate::{Model, paths};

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
    let [app] = routing.apps.as_slice() else { return };
    if routing.lazy_components.is_empty() {
        return;
    }
    let boots: Vec<_> = model.calls(|name| name == "bootstrapApplication").collect();
    let modules = model.declarations().iter().filter(|it| it.role == Role::NgModule);
    let root_modules = modules.clone().filter(|it| it.metadata.get("bootstrap").is_some());
    let entries = boots.iter().map(|call| call.file).chain(root_modules.map(|it| it.class.file));
    let eager = imported_from(model, entries.collect());

    let roots: Vec<_> =
        boots.iter().filter_map(|call| Some(model.eval.class(call.arguments.first()?)?.id())).collect();
    let root_views = model.views().iter().filter(|view| roots.contains(&model.component_of(view).class.id()));
    let root_components = root_views
        .filter(|view| !view.template().text.contains("@defer"))
        .map(|view| model.component_of(view));
    let mut uses = FxHashMap::default();
    for user in modules.chain(root_components).filter(|it| eager.contains(it.class.file.path.as_str())) {
        for item in model.eval.items_at(&user.metadata, "imports") {
            let class = model.eval.class(&item.term);
            uses.extend(class.map(|class| (model.class_location(class), model.locate(&item.term))));
        }
    }
    for route in app.entries().iter().map(|it| it.route).filter(|it| !it.has_lazy_component) {
        let found = route.component.as_ref().and_then(|it| it.location.clone()).zip(route.location.clone());
        uses.extend(found.filter(|(_, at)| eager.contains(paths::join(model.files.root, &at.file).as_str())));
    }
    for (class, loader) in &routing.lazy_components {
        if let Some(at) = uses.get(&model.class_location(*class)) {
            report.at_term(loader, format!("{} is loaded lazily here, but eagerly at {at}", class.name()));
        }
    }
}

/// The paths of these files, and of those that their static imports lead to.
fn imported_from<'p>(model: &Model<'p>, mut pending: Vec<&'p File>) -> FxHashSet<&'p str> {
    let mut reached: FxHashSet<_> = pending.iter().map(|file| file.path.as_str()).collect();
    while let Some(file) = pending.pop() {
        // Followed to the declaring file, since a bundler drops what a barrel brings along unused.
        for (_, _, expr) in file.module().imports().filter(|(from, ..)| !is_framework(from)) {
            let target = model.eval.origin(&Term::top(file, expr)).file();
            if reached.insert(&target.path) {
                pending.push(target);
            }
        }
    }
    reached
}
