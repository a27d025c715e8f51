use anyhow::Result;
use oriel_tool::{Context, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::page::{Answer, Page};
use super::{scan, scan_with_live};
use crate::Model;
use crate::model::server_routes::best_for;
use crate::routes::{Prediction, RouteTree, path_of};

const NO_ROUTER: &str = "No provideRouter, RouterModule.forRoot or provideFileRouter call was found.";

pub fn tools() -> Vec<Tool> {
    vec![
        scan("scan_routes", "List routes, or match a URL", scan_routes).listed(),
        scan_with_live("scan_render_mode", "Show where routes are rendered", live_routes, scan_render_mode),
    ]
}

/// The route tree from source, in match order and through lazy loading: full path, component, guards,
/// resolvers, title and file:line. With `url`, which routes it reaches, through which redirects and guards.
#[derive(Deserialize, JsonSchema)]
struct ScanRoutes {
    /// Such as /shop/42.
    url: Option<String>,
    #[serde(flatten)]
    page: Page,
}

fn scan_routes(_: &Context, model: &Model, arguments: ScanRoutes) -> Result<Answer> {
    let routing = model.routing();
    let name = |tree: &RouteTree| (routing.apps.len() > 1).then(|| tree.app.clone());
    let changes = model.run_time_changes();
    let predict = |index: usize, url: &str| {
        let path = model.router_path(index, url);
        matched(url, &path, &routing.apps[index].predict(&path))
    };
    let answer = match (&arguments.url, routing.apps.as_slice()) {
        (Some(url), [_]) => predict(0, url),
        (Some(url), apps) => arguments.page.of(
            "apps",
            apps.iter().enumerate().map(|(index, tree)| predict(index, url).with("app", name(tree))),
        ),
        (None, apps) => {
            let rows = apps.iter().flat_map(|tree| {
                tree.entries()
                    .into_iter()
                    .map(|entry| entry.row().in_app((apps.len() > 1).then_some(&tree.app)))
            });
            arguments.page.of("routes", rows).with_any("unmounted", &model.unmounted(&changes))
        }
    };
    let answer = answer.with_any("changedAtRunTime", &changes);
    Ok(if routing.apps.is_empty() { answer.with("note", NO_ROUTER) } else { answer })
}

/// A prediction under the URL that was asked for, with the path that was matched if that differs.
pub(super) fn matched(url: &str, path: &str, prediction: &Prediction) -> Answer {
    let answer = Answer::default().with("url", url);
    let answer = if path == url { answer } else { answer.with("routerPath", path) };
    answer.and(Answer::of(prediction).without("url"))
}

/// Whether each route, or one URL, is rendered on the server, in the browser or at build time, and the
/// server route that decides it. With a live page, `current` is for its URL, and routes added at run time count.
#[derive(Deserialize, JsonSchema)]
struct ScanRenderMode {
    url: Option<String>,
    /// A live page's id.
    #[serde(rename = "page")]
    page_id: Option<String>,
    #[serde(flatten)]
    page: Page,
}

/// The answer of `list_routes`.
#[derive(Deserialize)]
struct LiveRoutes {
    page: String,
    url: Option<String>,
    routes: Vec<LiveRoute>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LiveRoute {
    full_path: Option<String>,
    #[serde(default)]
    has_children: bool,
}

fn live_routes(arguments: &ScanRenderMode) -> Option<(&'static str, Value)> {
    let is_wanted = arguments.page_id.is_some() || arguments.url.is_none();
    is_wanted.then(|| ("list_routes", json!({ "page": arguments.page_id, "limit": 100_000 })))
}

fn scan_render_mode(
    _: &Context,
    model: &Model,
    arguments: ScanRenderMode,
    live: Result<Value>,
) -> Result<Answer> {
    // A page is optional, unless the caller names one.
    let live: Option<LiveRoutes> = match live.and_then(|it| Ok(serde_json::from_value(it)?)) {
        Err(_) if arguments.page_id.is_none() => None,
        live => live?,
    };
    let mut current = Vec::new();
    let (routing, mut rows, mut unmatched) = (model.routing(), Vec::new(), Vec::new());
    for (index, (tree, &folder)) in routing.apps.iter().zip(&routing.folders).enumerate() {
        let (server_routes, entries) = (model.server_routes(folder), tree.entries());
        let analog = model.analog_apps().iter().find(|app| app.folder == folder);
        let has_ssr = model.projects().iter().any(|it| it.ssr && it.root == model.files.relative(folder));
        let mut paths: Vec<_> = entries
            .iter()
            .filter(|it| it.route.children.is_empty())
            .filter_map(|it| it.full_path.clone())
            .collect();
        // Of several apps, it is not known which one the page runs.
        let leaves = live.iter().filter(|_| routing.apps.len() == 1).flat_map(|it| &it.routes);
        for path in leaves.filter(|it| !it.has_children).filter_map(|it| it.full_path.as_ref()) {
            if !paths.contains(path) {
                paths.push(path.clone());
            }
        }
        let is_used = |path: &str| {
            paths.iter().filter_map(|it| best_for(&server_routes, it)).any(|it| it.path == path)
                || !tree.predict(path).active.is_empty()
        };
        unmatched.extend(
            server_routes.iter().filter(|it| it.path != "**" && !is_used(&it.path)).map(|it| json!(it)),
        );
        let row_of = |path: &str| {
            let row = Answer::default().with("fullPath", path);
            let row = match (analog, best_for(&server_routes, path)) {
                (Some(app), _) => Answer::of(&app.mode_of(model, path)).with("fullPath", path),
                (_, Some(server)) => row.with("renderMode", &server.render_mode).with("serverRoute", server),
                _ if !server_routes.is_empty() => {
                    row.with("renderMode", ()).with("decidedBy", "no server route matches")
                }
                _ => row
                    .with("renderMode", if has_ssr { "Server" } else { "Client" })
                    .with("decidedBy", "the build options"),
            };
            if routing.apps.len() > 1 { row.with("app", &tree.app) } else { row }
        };
        match &arguments.url {
            Some(url) => rows.push(row_of(&model.router_path(index, url))),
            None => rows.extend(paths.iter().map(|path| row_of(path))),
        }
        current.extend(
            live.iter().filter_map(|it| Some(row_of(path_of(it.url.as_ref()?)).with("page", &it.page))),
        );
    }
    let answer = Answer::default()
        .with_any("current", &current)
        .and(arguments.page.of("routes", rows))
        .with_any("serverRoutesWithoutRoute", &unmatched);
    Ok(if routing.apps.is_empty() { answer.with("note", NO_ROUTER) } else { answer })
}
