//! `list_routes`: the live configuration, what a URL would match, and what guards each page.

use anyhow::{Result, ensure};
use oriel_angular_scan::routes::{Entry, Outcome, RouteTree, guard_runs, path_of};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::compact;
use super::tree::{Addressing, LiveRoutes};
use crate::masking::masked;
use crate::page::Page;

const DEFAULT_LIMIT: usize = 200;

/// The live router's routes in match order, with guards, title, lazy state, file:line and an example URL. Routes
/// that are not loaded yet come from the source, so no app code runs.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct List {
    /// A URL: which routes it would reach, or the nearest ones
    r#match: Option<String>,
    /// Each page, with all the guards on the way to it
    #[serde(default)]
    audit: bool,
    /// Text to look for, in any case
    filter: Option<String>,
    /// A lazy route's id or full path: only the routes below it
    resolve_lazy: Option<String>,
    /// Of several Angular apps on the page, from 0
    app: Option<u32>,
    #[serde(default)]
    offset: usize,
    /// 200 unless set
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

pub(super) async fn list(context: Context, page: Page, arguments: List) -> Result<Value> {
    let LiveRoutes { tree, current, note } = LiveRoutes::read(&context, &page, arguments.app).await?;
    if let Some(address) = &arguments.r#match {
        let url = &Addressing::read(&page, arguments.app).await?.router_url(&tree, address).path_and_query;
        let prediction = tree.predict(url);
        let mut answer = json!(prediction);
        answer["url"] = json!(address);
        answer["routerUrl"] = json!((url != address).then_some(url));
        answer["matched"] = prediction.active.iter().map(row).collect();
        let is_astray = prediction.outcome == Outcome::NoMatch
            || prediction.active.last().is_some_and(|it| it.route.known_path() == Some("**"))
            || prediction.redirects.iter().any(|it| it.route.known_path() == Some("**"));
        answer["nearest"] = json!(is_astray.then(|| nearest(&tree, url)));
        answer["note"] = json!(note);
        return Ok(compact(answer));
    }
    let mut entries = tree.entries();
    if let Some(id) = &arguments.resolve_lazy {
        let is_meant =
            |it: &&Entry| it.label() == id || it.route.live.as_ref().is_some_and(|it| it.id == *id);
        let lazy = || entries.iter().filter(|it| it.route.has_lazy_children);
        let meant: Vec<_> = lazy().filter(is_meant).map(|it| it.route).collect();
        let known: Vec<_> = lazy().map(Entry::label).collect();
        ensure!(!meant.is_empty(), "{id:?} is not a route with loadChildren. Those are: {known:?}");
        entries
            .retain(|it| it.ancestors.iter().any(|above| meant.iter().any(|it| std::ptr::eq(*above, *it))));
    }
    let mut rows: Vec<Value> = match arguments.audit {
        true => entries.iter().filter(|it| it.is_page()).map(audited).collect(),
        false => entries.iter().map(row).collect(),
    };
    if let Some(filter) = arguments.filter.map(|it| it.to_lowercase()) {
        rows.retain(|row| holds(&masked(&context, row), &filter));
    }
    let (total, limit) = (rows.len(), arguments.limit.unwrap_or(DEFAULT_LIMIT));
    let next = Some(arguments.offset.saturating_add(limit)).filter(|next| *next < total);
    let mut answer =
        compact(json!({ "url": current["url"], "total": total, "nextOffset": next, "note": note }));
    answer["routes"] = rows.into_iter().skip(arguments.offset).take(limit).collect();
    Ok(answer)
}

fn holds(value: &Value, filter: &str) -> bool {
    match value {
        Value::String(text) => text.to_lowercase().contains(filter),
        Value::Array(items) => items.iter().any(|it| holds(it, filter)),
        Value::Object(members) => members.values().any(|it| holds(it, filter)),
        _ => false,
    }
}

pub(super) fn at(entry: &Entry) -> Option<String> {
    entry.route.location.as_ref().map(ToString::to_string)
}

pub(super) fn row(entry: &Entry) -> Value {
    let (route, mut row) = (entry.route, json!(entry.row()));
    let is_loaded = route.live.as_ref().is_some_and(|it| it.is_loaded);
    let state = if is_loaded { "loaded" } else { "not loaded" };
    row["lazy"] = json!((route.has_lazy_children || route.has_lazy_component).then_some(state));
    row["id"] = json!(route.live.as_ref().filter(|_| route.has_lazy_children).map(|it| &it.id));
    row["fromSource"] = json!((route.live.is_none() && route.location.is_some()).then_some(true));
    row["example"] = json!(example(entry, "").filter(|url| entry.is_page() && url != entry.label()));
    row["at"] = json!(at(entry));
    (row["file"], row["line"]) = (Value::Null, Value::Null);
    compact(row)
}

fn audited(entry: &Entry) -> Value {
    let branch = entry.branch();
    let guards = guard_runs(&branch);
    let mut seen = std::collections::HashSet::new();
    // A parent's `canActivateChild` runs once for each level below it.
    let guards: Vec<_> = guards.iter().map(|it| json!(it)).filter(|it| seen.insert(it.to_string())).collect();
    json!({ "fullPath": entry.label(), "guarded": !guards.is_empty(), "guards": guards, "at": at(entry) })
}

/// A URL that reaches the route, with its parameters taken from `like` where that has them.
fn example(entry: &Entry, like: &str) -> Option<String> {
    let given = like.split('/').chain(std::iter::repeat(""));
    let parts = entry.full_path.as_ref()?.split('/').zip(given).map(|(part, given)| match part {
        "**" => "any",
        _ if !part.starts_with(':') => part,
        _ if given.is_empty() => "1",
        _ => given,
    });
    Some(parts.collect::<Vec<_>>().join("/"))
}

/// The three pages whose URLs are most like this one.
pub(super) fn nearest(tree: &RouteTree, url: &str) -> Vec<Value> {
    let path = format!("/{}", path_of(url).trim_start_matches('/').chars().take(500).collect::<String>());
    let entries = tree.entries();
    let pages = entries.iter().filter(|it| it.is_page() && it.route.known_path() != Some("**"));
    let mut scored: Vec<_> =
        pages.filter_map(|it| Some((strsim::levenshtein(&example(it, &path)?, &path), it))).collect();
    scored.sort_by_key(|(distance, _)| *distance);
    scored.iter().take(3).map(|(_, it)| compact(json!({ "fullPath": it.label(), "at": at(it) }))).collect()
}
