//! `analog_list_server_calls`: pages, loads, actions, server functions and API routes, whoever asked for them.

use std::sync::Arc;

use anyhow::Result;
use oriel_angular_scan::tools::ANALOG;
use oriel_store::units::Time;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::{Position, Url};

use super::scanned;
use crate::hook::{Hook, Recorded, Request, ServerCall};
use crate::pages::{Found, find};
use crate::tools::digest::holds_glob;
use crate::tools::ssr::{at_server, request_of};
use crate::tools::{http, without_nulls};

const NAME: &str = "analog_list_server_calls";
pub(super) const MAX_ROWS: usize = 1000;
/// What was not handed over is asked for at the start, however long a dev server takes to send the app's code.
const SLOW_START_MS: f64 = 60_000.0;
/// Clocks of two processes differ by this much at most.
const SLACK_MS: f64 = 50.0;
const OTHER_PORT: &str = "The render handed this over under the app's own port, and the page is on another.";

pub(super) fn tool() -> Tool {
    Tool::new(NAME, "List Analog's server calls", Tier::Read, &ANALOG, list).listed()
}

/// What the Analog server answered, newest first: pages, load(), actions, server functions and API routes. Flags double fetches.
#[derive(Serialize, Deserialize, JsonSchema)]
struct List {
    kind: Option<Kind>,
    /// A part of the URL
    route: Option<String>,
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    page: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Page,
    Load,
    Action,
    Fn,
    Api,
}

async fn list(context: Context, mut arguments: List) -> Result<Value> {
    let Some(id) = &arguments.page else { return listed(&context, arguments).await };
    let page = match find(&context, Some(id)).await? {
        Found::Here(page) => page,
        Found::Elsewhere(server, _) => return server.call(NAME, &json!(arguments)).await,
    };
    let limit = arguments.limit.replace(MAX_ROWS);
    let mut answer = listed(&context, List { page: None, ..arguments }).await?;
    let (request, sent) = (request_of(&page).await, http::sent_by(&context, &page).await?);
    let is_the_pages = |row: &Value| match row["from"].as_str() {
        Some("browser") if row["kind"] != "page" => {
            let began = row["began"].as_f64().unwrap_or_default();
            sent.iter().any(|(method, url, span)| {
                row["method"] == **method
                    && row["url"] == **url
                    && (span.start - SLACK_MS..span.end + SLACK_MS).contains(&began)
            })
        }
        _ => request.is_some() && row["request"].as_str() == request.as_deref(),
    };
    let mut rows: Vec<Value> = serde_json::from_value(answer["calls"].take())?;
    rows.retain(is_the_pages);
    Ok(answer_of(rows, limit, answer["dropped"].as_u64().unwrap_or_default()))
}

async fn listed(context: &Context, arguments: List) -> Result<Value> {
    let here = |hook: Arc<Hook>, List { kind, route, limit, .. }| async move {
        let (mut rows, dropped) = {
            let recorded = hook.heard()?;
            (
                rows(&recorded),
                (recorded.pages.dropped + recorded.others.dropped).saturating_add(recorded.lost),
            )
        };
        rows.retain(|row| {
            kind.is_none_or(|kind| row["kind"] == json!(kind))
                && route.iter().all(|route| row["url"].as_str().is_some_and(|url| holds_glob(url, route)))
        });
        name_functions(context, &mut rows).await;
        Ok(answer_of(rows, limit, dropped))
    };
    at_server(context, NAME, arguments, here).await
}

fn answer_of(mut rows: Vec<Value>, limit: Option<usize>, dropped: u64) -> Value {
    let total = rows.len();
    rows.truncate(limit.unwrap_or(50));
    json!({ "total": total, "dropped": dropped, "calls": rows })
}

/// A server function's URL has only its id.
async fn name_functions(context: &Context, rows: &mut [Value]) {
    if rows.iter().all(|row| row["kind"] != "fn") {
        return;
    }
    let functions =
        scanned(context, "analog_scan_server_functions", "functions", json!({ "live": false })).await;
    for function in functions.iter().flatten() {
        let path = format!("/_analog/fn/{}", function["id"].as_str().unwrap_or_default());
        for row in rows.iter_mut().filter(|row| row["url"].as_str().is_some_and(|url| url.ends_with(&path))) {
            row["function"] = function["name"].clone();
            row["at"] =
                format!("{}:{}", function["file"].as_str().unwrap_or_default(), function["line"]).into();
        }
    }
}

fn kind_of(method: &str, url: &str) -> Kind {
    match url.split('?').next().unwrap_or(url) {
        path if path.contains("/_analog/fn/") => Kind::Fn,
        path if path.contains("/_analog/pages/") && method == "GET" => Kind::Load,
        path if path.contains("/_analog/pages/") => Kind::Action,
        _ => Kind::Api,
    }
}

