//! Analog, live: the page's files and data, and the server's calls, render modes and endpoints.

mod api;
mod calls;
mod lint;

use std::sync::Arc;

use anyhow::{Context as _, Result};
use oriel_angular_scan::tools::ANALOG;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) use self::lint::rules;
use super::ssr::{self, server_tool};
use super::{page_tool, without_nulls};
use crate::hook::{Hook, mode_in};
use crate::page::Page;

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        page_tool("analog_inspect_page", "Inspect the Analog page", Tier::Read, inspect_page).listed(),
        server_tool("analog_inspect_render_mode", "Check where a page is rendered", Tier::Read, render_mode),
        calls::tool(),
        api::tool(),
        lint::tool(),
    ];
    let in_group = |mut tool: Tool| {
        tool.group = &ANALOG;
        tool
    };
    tools.map(in_group).into()
}

/// The rows under `key` of a source scan.
async fn scanned(context: &Context, tool: &str, key: &str, mut arguments: Value) -> Result<Vec<Value>> {
    arguments["limit"] = u32::MAX.into();
    let mut answer: Value = serde_json::from_str(&context.call(tool, arguments).await?)?;
    Ok(serde_json::from_value(answer[key].take())?)
}

/// The live Analog page: its layout and page files, their load() data, and how it was rendered and hydrated.
#[derive(Deserialize, JsonSchema)]
struct InspectPage {
    /// false leaves out the load() data
    data: Option<bool>,
}

async fn inspect_page(context: Context, page: Page, InspectPage { data }: InspectPage) -> Result<Value> {
    let live = page.ask("analogPage", ()).await?;
    let routes = scanned(&context, "analog_scan_routes", "routes", json!({})).await.unwrap_or_default();
    let row = |active: &Value| {
        // The router names a file from the app's folder, which may lie below the root.
        let file = active["file"].as_str().unwrap_or_default();
        let route =
            routes.iter().find(|it| it["file"].as_str().is_some_and(|it| format!("/{it}").ends_with(file)));
        let has_load = route.is_none_or(|it| it["server"].is_string());
        let mut row = json!({ "file": file.trim_start_matches('/') });
        for key in ["file", "kind", "component", "server"] {
            if let Some(value) = route.and_then(|it| it.get(key)) {
                row[key] = value.clone();
            }
        }
        if has_load && data != Some(false) {
            row["load"] = active["load"].clone();
        }
        without_nulls(row)
    };
    let facts = ssr::render_facts(&page).await?;
    Ok(without_nulls(json!({
        "url": live["url"], "params": live["params"],
        "files": live["files"].as_array().into_iter().flatten().map(row).collect::<Value>(),
        "renderMode": facts["renderMode"], "request": facts["request"], "hydration": ssr::summary_of(&facts),
    })))
}

/// Requests a page from the running Analog server, and compares how it was rendered with what the config says.
#[derive(Serialize, Deserialize, JsonSchema)]
struct RenderMode {
    /// Such as /about
    path: String,
}

async fn render_mode(context: Context, hook: Arc<Hook>, RenderMode { path }: RenderMode) -> Result<Value> {
    let url = api::own_url(&context, &hook, &path)?;
    let apps = scanned(&context, "analog_scan_url", "apps", json!({ "url": path })).await?;
    let app = apps
        .iter()
        .find(|it| it["matched"][0].is_object())
        .or(apps.first())
        .context("there is no Analog app")?;
    let configured = app["renderMode"].as_str().unwrap_or_default();
    // A GET of an endpoint may do anything, and this tool only reads.
    anyhow::ensure!(
        app["isEndpoint"] != true
            && !path.contains("/_analog/")
            && (app["matched"][0].is_object() || configured == "redirect"),
        "no page answers at {path}; analog_scan_url says why, and analog_run_api calls endpoints"
    );
    let reply = api::send(&url, "GET", &["Accept: text/html".into()], None).await?;
    let marked = super::errors::between(&reply.text, " ng-server-context=\"", "\"");
    let header = |name: &str| reply.headers.iter().find(|it| it.0 == name).map(|it| &*it.1);
    let id = header("server-timing").and_then(|it| it.split_once("oriel;desc=")).map(|it| it.1);
    // Only the hook can tell a page that was rendered now from one that was rendered earlier.
    let seen = match id {
        Some(id) => hook.render_mode_of(id).await,
        None => None,
    };
    let observed = match reply.status {
        300..400 => "redirect",
        400.. if marked.is_none() => "failed",
        _ => seen.unwrap_or(mode_in(marked)),
    };
    let is_dev = reply.text.contains("/@vite/client");
    let (agrees, note) = match (configured, observed) {
        _ if configured == observed => (Some(true), None),
        ("prerendered" | "cached", "server") if is_dev => {
            (Some(true), Some("A dev server renders every request; prerendering and caching take a build."))
        }
        ("cached", "server" | "prerendered") => (Some(true), None),
        ("prerendered", "server") if seen.is_none() => {
            (None, Some("Without Oriel's hook in the server, a prerendered page looks like any other."))
        }
        ("redirect", "server") => {
            (None, Some("The router redirects within the render, with no HTTP redirect."))
        }
        _ => (Some(false), None),
    };
    Ok(without_nulls(json!({
        "path": path, "configured": configured, "decidedBy": app["decidedBy"], "observed": observed,
        "agrees": agrees, "note": note, "status": reply.status, "ms": reply.ms, "bytes": reply.text.len(),
        "serverContext": marked, "request": id, "headers": api::shown_headers(&reply),
    })))
}
