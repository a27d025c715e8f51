//! The tools that make the router act: `navigate`, `probe_route` and `record_guards`.

use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use oriel_angular_scan::routes::RouteTree;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::form_urlencoded::byte_serialize;

use super::explain::{config_redirects, reason};
use super::history::{History, Outcome};
use super::routes::nearest;
use super::tree::{Addressing, LiveRoutes};
use super::{compact, text};
use crate::page::{PATIENCE, Page};
use crate::tools::action::settled;

const LIMIT: Duration = Duration::from_secs(10);

/// Drives the live router; gives the outcome and why.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Navigate {
    #[serde(default)]
    action: Action,
    url: Option<String>,
    /// /item/:id
    pattern: Option<String>,
    params: Option<Map<String, Value>>,
    replace_url: Option<bool>,
    skip_location_change: Option<bool>,
    wait_for: Option<Until>,
    id: Option<u64>,
    app: Option<u32>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Action {
    #[default]
    Go,
    Abort,
    Replay,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Until {
    Navigation,
    Stable,
}

pub(super) async fn navigate(context: Context, page: Page, mut order: Navigate) -> Result<Value> {
    if order.action == Action::Go {
        let url = match (order.url.take(), &order.pattern) {
            (Some(url), None) => url,
            (None, Some(pattern)) => filled(pattern, &order.params.take().unwrap_or_default())?,
            _ => bail!("go takes either `url` or `pattern`"),
        };
        order.url = Some(inside_the_app(&context, &page, order.app, &url).await?);
    }
    page.ask("mark", ()).await?;
    let facts = ask_and_wait(&page, "navigate", json!(order)).await?;
    let state =
        if order.wait_for == Some(Until::Stable) { settled(&page, LIMIT).await? } else { Value::Null };
    let (history, routes) = History::of(&context, &page, order.app, facts).await?;
    let first = history.navigations.first().context("the router began no navigation")?;
    // Not a navigation by which someone else superseded it.
    let chain = history.chain(first);
    let last = *chain.last().unwrap_or(&first);
    let has_arrived = matches!(last.outcome, Outcome::Succeeded | Outcome::Skipped);
    let decisive = if has_arrived { first } else { last };
    let is_unmatched = text(&last.error["message"]).contains("NG04002");
    let hops = chain.iter().skip(1).map(|it| &it.url);
    let decider = decisive.decided_by().or(first.decided_by());
    // A guard that many routes share goes by the route's data.
    let guarded = decider.and_then(|run| first.routes.iter().find(|it| it["route"] == run["route"]));
    let afterwards = match state.is_null() {
        true => Vec::new(),
        false => navigations_after(&context, &page, order.app, last.id).await?,
    };
    let answer = compact(json!({
        "id": last.id,
        "outcome": last.outcome,
        "redirectedFrom": (first.id != last.id).then(|| json!({ "id": first.id, "outcome": first.outcome })),
        "finalUrl": routes.current["url"],
        "redirect": hops.collect::<Vec<_>>(),
        "configRedirects": config_redirects(&routes.tree, last),
        "decidedBy": decider,
        "routeData": guarded.map(|it| &it["data"]),
        "reason": reason(&history, decisive),
        "error": last.error,
        "nearest": is_unmatched.then(|| nearest(&routes.tree, &last.url)),
        "afterwards": afterwards,
        "stable": state["stable"],
        "newErrors": state["newErrors"],
    }));
    let is_as_asked =
        if order.action == Action::Abort { last.outcome == Outcome::Aborted } else { has_arrived };
    ensure!(is_as_asked, "the navigation's outcome is {}: {answer}", text(&answer["outcome"]));
    Ok(answer)
}

/// Where the app went by itself while it settled, as from an interceptor.
async fn navigations_after(context: &Context, page: &Page, app: Option<u32>, id: u64) -> Result<Vec<Value>> {
    let (history, _) = History::read(context, page, app).await?;
    let later = history.navigations.iter().filter(|it| it.id > id);
    Ok(later
        .map(|it| {
            compact(json!({ "id": it.id, "url": it.url, "outcome": it.outcome, "at": it.initiator["at"] }))
        })
        .collect())
}

async fn ask_and_wait(page: &Page, question: &str, mut arguments: Value) -> Result<Value> {
    arguments["limitMs"] = json!(LIMIT.as_millis());
    page.ask_within(LIMIT + PATIENCE, question, arguments).await
}

/// The router's URL for a path, which may be as the browser shows it.
async fn inside_the_app(context: &Context, page: &Page, app: Option<u32>, path: &str) -> Result<String> {
    let is_inside = path.strip_prefix('/').is_some_and(|rest| !rest.starts_with(['/', '\\']));
    ensure!(is_inside, "the URL must be one of the app's own, and start with a single /");
    let addressing = Addressing::read(page, app).await?;
    let tree = match addressing.needs_routes() {
        true => LiveRoutes::read(context, page, app).await?.tree,
        false => RouteTree::default(),
    };
    let url = addressing.router_url(&tree, path);
    Ok(url.path_and_query + &url.fragment)
}

fn filled(pattern: &str, params: &Map<String, Value>) -> Result<String> {
    let (path, rest) = pattern.split_at(pattern.find(['?', '#']).unwrap_or(pattern.len()));
    let parts = path.split('/').map(|part| {
        let Some(name) = part.strip_prefix(':') else { return Ok(part.to_owned()) };
        let value = match params.get(name) {
            Some(Value::String(text)) if !text.is_empty() => text.clone(),
            Some(Value::Number(number)) => number.to_string(),
            _ => bail!("`params` needs text or a number for :{name}"),
        };
        Ok(byte_serialize(value.as_bytes()).collect::<String>().replace('+', "%20"))
    });
    Ok(parts.collect::<Result<Vec<_>>>()?.join("/") + rest)
}

/// What the live router's own matcher makes of a URL, without navigating. Runs canMatch guards, matchers and
/// redirect functions, and may load lazy routes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Probe {
    url: String,
    /// Of several Angular apps on the page, from 0
    app: Option<u32>,
}

pub(super) async fn probe(context: Context, page: Page, Probe { url, app }: Probe) -> Result<Value> {
    let url = inside_the_app(&context, &page, app, &url).await?;
    let facts = ask_and_wait(&page, "probeRoute", json!({ "url": url, "app": app })).await?;
    let (history, routes) = History::of(&context, &page, app, json!({ "navigations": [facts] })).await?;
    let trial = history.get(0)?;
    let by_guard = trial.decided_by().and_then(|it| it["redirectTo"].as_str());
    let is_unmatched = text(&trial.error["message"]).contains("NG04002");
    Ok(compact(json!({
        "url": trial.url,
        "matched": trial.outcome == Outcome::Matched,
        "redirectedTo": by_guard.or(trial.final_url.as_deref()),
        "reason": reason(&history, trial),
        "nearest": is_unmatched.then(|| nearest(&routes.tree, &trial.url)),
        "routes": trial.routes,
        "guards": trial.runs,
        "lazyLoads": trial.loads,
    })))
}

/// Switches the recording of each guard's and resolver's verdict and time. It is on from the first navigation,
/// and the switch outlasts a reload.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Record {
    /// True unless set
    on: Option<bool>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_stays_one_segment() {
        let params = json!({ "id": "a/b (c);d=e?", "page": 2 });
        let url = filled("/item/:id/:page?next=/:id", params.as_object().unwrap()).unwrap();
        assert_eq!(url, "/item/a%2Fb%20%28c%29%3Bd%3De%3F/2?next=/:id");
        assert!(filled("/item/:other", &Map::new()).unwrap_err().to_string().contains(":other"));
    }
}
