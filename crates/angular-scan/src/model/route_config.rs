//! Reads routes from objects.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Model;
use super::route_lists::{Contributions, List};
use crate::eval::{ClassRef, Item, Place, Record, Term, Value};
use crate::routes::{
    Component, Guard, GuardKind, NgModule, Path, Redirect, Resolver, Route, Title, full_path,
};

const MAX_DEPTH: usize = 100;
const MAX_ROUTES: usize = 200_000;
const GUARDS: [(&str, GuardKind); 5] = [
    ("canMatch", GuardKind::CanMatch),
    ("canLoad", GuardKind::CanLoad),
    ("canActivate", GuardKind::CanActivate),
    ("canActivateChild", GuardKind::CanActivateChild),
    ("canDeactivate", GuardKind::CanDeactivate),
];

pub struct Reader<'m, 'p> {
    model: &'m Model<'p>,
    pub binds_inputs: bool,
    /// The route objects from the root to here, without their children.
    branch: Vec<(usize, Route)>,
    count: usize,
    pub calls: FxHashSet<Place>,
    /// Each route's providers, with its path.
    pub providers: Vec<(String, Term<'p>)>,
    pub lazy_components: FxHashMap<usize, (ClassRef<'p>, Term<'p>)>,
}

impl<'m, 'p> Reader<'m, 'p> {
    pub fn new(model: &'m Model<'p>) -> Self {
        let (branch, calls, providers, lazy_components) = Default::default();
        Self { model, binds_inputs: false, branch, count: 0, calls, providers, lazy_components }
    }

    pub fn contributed(&mut self, list: &List<'p>, condition: Option<&String>) -> Vec<Route> {
        let Some(term) = &list.routes else { return Vec::new() };
        let named =
            |&it: &ClassRef| NgModule { name: it.name().into(), location: self.model.class_location(it) };
        let modules: Arc<[_]> = list.modules.iter().map(named).collect();
        let mut routes = self.list(term, list.condition.as_ref().or(condition));
        routes.iter_mut().for_each(|route| route.modules = modules.clone());
        routes
    }

    /// A list of routes, or what `loadChildren` returns.
    pub fn list(&mut self, list: &Term<'p>, condition: Option<&String>) -> Vec<Route> {
        let mut routes = Vec::new();
        let eval = &self.model.eval;
        for item in eval.items(&eval.after_escapes(&self.unwrap_default(list))) {
            let condition = item.condition.as_ref().or(condition);
            self.count += 1;
            let has_room = self.count < MAX_ROUTES && self.branch.len() < MAX_DEPTH;
            match &item.value {
                Value::Record(record)
                    if has_room
                        && self
                            .branch
                            .iter()
                            .all(|(open, _)| *open != std::rc::Rc::as_ptr(record).addr()) =>
                {
                    let changed = eval.changed_elsewhere(&item.term, &item.value);
                    let now = if let Some(Value::Record(now)) = &changed { now } else { record };
                    let route = Route { condition: condition.cloned(), ..self.route(&item.term, now) };
                    routes.push(self.with_children(route, now, std::rc::Rc::as_ptr(record).addr()));
                }
                Value::Class(module) if has_room && self.model.module_metadata(*module).is_some() => {
                    let mut found = Contributions::default();
                    self.model.contribute_module(*module, &mut found);
                    self.calls.extend(found.calls);
                    routes.extend(found.lists.iter().flat_map(|list| self.contributed(list, condition)));
                }
                _ => routes.push(Route {
                    path: Path::UnknownRoutes(item.term.source()),
                    location: Some(self.model.locate(&item.term)),
                    ..Route::default()
                }),
            }
        }
        routes
    }

