//! `preview_navigation`: what the router would do, worked out from the routes alone.

use anyhow::Result;
use oriel_angular_scan::routes::{Entry, GuardKind, Outcome, Prediction, Title, guard_runs};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::parameters::query_of;
use super::routes::{at, nearest, row};
use super::tree::{Addressing, LiveRoutes, MARK};
use super::{compact, items, text};
use crate::page::Page;

/// What going to a URL from the live page's route would do, in order: redirects, guards, lazy loads, resolvers,
/// components, title and render mode. Runs no app code, so guards are taken to pass.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Preview {
    url: String,
    /// Of several Angular apps on the page, from 0
    app: Option<u32>,
}

pub(super) async fn preview(
    context: Context,
    page: Page,
    Preview { url: address, app }: Preview,
) -> Result<Value> {
    let routes = LiveRoutes::read(&context, &page, app).await?;
    let url = Addressing::read(&page, app).await?.router_url(&routes.tree, &address).path_and_query;
    let prediction = routes.tree.predict(&url);
    let primary = || prediction.active.iter().filter(|it| it.route.outlet.is_none());
    let title = primary().filter_map(|it| it.route.title.as_ref()).next_back().map(|title| match title {
        Title::Text(text) => text.clone(),
        Title::Computed(by) => format!("(computed by {by})"),
    });
    let rendering = context.call("scan_render_mode", json!({ "url": url })).await.unwrap_or_default();
    let rendering: Value = serde_json::from_str(&rendering).unwrap_or_default();
    Ok(compact(json!({
        "url": address,
        "routerUrl": (url != address).then_some(&url),
        "from": routes.current["url"],
        "outcome": prediction.outcome,
        "params": (!prediction.params.is_empty()).then_some(&prediction.params),
        "steps": steps(&routes, &prediction),
        "title": title,
        "renderMode": match items(&rendering["routes"]) { [only] => &only["renderMode"], _ => &Value::Null },
        "unless": prediction.passed_over.iter().map(row).collect::<Vec<_>>(),
        "nearest": (prediction.outcome == Outcome::NoMatch).then(|| nearest(&routes.tree, &url)),
        "note": routes.note,
    })))
}

fn step(kind: impl serde::Serialize, name: Option<&str>, entry: &Entry) -> Value {
    compact(json!({ "step": kind, "name": name, "route": entry.label(), "at": at(entry) }))
}

fn steps(routes: &LiveRoutes, prediction: &Prediction) -> Vec<Value> {
    let hops = prediction.redirects.iter().map(|hop| {
        let at = hop.route.location.as_ref().map(ToString::to_string);
        compact(json!({ "step": "redirect", "route": hop.from, "to": hop.to, "at": at }))
    });
    let mut steps: Vec<Value> = hops.collect();
    if prediction.outcome != Outcome::Match {
        return steps;
    }
    let guards = |entry: &Entry, kind| -> Vec<Value> {
        let listed = entry.route.guards.iter().filter(|it| it.kind == kind);
        listed.map(|it| step(kind, Some(&it.name), entry)).collect()
    };
    let is_loaded = |entry: &Entry| entry.route.live.as_ref().is_some_and(|it| it.is_loaded);
    for entry in &prediction.active {
        steps.extend(guards(entry, GuardKind::CanMatch));
        if entry.route.has_lazy_children && !is_loaded(entry) {
            steps.extend(guards(entry, GuardKind::CanLoad));
            steps.push(step("loadChildren", None, entry));
        }
    }
    let (staying, entering): (Vec<Entry>, Vec<Entry>) =
        prediction.active.iter().cloned().partition(|it| stays(it, &routes.current, prediction));
    for entry in routes.tree.entries().iter().rev() {
        if active_now(entry, &routes.current).is_some()
            && !staying.iter().any(|it| std::ptr::eq(it.route, entry.route))
        {
            steps.extend(guards(entry, GuardKind::CanDeactivate));
        }
    }
    let activating = guard_runs(&entering).into_iter().filter(|it| it.kind >= GuardKind::CanActivate);
    steps.extend(activating.map(|it| {
        let at = it.owner.location.as_ref().map(ToString::to_string);
        compact(json!({ "step": it.kind, "name": it.name, "route": it.route, "at": at }))
    }));
    for entry in &entering {
        steps.extend(entry.route.resolvers.iter().map(|it| step("resolve", Some(&it.name), entry)));
    }
    let unloaded = entering.iter().filter(|it| it.route.has_lazy_component && !is_loaded(it));
    steps.extend(unloaded.map(|it| step("loadComponent", None, it)));
    steps.extend(
        entering.iter().filter_map(|it| Some(step("show", Some(&it.route.component.as_ref()?.name), it))),
    );
    steps
}

fn active_now<'c>(entry: &Entry, current: &'c Value) -> Option<&'c Value> {
    let live = entry.route.live.as_ref()?;
    items(&current["active"]).iter().find(|it| it[MARK] == live.id)
}

/// Whether it is active already, and the router would not run its guards and resolvers again.
fn stays(entry: &Entry, current: &Value, prediction: &Prediction) -> bool {
    let keeps_params = |it: &Entry| {
        let names =
            it.route.known_path().unwrap_or_default().split('/').filter_map(|it| it.strip_prefix(':'));
        active_now(it, current).is_some_and(|now| {
            names
                .into_iter()
                .all(|name| prediction.params.get(name).is_some_and(|it| now["params"][name] == *it))
        })
    };
    let reruns = entry.route.live.as_ref().is_some_and(|it| it.reruns_on_query)
        && query_of(text(&current["url"])) != query_of(&prediction.url);
    !entry.route.always_runs && !reruns && entry.branch().iter().all(keeps_params)
}
