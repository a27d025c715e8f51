//! File routes, nested and ordered as Analog's router does it.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;

use super::App;
use crate::eval::{Record, Term};
use crate::files::File;
use crate::model::route_config::Reader;
use crate::routes::{Path, Route};
use crate::{Location, Model};

pub struct Page<'p> {
    pub file: &'p File,
    /// Its path below the pages folder, without its ending.
    pub stem: &'p str,
    pub url: String,
    pub is_layout: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageRow<'p> {
    full_path: String,
    /// `page`, `layout`, `redirect` or `content`.
    kind: &'static str,
    component: Option<String>,
    groups: Vec<&'p str>,
    params: Vec<&'p str>,
    server: Option<String>,
    meta: Option<serde_json::Value>,
    #[serde(flatten)]
    location: Location,
}

#[derive(Default)]
struct Node<'a, 'p> {
    page: Option<&'a Page<'p>>,
    children: BTreeMap<&'p str, Node<'a, 'p>>,
}

/// The route path that one folder's or file's name stands for.
fn segment(name: &str) -> String {
    let (mut path, mut rest) = (String::new(), name);
    while let Some((before, inner)) = rest.find(['[', '(']).map(|at| rest.split_at(at)) {
        let closer = if inner.starts_with("[[") {
            "]]"
        } else if inner.starts_with('[') {
            "]"
        } else {
            ")"
        };
        let Some((inside, after)) = inner[1..].split_once(closer) else { break };
        path.push_str(before);
        if closer == "]" {
            path.extend(if inside.starts_with("...") { ["**", ""] } else { [":", inside] });
        }
        rest = after;
    }
    // The router takes `index` out wherever it stands, so `reindex` is `re`.
    (path + rest).replace("index", "").replace('.', "/").trim_matches('/').into()
}

impl<'p> Page<'p> {
    pub fn is_markdown(&self) -> bool {
        !self.file.is_script()
    }

    pub fn export(&self, model: &Model<'p>, name: &str) -> Option<Term<'p>> {
        self.file.is_script().then(|| model.eval.export(self.file, name))?
    }

    pub fn meta(&self, model: &Model<'p>) -> Rc<Record<'p>> {
        self.export(model, "routeMeta").and_then(|it| model.eval.record(&it)).unwrap_or_default()
    }

    pub fn server_file(&self, model: &Model<'p>) -> Option<&'p File> {
        model.files.get(&format!("{}.server.ts", self.file.path.strip_suffix(".page.ts")?))
    }

    pub fn row(&self, model: &Model<'p>) -> PageRow<'p> {
        let between = |open, close| {
            self.stem.split(open).skip(1).filter_map(move |it: &'p str| Some(it.split_once(close)?.0))
        };
        PageRow {
            full_path: self.url.clone(),
            kind: match () {
                () if self.is_markdown() => "content",
                () if self.meta(model).get("redirectTo").is_some() => "redirect",
                () if self.is_layout => "layout",
                () => "page",
            },
            component: self
                .export(model, "default")
                .and_then(|it| model.eval.class(&it))
                .map(|it| it.name().into()),
            groups: between('(', ')').collect(),
            params: between('[', ']').map(|name| name.trim_start_matches('.')).collect(),
            server: self.server_file(model).map(|file| model.files.relative(&file.path)),
            meta: self.export(model, "routeMeta").map(|it| model.eval.json(&it, 4)),
            location: model.location(self.file, 0),
        }
    }
}

impl<'p> App<'p> {
    pub fn page_files(&self, model: &Model<'p>) -> Vec<(&'p File, &'p str)> {
        let added =
            self.added_files(model, "additionalPagesDirs").into_iter().filter(|(file, _)| file.is_script());
        let added = added.map(|(file, path)| {
            (
                file,
                file.path.split_once("/pages/").filter(|it| it.1.len() < path.len()).map_or(path, |it| it.1),
            )
        });
        self.files(model, "src/app/pages").into_iter().chain(added).collect()
    }

    pub fn pages(&self, model: &Model<'p>) -> Vec<Page<'p>> {
        let mut stems = Vec::new();
        let mut add = |files: Vec<(&'p File, &'p str)>, endings: &[&str]| {
            stems.extend(files.into_iter().filter_map(|(file, path)| {
                Some((file, endings.iter().find_map(|end| path.strip_suffix(end))?))
            }));
        };
        add(self.page_files(model), &[".page.ts", ".md"]);
        add(self.files(model, "src/app/routes"), &[".page.ts", ".ts", ".md"]);
        add(self.content_files(model), &[".md"]);
        let folders: rustc_hash::FxHashSet<_> =
            stems.iter().flat_map(|(_, stem)| crate::paths::ancestors(stem).skip(1)).collect();
        let page = |&(file, stem): &(&'p File, &'p str)| {
            let segments: Vec<_> = stem.split('/').map(segment).filter(|it| !it.is_empty()).collect();
            Page { file, stem, url: format!("/{}", segments.join("/")), is_layout: folders.contains(stem) }
        };
        stems.iter().map(page).collect()
    }

    pub fn routes(&self, model: &Model<'p>, reader: &mut Reader<'_, 'p>) -> Vec<Route> {
        let (pages, mut root) = (self.pages(model), Node::default());
        for page in &pages {
            page.stem.split('/').fold(&mut root, |node, name| node.children.entry(name).or_default()).page =
                Some(page);
        }
        routes_below(&root, model, reader)
    }
}

fn routes_below<'p>(parent: &Node<'_, 'p>, model: &Model<'p>, reader: &mut Reader<'_, 'p>) -> Vec<Route> {
    let mut nodes: Vec<_> = parent.children.iter().map(|(name, node)| (segment(name), *name, node)).collect();
    // Literals, then parameters, then wildcards; within each, routes with fewer children first.
    nodes.sort_by_cached_key(|(path, name, node)| {
        let rank = if path.starts_with("**") || name.starts_with("[[") {
            2
        } else {
            u8::from(path.starts_with(':'))
        };
        (rank, node.children.len(), path.replacen(':', "~~", 1).replacen("**", "~~~~", 1))
    });
    let mut routes = Vec::new();
    for (path, name, node) in nodes {
        let mut route = Route::default();
        if let Some(page) = node.page {
            if let Some(meta) = page.export(model, "routeMeta") {
                route = reader.route(&meta, &page.meta(model));
                reader
                    .providers
                    .extend(page.meta(model).get("providers").map(|list| (page.url.clone(), list.clone())));
            }
            route.component = page
                .export(model, "default")
                .filter(|_| route.redirect.is_none())
                .map(|it| reader.component(&it));
            if page.is_markdown() {
                route.component = Some(crate::routes::Component {
                    name: "MarkdownRouteComponent".into(),
                    ..Default::default()
                });
            }
            (route.has_lazy_component, route.location) = (true, Some(model.location(page.file, 0)));
        }
        let rest = Path::Known(if path.is_empty() { "**".into() } else { format!("{path}/**") });
        let catch_all =
            name.contains("[[...").then(|| Route { path: rest, is_file_route: true, ..route.clone() });
        routes.push(Route {
            path: Path::Known(path),
            children: routes_below(node, model, reader),
            is_file_route: true,
            ..route
        });
        routes.extend(catch_all);
    }
    routes
}
