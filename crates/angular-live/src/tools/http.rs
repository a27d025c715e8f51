//! The page's HTTP calls, and the rules that fault or mock them.

mod call;
mod har;
mod lint;
mod rule;
mod server;

use anyhow::{Result, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use self::call::place_failures;
use self::call::{Call, Calls, Filter, tenths};
pub(super) use self::lint::rules;
pub(super) use self::server::{OTHER_KEY, START_MS, repeated, sent_by};
use super::{page_tool, ssr, without_nulls};
use crate::page::Page;

const PREVIEW_BYTES: usize = 500;

pub(super) fn tools() -> Vec<Tool> {
    let own = [
        page_tool("list_http_calls", "List HTTP calls", Tier::Read, list).listed(),
        lint::tool(),
        har::tool(),
    ];
    own.into_iter().chain(rule::tools()).map(|tool| tool.inspector("http")).collect()
}

/// The live page's HTTP calls, newest first: status, time and the file:line that made each.
/// set_http_rule fails, delays or mocks calls; see also lint_http and export_har.
#[derive(Deserialize, JsonSchema)]
struct List {
    url: Option<String>,
    failed: Option<bool>,
    /// One call, with its whole bodies
    id: Option<u64>,
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
    preview: Option<bool>,
    headers: Option<bool>,
    view: Option<View>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum View {
    Waterfall,
}

async fn list(context: Context, page: Page, arguments: List) -> Result<Value> {
    let List { url, failed, id, limit, preview, headers, view } = arguments;
    let mut all = Calls::of(&page).await?;
    let render = if id.is_none() { ssr::render_of(&context, &page).await.transpose() } else { Ok(None) };
    all.calls.splice(..0, render.iter().flatten().flat_map(server::calls_in));
    let note = render.err().map(|error| format!("The calls of the server's render are missing: {error}"));
    let Calls { mut calls, dropped, .. } = all.filtered(&context, &Filter { url, failed });
    if let Some(id) = id {
        calls.retain(|call| call.id == id);
        ensure!(!calls.is_empty(), "there is no call {id}, or it is no longer kept");
    }
    let total = calls.len();
    if let Some(View::Waterfall) = view {
        let navigations =
            calls.chunk_by(|a, b| (&a.navigation, a.is_of_server) == (&b.navigation, b.is_of_server)).rev();
        let navigations: Vec<_> = navigations.take(limit.unwrap_or(5)).map(waterfall).collect();
        return Ok(without_nulls(
            json!({ "total": total, "dropped": dropped, "note": note, "navigations": navigations }),
        ));
    }
    calls.reverse();
    calls.truncate(limit.unwrap_or(30));
    let (preview, headers) = (preview.unwrap_or(id.is_some()), headers.unwrap_or(id.is_some()));
    if preview || headers {
        call::add_messages(&context, &page, &mut calls).await?;
    }
    let row = |call: &Call| {
        let mut row = call.row();
        for (side, message) in [("request", &call.request), ("response", &call.response)] {
            if headers && !message.headers.is_empty() {
                row[side]["headers"] = message.headers.iter().cloned().collect();
            }
            if let Some(body) = message.body.as_deref().filter(|_| preview) {
                let end = if id.is_some() { body.len() } else { body.floor_char_boundary(PREVIEW_BYTES) };
                row[side]["body"] =
                    format!("{}{}", &body[..end], if end < body.len() { "…" } else { "" }).into();
            }
        }
        row
    };
    Ok(without_nulls(
        json!({ "total": total, "dropped": dropped, "note": note, "calls": calls.iter().map(row).collect::<Value>() }),
    ))
}

/// The calls that began between one navigation and the next, on one time axis.
fn waterfall(calls: &[Call]) -> Value {
    let navigation = calls.first().and_then(|call| call.navigation.as_ref());
    let start = navigation.map(|it| it.began).or(calls.first().map(|call| call.began)).unwrap_or_default();
    let bar = |(index, call): (usize, &Call)| {
        let mut row = call.row();
        row["startMs"] = tenths(call.began - start).into();
        if let Some(before) = call.waited_for(&calls[..index]) {
            row["after"] = if call.is_of_server { json!(calls[before].url) } else { json!(calls[before].id) };
        }
        row
    };
    json!({
        "id": navigation.map(|it| it.id),
        "url": navigation.map(|it| &it.url),
        "ms": tenths(calls.iter().map(Call::ended).fold(start, f64::max) - start),
        "calls": calls.iter().enumerate().map(bar).collect::<Value>(),
    })
}
