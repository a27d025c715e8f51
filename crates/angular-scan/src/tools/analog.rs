use anyhow::{Result, ensure};
use oriel_tool::{Context, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::page::{Answer, Page, list_arguments};
use super::{scan, scan_with_live};
use crate::Model;
use crate::analog::{self, App};

pub fn tools() -> Vec<Tool> {
    vec![
        scan("analog_scan_routes", "List Analog's file routes", scan_routes).listed(),
        scan("analog_scan_url", "Match a URL to Analog pages", scan_url),
        scan("analog_scan_api_routes", "List Analog's endpoints", |_, model, it: ApiRoutes| {
            list(model, &it.page, "endpoints", |app| app.endpoints(model))
        }),
        scan_with_live(
            "analog_scan_server_functions",
            "List Analog's server functions",
            |it: &ServerFunctions| server_calls("fn").filter(|_| it.live != Some(false)),
            scan_server_functions,
        ),
        scan("analog_scan_content", "List Analog's content", scan_content),
        scan("analog_scan_prerender", "Check what Analog prerenders", scan_prerender),
        scan("analog_scan_build", "Measure Analog's last build", |_, model, it: Build| {
            let outputs: Vec<_> = apps(model)?
                .iter()
                .filter_map(|app| Some((app.name(model), app.output(model, "client")?)))
                .collect();
            super::scans::chunks_of(model, &outputs, &it.page)
        }),
        scan_with_live(
            "analog_explain_render_modes",
            "Show where Analog pages are rendered",
            |_| server_calls("page"),
            render_modes,
        ),
    ]
}

list_arguments! {
    /// Analog's file routes in match order: URL, page or layout, groups, params, .server.ts and routeMeta.
    Routes
}
list_arguments! {
    /// Each endpoint's method, URL and file, and the middleware.
    ApiRoutes
}
list_arguments! {
    /// Markdown content: slug, route, front matter and its errors, and the code that reads content.
    Content
}
list_arguments! {
    /// Each entry of `prerender.routes`: whether anything answers it, and whether the last build has it.
    Prerender
}
list_arguments! {
    /// The client bundle's totals and chunks.
    Build
}
list_arguments! {
    /// For each page: redirect, client, prerendered, cached or server, the setting that decides, and its last request.
    RenderModes
}

/// Each exported `serverFn`: its name, method, id and file, and how often the running server has seen it called.
#[derive(Deserialize, JsonSchema)]
struct ServerFunctions {
    /// false leaves the running server out
    live: Option<bool>,
    #[serde(flatten)]
    page: Page,
}

/// The layouts, page, loaders and params that a URL reaches, and where it is rendered.
#[derive(Deserialize, JsonSchema)]
struct Url {
    url: String,
    #[serde(flatten)]
    page: Page,
}

pub fn apps<'m, 'p>(model: &'m Model<'p>) -> Result<&'m [App<'p>]> {
    let apps = model.analog_apps();
    ensure!(!apps.is_empty(), "{} has no Analog app: no Vite config calls analog()", model.files.root);
    Ok(apps)
}

/// The rows of every app, each with the app's name.
pub fn list<'p, T: Serialize>(
    model: &Model<'p>,
    page: &Page,
    key: &str,
    rows: impl Fn(&App<'p>) -> Vec<T>,
) -> Result<Answer> {
    let named = apps(model)?
        .iter()
        .flat_map(|app| rows(app).into_iter().map(|row| Answer::of(&row).with("app", app.name(model))));
    Ok(page.of(key, named))
}

/// The pages behind these entries of the route tree.
fn pages_of<'p>(
    model: &Model<'p>,
    app: &App<'p>,
    entries: &[crate::routes::Entry],
) -> Vec<analog::pages::Page<'p>> {
    let mut pages: rustc_hash::FxHashMap<_, _> =
        app.pages(model).into_iter().map(|page| (model.files.relative(&page.file.path), page)).collect();
    entries.iter().filter_map(|entry| pages.remove(&entry.route.location.as_ref()?.file)).collect()
}

fn scan_routes(_: &Context, model: &Model, arguments: Routes) -> Result<Answer> {
    list(model, &arguments.page, "routes", |app| {
        let entries = app.tree(model).map(|tree| tree.entries()).unwrap_or_default();
        pages_of(model, app, &entries).iter().map(|page| page.row(model)).collect()
    })
}

