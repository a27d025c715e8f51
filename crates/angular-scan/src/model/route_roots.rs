//! Finds each app's router: down from the bootstrap call, or else from the call that sets it up.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::address::Addressing;
use super::route_config::Reader;
use super::route_lists::Contributions;
use super::{Location, Model, Role};
use crate::eval::{ClassRef, Place, Term, Value};
use crate::files::File;
use crate::paths;
use crate::routes::{Path, Route, RouteTree};

pub struct Routing<'p> {
    pub apps: Vec<RouteTree>,
    /// The folder of each app.
    pub(crate) folders: Vec<&'p str>,
    pub(super) addressings: Vec<Addressing>,
    /// The calls whose routes are in an app's tree.
    reached: FxHashSet<Place>,
    pub(crate) providers: Vec<(String, Term<'p>)>,
    /// Each with its `loadComponent`.
    pub(crate) lazy_components: Vec<(ClassRef<'p>, Term<'p>)>,
}

/// A call or an assignment that changes the router's routes while the app runs.
#[derive(Serialize)]
pub struct RunTimeChange {
    by: String,
    #[serde(flatten)]
    location: Location,
}

impl<'p> Model<'p> {
    /// The routes of every app in the project, read on the first call.
    pub fn routing(&self) -> &Routing<'p> {
        self.routing.get_or_init(|| {
            let (mut reader, mut apps, mut folders) = (Reader::new(self), Vec::new(), Vec::new());
            let mut addressings = Vec::new();
            let sets_titles = |file: &File| {
                let mut imports = file.module().imports();
                imports.any(|(from, name, _)| {
                    matches!(name, "Title" | "TitleStrategy") && from.starts_with("@angular/")
                })
            };
            let has_other_titles = self.files.scripts().any(sets_titles);
            for (folder, found) in self.roots() {
                reader.binds_inputs = found.binds_inputs;
                reader.calls.extend(found.calls);
                let mut routes = Vec::new();
                for list in &found.lists {
                    routes.extend(match list.routes {
                        Some(_) => reader.contributed(list, None),
                        None => self
                            .analog_apps()
                            .iter()
                            .filter(|app| app.folder == folder)
                            .flat_map(|app| app.routes(self, &mut reader))
                            .collect(),
                    });
                }
                let app = paths::below(folder, self.files.root).unwrap_or(paths::name(folder)).into();
                apps.push(RouteTree { app, routes, binds_inputs: found.binds_inputs, has_other_titles });
                folders.push(folder);
                addressings.push(found.addressing);
            }
            Routing {
                apps,
                folders,
                addressings,
                reached: reader.calls,
                providers: reader.providers,
                lazy_components: reader.lazy_components.into_values().collect(),
            }
        })
    }

    /// The `forChild` calls that no app reaches. A list that is not known may hold any `loadChildren` of the project.
    pub(crate) fn unmounted(&self, changes: &[RunTimeChange]) -> Vec<Location> {
        let routing = self.routing();
        let for_child =
            self.calls(|name| name == "RouterModule").filter(|it| it.api.member == Some("forChild"));
        let mut calls: Vec<_> = for_child
            .filter(|it| !routing.reached.contains(&it.term().place()))
            .filter(|it| it.arguments.iter().any(|list| !self.eval.items(list).is_empty()))
            .map(|it| it.term())
            .collect();
        if !calls.is_empty() && (!changes.is_empty() || routing.apps.iter().any(|app| has_gap(&app.routes))) {
            let (reader, mut loadable) = (Reader::new(self), Contributions::default());
            for file in self.files.scripts().filter(|file| !file.is_test()) {
                for loader in &file.module().loaders {
                    self.contribute(&reader.loaded(&Term::top(file, loader)), &mut loadable);
                }
            }
            calls.retain(|it| !loadable.calls.contains(&it.place()));
        }
        calls.iter().map(|it| self.locate(it)).collect()
    }

    pub(crate) fn run_time_changes(&self) -> Vec<RunTimeChange> {
        let files = self.files.scripts().filter(|file| !file.is_test());
        let sites = files.flat_map(|file| file.module().calls.iter().map(move |site| (file, site)));
        let calls = sites
            .filter(|(_, site)| site.api == "resetConfig")
            .map(|(file, site)| Term::top(file, &site.expr));
        let mut all: Vec<_> = calls.chain(self.eval.writes_through_router()).collect();
        all.sort_by_key(|it| (&it.file().path, it.expr.span.start));
        all.dedup_by_key(|it| it.place());
        all.iter().map(|it| RunTimeChange { by: it.source(), location: self.locate(it) }).collect()
    }

    fn roots(&self) -> Vec<(&'p str, Contributions<'p>)> {
        let from = |file: &'p File, term: Option<&Term<'p>>| {
            let mut found = Contributions::default();
            term.inspect(|term| self.contribute(term, &mut found));
            (self.project_folder(file), found)
        };
        let (mut booted, mut bare) = (Vec::new(), Vec::new());
        for file in self.files.scripts().filter(|file| !file.is_test()) {
            for site in &file.module().calls {
                let argument = |index: usize| Some(Term::top(file, site.expr.as_call()?.1.get(index)?));
                match site.api.as_str() {
                    "bootstrapApplication" => booted.push(from(file, argument(1).as_ref())),
                    "bootstrapModule" | "createApplication" => booted.push(from(file, argument(0).as_ref())),
                    "provideRouter" | "provideFileRouter" | "RouterModule" => {
                        bare.push(Term::top(file, &site.expr))
                    }
                    _ => {}
                }
            }
        }
        // The browser's and the server's entry reach the same router: the fuller one stands for both.
        booted.sort_by_key(|(_, found)| std::cmp::Reverse(found.lists.len()));
        let (mut roots, mut seen) = (Vec::new(), FxHashSet::default());
        let mut offer = |(folder, found): (&'p str, Contributions<'p>), is_booted: bool| {
            let is_new = |router: &Term| !seen.contains(&(router.place(), is_booted.then_some(folder)));
            if found.routers.iter().any(is_new) {
                seen.extend(
                    found.routers.iter().flat_map(|it| [(it.place(), Some(folder)), (it.place(), None)]),
                );
                roots.push((folder, found));
            }
        };
        booted.into_iter().for_each(|root| offer(root, true));
        for module in self
            .declarations()
            .iter()
            .filter(|it| it.role == Role::NgModule && it.metadata.get("bootstrap").is_some())
        {
            offer(from(module.class.file, Some(&module.decorator.with(Value::Class(module.class)))), false);
        }
        for (folder, mut found) in bare.iter().map(|call| from(call.file(), Some(call))) {
            // The app's other providers are not known, and may switch the hash on.
            found.addressing.uses_hash.take_if(|uses_hash| !*uses_hash);
            if found
                .lists
                .iter()
                .any(|list| list.routes.as_ref().is_none_or(|list| !self.eval.items(list).is_empty()))
            {
                offer((folder, found), false);
            }
        }
        for app in self.analog_apps() {
            if roots.iter().all(|(folder, _)| *folder != app.folder) {
                let mut found = Contributions::default();
                found.add(None, None);
                roots.push((app.folder, found));
            }
        }
        roots.sort_by_key(|(folder, _)| *folder);
        roots
    }
}

fn has_gap(routes: &[Route]) -> bool {
    routes.iter().any(|it| {
        matches!(it.path, Path::UnknownRoutes(_)) || it.unknown_fields.is_some() || has_gap(&it.children)
    })
}
