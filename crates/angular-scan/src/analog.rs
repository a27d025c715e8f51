//! Analog: apps whose routes, endpoints and content are named by their files.

pub mod content;
pub mod pages;
pub mod rendering;
pub mod server;

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::eval::{Record, Term};
use crate::files::File;
use crate::{Model, detect, paths};

pub struct App<'p> {
    pub folder: &'p str,
    /// The argument of `analog()` in the Vite config.
    pub config: Option<Term<'p>>,
    pub options: Rc<Record<'p>>,
}

impl<'p> Model<'p> {
    pub(crate) fn analog_apps(&self) -> &[App<'p>] {
        self.analog_apps.get_or_init(|| {
            let mut configs = BTreeMap::new();
            for call in self.calls(|name| name == "provideFileRouter").filter(|it| !it.file.is_test()) {
                configs.insert(self.project_folder(call.file), None);
            }
            let manifest = self.files.config(self.files.root, "package.json");
            if manifest.is_some_and(|it| detect::dependency(it.json(), "@analogjs/router").is_some())
                && self.files.under(&format!("{}/src/app/pages", self.files.root)).next().is_some()
            {
                configs.insert(self.files.root, None);
            }
            for &file in self.files.listed.iter().filter(|file| file.name().starts_with("vite.config.")) {
                let mut calls =
                    file.module().calls.iter().filter_map(|site| self.eval.called(file, &site.expr));
                if let Some((_, arguments)) = calls.find(|(api, _)| api.is("@analogjs/platform", "default")) {
                    configs.insert(file.folder(), arguments.into_iter().next());
                }
            }
            let app = |(folder, config): (&'p str, Option<Term<'p>>)| App {
                folder,
                options: config.as_ref().and_then(|it| self.eval.record(it)).unwrap_or_default(),
                config,
            };
            configs.into_iter().map(app).collect()
        })
    }
}

impl<'p> App<'p> {
    pub fn name(&self, model: &Model<'p>) -> &'p str {
        paths::below(self.folder, model.files.root).unwrap_or(paths::name(self.folder))
    }

    /// An option by its path, such as `["nitro", "routeRules"]`.
    pub fn option(&self, model: &Model<'p>, path: &[&str]) -> Option<Term<'p>> {
        path.iter().try_fold(self.config.clone()?, |term, key| model.eval.record(&term)?.get(key).cloned())
    }

    /// The files below a folder of the app, each with its path from there.
    pub fn files(&self, model: &Model<'p>, folder: &str) -> Vec<(&'p File, &'p str)> {
        model.files.under(&paths::join(self.folder, folder)).collect()
    }

    /// The files below the folders that an option adds. Those are named from the workspace's top.
    fn added_files(&self, model: &Model<'p>, option: &str) -> Vec<(&'p File, &'p str)> {
        let mut files = Vec::new();
        for item in model.eval.items_at(&self.options, option) {
            let Some(name) = model.eval.text(&item.term) else {
                model.skip(
                    &item.term,
                    format!("a folder of {option} is not a constant: {}", item.term.source()),
                );
                continue;
            };
            let folder = paths::join(model.workspace_folder(self.folder), name.trim_start_matches('/'));
            if paths::below(&folder, model.files.root).is_some() {
                files.extend(model.files.under(&folder));
            } else {
                let found = crate::files::all_under(&folder)
                    .filter(|path| path.ends_with(".ts") || path.ends_with(".md"));
                files.extend(
                    found
                        .filter_map(|path| model.eval.resolver.reach(&path))
                        .filter_map(|file| Some((file, paths::below(&file.path, &folder)?))),
                );
            }
        }
        files
    }
}