    fn unwrap_default(&self, term: &Term<'p>) -> Term<'p> {
        let Value::Namespace(file) = self.model.eval.value(term) else { return term.clone() };
        self.model.eval.export(file, "default").unwrap_or_else(|| term.clone())
    }

    pub fn loaded(&self, loader: &Term<'p>) -> Term<'p> {
        self.unwrap_default(&self.model.eval.result_of(loader).unwrap_or_else(|| loader.with(Value::Unknown)))
    }

    fn with_children(&mut self, route: Route, record: &Record<'p>, id: usize) -> Route {
        if let Some(providers) = record.get("providers") {
            let ancestors: Vec<_> = self.branch.iter().map(|(_, route)| route).collect();
            self.providers.push((
                full_path(&ancestors, &route).unwrap_or("an unresolved route".into()),
                providers.clone(),
            ));
        }
        let list = record.get("children").cloned().or_else(|| Some(self.loaded(record.get("loadChildren")?)));
        let Some(list) = list else { return route };
        self.branch.push((id, route));
        let children = self.list(&list, None);
        Route { children, ..self.branch.pop().unwrap_or_default().1 }
    }

    /// Everything but its children.
    pub fn route(&mut self, term: &Term<'p>, record: &Record<'p>) -> Route {
        let (model, eval) = (self.model, &self.model.eval);
        let declared = move |term: &Term<'p>| Some(model.locate(&eval.origin(term)));
        let field =
            |key| record.get(key).filter(|it| !matches!(eval.value(it), Value::Undefined | Value::Null));
        let path = match (record.gap_over("path"), field("matcher"), record.get("path")) {
            (_, Some(matcher), _) => Path::Matcher(matcher.source()),
            (Some(gap), ..) => Path::Unknown(format!("...{}", gap.source())),
            // Spartacus replaces these paths at start-up, whatever they say.
            (.., Some(path))
                if eval.record_at(record, "data").is_some_and(|it| it.get("cxRoute").is_some())
                    && eval.text(path).as_deref() != Some("**") =>
            {
                Path::Unknown(path.source())
            }
            (.., Some(path)) => {
                eval.text(path).map_or_else(|| Path::Unknown(path.source()), |it| Path::Known(it.into()))
            }
            _ => Path::UnknownRoutes(term.source()),
        };
        let guards_at =
            |key| record.get(key).map(|it| eval.items(&eval.after_escapes(it))).unwrap_or_default();
        let lists = GUARDS.map(|(key, kind)| (kind, guards_at(key)));
        let write_in =
            |items: &[Item<'p>]| items.iter().find(|it| it.term.expr.is_write()).map(|it| it.term.source());
        let guard_write = lists.iter().find_map(|(_, items)| write_in(items));
        let guards = lists.into_iter().flat_map(|(kind, mut items)| {
            if write_in(&items).is_some() {
                items.retain(|it| !it.term.expr.is_write() && it.condition.is_none());
            }
            let guard = move |it: Item<'p>| Guard {
                kind,
                name: eval.label(&it.term),
                is_class: matches!(it.value, Value::Class(_)),
                location: declared(&it.term),
            };
            items.into_iter().map(guard)
        });
        let resolve = field("resolve").and_then(|it| eval.record(it)).unwrap_or_default();
        let lazy = field("loadComponent").map(|loader| self.loaded(loader));
        if let Some((class, loader)) = lazy.as_ref().and_then(|it| eval.class(it)).zip(field("loadComponent"))
        {
            self.lazy_components.entry(class.id()).or_insert((class, loader.clone()));
        }
        Route {
            path,
            matches_fully: field("pathMatch").map(|it| eval.text(it).is_none_or(|it| it == "full")),
            outlet: field("outlet").map(|it| eval.label(it)),
            component: field("component").or(lazy.as_ref()).map(|it| self.component(it)),
            redirect: field("redirectTo").map(|it| {
                eval.text(it).map_or_else(|| Redirect::Computed(it.source()), |it| Redirect::To(it.into()))
            }),
            guards: guards.collect(),
            resolvers: resolve
                .entries()
                .into_iter()
                .map(|(key, it)| Resolver {
                    key: key.to_string(),
                    name: eval.label(it),
                    location: declared(it),
                })
                .collect(),
            title: field("title").map(|it| {
                eval.text(it).map_or_else(|| Title::Computed(eval.label(it)), |it| Title::Text(it.into()))
            }),
            data: field("data").map(|it| eval.origin(it).source()),
            always_runs: eval.text_at(record, "runGuardsAndResolvers").as_deref() == Some("always"),
            has_lazy_component: lazy.is_some(),
            has_lazy_children: field("loadChildren").is_some(),
            unknown_fields: record.gaps.first().map(|(_, gap)| gap.source()).or(guard_write),
            location: declared(term),
            ..Route::default()
        }
    }

    pub fn component(&self, term: &Term<'p>) -> Component {
        let class = self.model.eval.class(term);
        let ports =
            class.filter(|_| self.binds_inputs).map(|class| self.model.ports(class)).unwrap_or_default();
        Component {
            name: class.map_or_else(|| self.model.eval.label(term), |class| class.name().into()),
            location: class.map(|class| self.model.class_location(class)),
            inputs: ports.into_iter().filter(|port| port.is_input).map(|port| port.name).collect(),
        }
    }
}
