//! The `ssr` group: what the app's server did, and what the page made of it.

mod errors;
mod hydration;
mod overrides;
mod state;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use futures_util::future::join_all;
use oriel_tool::{Context, Group, Tier, Tool};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) use self::hydration::{MISMATCH, mismatches, render_facts, summary_of};
use super::digest::holds_glob;
use super::{http, without_nulls};
use crate::hook::{Hook, Request};
use crate::page::Page;
use crate::pages::Pages;
use crate::remote;

const PAGE_LIMIT: Duration = Duration::from_secs(2);
const NO_SERVER: &str = "Oriel does not see the app's server.";

static SSR: Group = Group {
    applies: |context| {
        oriel_angular_scan::uses_any(context.root(), &["@angular/ssr", "@angular/platform-server"])
    },
    ..Group::named("ssr")
};

pub(super) fn tools() -> Vec<Tool> {
    let own = [
        Tool::new("list_ssr_requests", "List server renders", Tier::Read, &SSR, list).listed(),
        Tool::new("explain_ssr_request", "Explain a server render", Tier::Read, &SSR, explain).listed(),
        errors::tool(),
        hydration::tool(),
    ];
    let in_group = |mut tool: Tool| {
        tool.group = &SSR;
        tool
    };
    own.into_iter().chain(state::tools()).chain(overrides::tools()).map(in_group).collect()
}

/// Runs `here` if this is an `oriel serve --app`, and otherwise the tool in the one for this root.
pub(super) async fn at_server<A: Serialize, F: Future<Output = Result<Value>>>(
    context: &Context,
    tool: &str,
    arguments: A,
    here: impl FnOnce(Arc<Hook>, A) -> F,
) -> Result<Value> {
    let hook = Hook::of(context)?;
    if hook.is_offered() {
        return here(hook, arguments).await;
    }
    let is_unfit = |error: &anyhow::Error| error.to_string().starts_with(NO_SERVER);
    let arguments = json!(arguments);
    for server in remote::servers(context) {
        match server.call(tool, &arguments).await {
            Err(error) if is_unfit(&error) => {}
            outcome => return outcome,
        }
    }
    Err(anyhow!("{NO_SERVER} {}", hook.how_to_load(crate::pages::opened_url(context).await)))
}

/// A tool that needs only what the server has reported.
pub(super) fn server_tool<A, F>(
    name: &'static str,
    title: &'static str,
    tier: Tier,
    handler: fn(Context, Arc<Hook>, A) -> F,
) -> Tool
where
    A: Serialize + DeserializeOwned + JsonSchema + Send + 'static,
    F: Future<Output = Result<Value>> + Send + 'static,
{
    Tool::new(name, title, tier, &SSR, move |context, arguments: A| async move {
        let own = context.clone();
        at_server(&context, name, arguments, move |hook, arguments| handler(own, hook, arguments)).await
    })
}

/// The id of the request that the page's document came from, if the server had the hook.
pub(super) async fn request_of(page: &Page) -> Option<String> {
    Some(page.ask_within(PAGE_LIMIT, "serverRequest", ()).await.ok()?.as_str()?.to_owned())
}

/// This process's pages, each with the id of its request.
async fn loaded_pages(context: &Context) -> Result<Vec<(Page, String)>> {
    let pages = Pages::of(context)?.present().into_iter();
    let loaded =
        join_all(pages.map(|page| async move { request_of(&page).await.map(|id| (page, id)) })).await;
    Ok(loaded.into_iter().flatten().collect())
}

/// Pages that the app's server answered, newest first: status, render mode and time.
#[derive(Serialize, Deserialize, JsonSchema)]
struct List {
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
}

async fn list(context: Context, arguments: List) -> Result<Value> {
    let here = |hook: Arc<Hook>, List { limit }| async move {
        let recorded = hook.heard()?;
        let row = |request: &Request| {
            let mut row = request.row();
            let errors = errors::of_request(&recorded, &request.id);
            if !errors.is_empty() {
                row["errors"] = errors.iter().map(|it| it.id.as_str()).collect();
            }
            row
        };
        let rows: Value = recorded.pages.requests.iter().rev().take(limit.unwrap_or(30)).map(row).collect();
        let (total, dropped) =
            (recorded.pages.requests.len(), recorded.pages.dropped.saturating_add(recorded.lost));
        Ok(json!({ "total": total, "dropped": dropped, "requests": rows }))
    };
    let mut answer = at_server(&context, "list_ssr_requests", arguments, here).await?;
    for (page, id) in loaded_pages(&context).await? {
        if let Some(row) =
            answer["requests"].as_array_mut().into_iter().flatten().find(|row| row["id"] == *id)
        {
            row["page"] = page.id.as_str().into();
        }
    }
    Ok(answer)
}

/// A server render's times, errors and calls, and why the browser repeats one. Default: the newest.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Explain {
    id: Option<String>,
    url: Option<String>,
}

async fn explain(context: Context, arguments: Explain) -> Result<Value> {
    let mut answer = server_side(&context, arguments).await?;
    if let Some((page, _)) = loaded_pages(&context).await?.into_iter().find(|(_, id)| answer["id"] == **id) {
        answer["page"] = page.id.as_str().into();
        answer["hydration"] = summary_of(&render_facts(&page).await?);
        answer["repeatedInBrowser"] = http::repeated(&context, &page, &answer).await?;
    }
    Ok(answer)
}

/// What `explain_ssr_request` says of the render that the page came from. `None` if it came from no hooked server.
pub(super) async fn render_of(context: &Context, page: &Page) -> Option<Result<Value>> {
    Some(server_side(context, Explain { id: Some(request_of(page).await?), url: None }).await)
}

async fn server_side(context: &Context, arguments: Explain) -> Result<Value> {
    let here = |hook: Arc<Hook>, Explain { id, url }| async move {
        let recorded = hook.heard()?;
        let with_id = || recorded.pages.requests.iter().rev().filter(|it| id.iter().all(|id| *id == it.id));
        // `/` is a part of every URL, so the whole of one counts first.
        let whole = with_id().find(|it| {
            url.iter().all(|url| [&it.url, &format!("http://{}{}", it.host, it.url)].contains(&url))
        });
        let request = whole.or_else(|| with_id().find(|it| url.iter().all(|url| holds_glob(&it.url, url))));
        let request = request.context(match recorded.pages.requests.is_empty() {
            true => "the server has answered no page request yet",
            false => {
                "there is no such request, or it is no longer kept; list_ssr_requests has those that are"
            }
        })?;
        let errors = errors::of_request(&recorded, &request.id);
        let errors: Vec<_> = errors.iter().map(|it| json!({ "id": it.id, "message": it.message })).collect();
        let mut answer = request.explained();
        answer["errors"] = json!(Some(errors).filter(|it| !it.is_empty()));
        Ok(without_nulls(answer))
    };
    at_server(context, "explain_ssr_request", arguments, here).await
}

/// For `clear_recordings`: all that the server has reported.
pub(super) async fn clear(context: &Context) -> Result<Value> {
    let here = |hook: Arc<Hook>, _| async move {
        let mut recorded = hook.heard()?;
        Ok(
            json!({ "erased": { "analog": recorded.clear_requests(), "serverErrors": recorded.errors.clear() } }),
        )
    };
    at_server(context, "clear_recordings", json!({ "target": "analog" }), here).await
}