fn is_from_browser(request: &Request) -> bool {
    request.request_headers.get("user-agent").is_some_and(|it| it.starts_with("Mozilla/"))
}

/// A proxy, such as that of `--app`, sets `Host` and leaves `Referer`.
fn is_through_another_port(request: &Request) -> bool {
    let referrer = request.request_headers.get("referer").and_then(|it| Url::parse(it).ok());
    let host = request.request_headers.get("host");
    referrer.zip(host).is_some_and(|(url, host)| url[Position::BeforeHost..Position::AfterPort] != **host)
}

fn is_same(call: &ServerCall, request: &Request) -> bool {
    (&call.method, &call.url) == (&request.method, &request.url)
}

/// Newest first.
fn rows(recorded: &Recorded) -> Vec<Value> {
    let (pages, others) = (&recorded.pages.requests, &recorded.others.requests);
    let mut rows: Vec<Value> = pages.iter().map(|page| row(page, Kind::Page)).collect();
    let mut unclaimed: Vec<&Request> = others.iter().collect();
    for page in pages {
        for call in page.calls.iter().filter(|call| call.url.starts_with('/')) {
            // A call to the app itself may have come back in as a request.
            let span = call.began - SLACK_MS..call.began + call.ms.unwrap_or(page.ms) + SLACK_MS;
            let at = unclaimed
                .iter()
                .position(|it| !is_from_browser(it) && is_same(call, it) && span.contains(&it.began));
            let received = at.map(|at| unclaimed.remove(at));
            rows.push(without_nulls(json!({
                "kind": kind_of(&call.method, &call.url), "method": call.method, "url": call.url, "from": "render",
                "request": page.id, "status": call.status, "began": call.began.round(), "ms": call.ms,
                "bytes": received.map(|it| it.bytes), "failure": received.and_then(|it| it.failure.as_ref()),
                "transferred": call.state_key.is_some(),
            })));
        }
    }
    let mut repeated: Vec<&ServerCall> = Vec::new();
    for request in unclaimed {
        let mut row = row(request, kind_of(&request.method, &request.url));
        if let Some((page, call)) = first_made_by(pages.iter(), request)
            && !repeated.iter().any(|it| std::ptr::eq(*it, call))
        {
            repeated.push(call);
            match page.why_not_transferred(call) {
                None if row["kind"] == json!(Kind::Load) && is_through_another_port(request) => {
                    row["note"] = OTHER_PORT.into()
                }
                why => {
                    let why = why.unwrap_or_else(|| http::OTHER_KEY.into());
                    row["fetchedTwice"] = json!({ "request": page.id, "pageUrl": page.url, "why": why });
                }
            }
        }
        rows.push(row);
    }
    let began = |row: &Value| row["began"].as_f64().unwrap_or_default();
    rows.sort_by(|a, b| began(b).total_cmp(&began(a)));
    for row in &mut rows {
        row["startedAt"] = json!(Time((began(row) * 1000.0) as i64));
    }
    rows
}

/// The render of the page that a browser has just loaded, if that had made this request already.
fn first_made_by<'a>(
    pages: impl DoubleEndedIterator<Item = &'a Request>,
    request: &Request,
) -> Option<(&'a Request, &'a ServerCall)> {
    let referrer = Url::parse(request.request_headers.get("referer")?).ok()?;
    let is_the_page = |it: &&Request| {
        is_from_browser(it) && it.url == referrer[Position::BeforePath..] && it.began < request.began
    };
    let page = pages.rev().find(is_the_page)?;
    let call =
        page.calls.iter().find(|call| is_same(call, request) && matches!(call.status, Some(200..300)))?;
    let limit = if call.state_key.is_some() { http::START_MS } else { SLOW_START_MS };
    (request.began - page.began - page.ms < limit).then_some((page, call))
}

fn row(request: &Request, kind: Kind) -> Value {
    let outcome = match request.status {
        _ if request.is_redirect() => "redirect",
        _ if request.response_headers.contains_key("x-analog-errors") => "invalid",
        Some(200..300) => "success",
        _ => "error",
    };
    let is_page = kind == Kind::Page;
    without_nulls(json!({
        "kind": kind, "method": request.method, "url": request.url,
        "from": if is_from_browser(request) { "browser" } else { "other" },
        "request": is_page.then_some(&request.id), "status": request.status, "began": request.began.round(),
        "ms": request.ms, "bytes": request.bytes, "renderMode": is_page.then(|| request.render_mode()),
        "outcome": (kind == Kind::Action).then_some(outcome),
        "failure": request.failure.as_ref().filter(|it| !it.is_empty()),
    }))
}
