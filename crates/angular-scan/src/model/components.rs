//! Components and directives, and who uses them.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::ports::Port;
use super::{Declaration, Location, Model, Role, View};
use crate::template::Selector;
use crate::text::cut_to;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ComponentRow {
    kind: &'static str,
    class_name: String,
    selector: Option<String>,
    standalone: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    module: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change_detection: Option<String>,
    /// By the names that templates use.
    inputs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    required_inputs: Vec<String>,
    outputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extends: Option<String>,
    used_by: Vec<User>,
    #[serde(skip_serializing_if = "Option::is_none")]
    used_by_left_out: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    routes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    routes_left_out: Option<usize>,
    #[serde(flatten)]
    location: Location,
}

impl ComponentRow {
    /// Whether any were left out.
    pub fn cut_uses(&mut self, most: usize) -> bool {
        self.used_by_left_out = cut_to(&mut self.used_by, most);
        self.routes_left_out = cut_to(&mut self.routes, most);
        self.used_by_left_out.or(self.routes_left_out).is_some()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct User {
    class_name: String,
    #[serde(flatten)]
    location: Location,
}

impl<'p> Model<'p> {
    pub(crate) fn directives(&self) -> impl Iterator<Item = &Declaration<'p>> {
        self.declarations().iter().filter(|it| matches!(it.role, Role::Component | Role::Directive))
    }

    pub(crate) fn component_rows(&self, declarations: &[&Declaration<'p>]) -> Vec<ComponentRow> {
        let selectors: Vec<_> = declarations.iter().map(|it| self.constant(it, "selector")).collect();
        let (views, mut matches) = (self.unparsed_views(), Vec::new());
        // Linking keeps to this thread, so the others read the templates meanwhile.
        let mut rows = rayon::in_place_scope(|scope| {
            scope.spawn(|_| matches = first_matches(views, &selectors));
            self.rows_without_users(declarations, &selectors)
        });
        for (view, found) in views.iter().zip(matches) {
            let user = self.component_of(view);
            for (index, line) in found.into_iter().filter(|it| self.may_use(user, declarations[it.0].class)) {
                let location = Location { file: self.files.relative(&view.file.path), line };
                rows[index].used_by.push(User { class_name: user.class.name().into(), location });
            }
        }
        let by_class: FxHashMap<_, _> =
            declarations.iter().enumerate().map(|(index, it)| (it.class.id(), index)).collect();
        for user in self.directives() {
            for item in self.eval.items_at(&user.metadata, "hostDirectives") {
                if let Some(&index) = self.host_class(&item).and_then(|class| by_class.get(&class.id())) {
                    let location = self.locate(&item.term);
                    rows[index].used_by.push(User { class_name: user.class.name().into(), location });
                }
            }
        }
        rows
    }

    fn rows_without_users(
        &self,
        declarations: &[&Declaration<'p>],
        selectors: &[Option<String>],
    ) -> Vec<ComponentRow> {
        let mut routes: FxHashMap<&Location, Vec<String>> = FxHashMap::default();
        for entry in self.routing().apps.iter().flat_map(|app| app.entries()) {
            if let Some((location, path)) =
                entry.route.component.as_ref().and_then(|it| it.location.as_ref()).zip(entry.full_path)
            {
                routes.entry(location).or_default().push(path);
            }
        }
        let row = |(declaration, selector): (&&Declaration<'p>, &Option<String>)| {
            let (class, ports) = (declaration.class, self.ports(declaration.class));
            let names = |keep: fn(&Port) -> bool| {
                ports.iter().filter(|it| keep(it)).map(|it| it.name.clone()).collect()
            };
            let strategy = declaration.metadata.get("changeDetection").map(|it| self.eval.label(it));
            ComponentRow {
                kind: if declaration.role == Role::Component { "component" } else { "directive" },
                class_name: class.name().into(),
                selector: selector.clone(),
                standalone: self.is_standalone(declaration),
                module: self.module_of(class).map(|module| module.name().into()),
                change_detection: strategy.map(|it| it.replace("ChangeDetectionStrategy.", "")),
                inputs: names(|port| port.is_input),
                required_inputs: names(|port| port.is_required),
                outputs: names(|port| !port.is_input),
                extends: class.class.extends.as_ref().map(|base| self.eval.label(&class.term(base))),
                used_by: Vec::new(),
                used_by_left_out: None,
                routes_left_out: None,
                routes: routes.remove(&self.class_location(class)).unwrap_or_default(),
                location: self.locate(&declaration.decorator),
            }
        };
        declarations.iter().zip(selectors).map(row).collect()
    }
}

/// For each view, the index of each selector that it matches, and the line of the first match.
fn first_matches(views: &[View], selectors: &[Option<String>]) -> Vec<Vec<(usize, u32)>> {
    let mut by_key: FxHashMap<&str, Vec<(usize, Selector)>> = FxHashMap::default();
    for (index, selector) in selectors.iter().enumerate() {
        for choice in selector.iter().flat_map(|it| Selector::choices(it)) {
            by_key.entry(choice.key()).or_default().push((index, choice));
        }
    }
    let matches_in = |view: &View| {
        let (template, mut found) = (view.template(), Vec::<(usize, u32)>::new());
        for element in template.live_elements() {
            let keys = template.attributes(element).map(|it| it.name).chain([template.at(&element.name)]);
            for (index, selector) in keys.filter_map(|key| by_key.get(key)).flatten() {
                if found.iter().all(|(known, _)| known != index) && selector.matches(template, element) {
                    found.push((*index, view.file.line(view.offset(element.extent.start))));
                }
            }
        }
        found
    };
    // Short runs, so that the linking thread finds some left when it is done.
    views.par_iter().with_max_len(16).map(matches_in).collect()
}