fn scan_url(_: &Context, model: &Model, arguments: Url) -> Result<Answer> {
    list(model, &arguments.page, "apps", |app| {
        let answer = |index: usize| {
            let path = model.router_path(index, &arguments.url);
            let prediction = model.routing().apps[index].predict(&path);
            let pages: Vec<_> =
                pages_of(model, app, &prediction.active).iter().map(|page| page.row(model)).collect();
            super::routes::matched(&arguments.url, &path, &prediction)
                .with("matched", pages)
                .with("isEndpoint", app.has_endpoint_at(model, &path))
                .and(Answer::of(&app.mode_of(model, &path)))
        };
        app.index(model).map(answer).into_iter().collect()
    })
}

fn scan_content(context: &Context, model: &Model, arguments: Content) -> Result<Answer> {
    let readers = model.calls(|name| name.starts_with("injectContent") || name.starts_with("contentFile"));
    let readers: Vec<_> =
        readers.map(|call| Answer::of(&model.locate(&call.term())).with("call", call.api.name)).collect();
    let mut findings =
        context.config().section::<crate::lint::Settings>().check(model, &[crate::lint::Group::Analog])?;
    findings.retain(|finding| finding.rule == "content-schema");
    Ok(list(model, &arguments.page, "content", |app| app.content(model))?
        .with("readers", readers)
        .with_any("schemaErrors", &findings))
}

fn scan_prerender(_: &Context, model: &Model, arguments: Prerender) -> Result<Answer> {
    list(model, &arguments.page, "routes", |app| {
        let output = app.output(model, "analog/public");
        let row = |url: &str| {
            let is_built = |folder| {
                ["", "/index.html", ".html"]
                    .iter()
                    .any(|end| model.files.get(&format!("{folder}{url}{end}")).is_some())
            };
            Answer::default()
                .with("route", url)
                .with("served", app.serves(model, url))
                .with("built", output.as_ref().map(is_built))
        };
        let Some(listed) = app.prerendered(model) else {
            return app.has_ssr(model).then(|| row("/")).into_iter().collect();
        };
        let rows = listed.iter().map(|(url, term)| {
            url.as_deref()
                .map_or_else(|| Answer::default().with("unresolved", term.source()), row)
                .and(Answer::of(&model.locate(term)))
        });
        rows.collect()
    })
}

fn server_calls(kind: &str) -> Option<(&'static str, Value)> {
    Some(("analog_list_server_calls", json!({ "kind": kind, "limit": 1000 })))
}

/// Newest first. `None` when no server is seen.
fn calls_in(live: &Result<Value>) -> Option<&Vec<Value>> {
    live.as_ref().ok()?["calls"].as_array()
}

fn scan_server_functions(
    _: &Context,
    model: &Model,
    arguments: ServerFunctions,
    live: Result<Value>,
) -> Result<Answer> {
    let row = |function: &analog::server::ServerFunction| {
        let is_of_it = |call: &&Value| call["url"].as_str().is_some_and(|url| url.ends_with(&function.id));
        match calls_in(&live) {
            Some(calls) => Answer::of(function).with("calls", calls.iter().filter(is_of_it).count()),
            None => Answer::of(function),
        }
    };
    list(model, &arguments.page, "functions", |app| app.server_functions(model).iter().map(row).collect())
}

fn render_modes(_: &Context, model: &Model, arguments: RenderModes, live: Result<Value>) -> Result<Answer> {
    list(model, &arguments.page, "routes", |app| {
        let file_at = |url: &str| {
            let active = app.tree(model)?.predict(url).active;
            Some(active.iter().rev().find_map(|entry| entry.route.location.as_ref())?.file.clone())
        };
        let oldest_first = calls_in(&live).into_iter().flatten().rev();
        let last: rustc_hash::FxHashMap<_, _> =
            oldest_first.filter_map(|call| Some((file_at(call["url"].as_str()?)?, call))).collect();
        let pages = app.pages(model).into_iter().filter(|page| !page.is_layout);
        pages
            .map(|page| {
                let location = model.location(page.file, 0);
                let row = Answer::of(&app.mode_of(model, &page.url))
                    .with("fullPath", &page.url)
                    .and(Answer::of(&location));
                last.get(&location.file).into_iter().fold(row, |row, call| row.with("lastRequest", call))
            })
            .collect()
    })
}
