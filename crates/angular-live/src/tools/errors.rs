//! Errors and console output.

use anyhow::{Context as _, Result};
use jiff::{SignedDuration, Timestamp};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::http::place_failures;
use super::page_tool;
use crate::masking::masked;
use crate::page::Page;

const CAUSES: &[(&str, &str)] = &[
    (
        "NG0100",
        "A binding changed after its view was checked, most often through a write in a late lifecycle hook or in a child, or through a getter that gives a new value each time. Set the value earlier, or keep it in a signal.",
    ),
    (
        "NG0103",
        "Change detection did not settle: a template, effect or render hook keeps writing what it reads.",
    ),
    ("NG0200", "Services depend on each other in a circle. Move what they share into a third."),
    (
        "NG0201",
        "No injector on the lookup path provides the token. Add providedIn: 'root' to its @Injectable, or list it in the providers of the component, its route or the app.",
    ),
    (
        "NG0203",
        "inject() ran outside an injection context. Call it in a field initializer or a constructor, and before any await.",
    ),
    ("NG0300", "Two components match one element. Make their selectors differ."),
    (
        "NG0301",
        "A template reference names an exportAs that no directive on the element has. Import that directive.",
    ),
    ("NG0302", "The pipe is not imported where the template uses it."),
    (
        "NG0303",
        "Neither the element nor a directive on it has that property. Import the directive, or correct the name.",
    ),
    ("NG0304", "The element is neither HTML nor an imported component."),
    (
        "NG0500",
        "The server's DOM differs from what the client renders: invalid nesting that the browser repaired, direct DOM changes, or content that differs by platform. The message shows both.",
    ),
    ("NG0501", "Hydration found fewer siblings than the client renders. The message shows both DOMs."),
    ("NG0502", "Hydration did not find a node that the client renders. The message shows where."),
    (
        "NG0503",
        "Projected nodes were made with DOM calls, which hydration cannot follow. Use ngSkipHydration on the host.",
    ),
    (
        "NG0600",
        "A signal was written in a computed or while a template was rendered. Derive the value instead.",
    ),
    ("NG0950", "A required input was read before it was set. Read it in ngOnInit, a computed or an effect."),
    ("NG0951", "A required query has no result yet, or its element is not rendered."),
    ("NG04002", "No route matches the URL."),
];

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        page_tool("list_errors", "List the page's errors", Tier::Read, list).listed(),
        page_tool("explain_error", "Explain an error", Tier::Read, explain).listed(),
        page_tool("list_console", "List console output", Tier::Read, console).listed(),
    ];
    tools.map(|tool| tool.inspector("errors")).into()
}

/// `NG0100` from `ng100` or `100`.
pub(super) fn ng_code(code: Option<&str>) -> Result<Option<String>> {
    let number = |code: &str| code.trim().to_lowercase().trim_start_matches("ng").parse::<u32>();
    code.map(|code| {
        Ok(format!("NG0{}", number(code).ok().context("code is an Angular error code, such as NG0100")?))
    })
    .transpose()
}

/// The live page's errors since boot, grouped, newest first, each with its component and file:line.
#[derive(Deserialize, JsonSchema)]
struct List {
    /// Such as NG0100
    code: Option<String>,
    #[schemars(range(min = 1, max = 100))]
    limit: Option<u32>,
}

async fn list(_: Context, page: Page, List { code, limit }: List) -> Result<Value> {
    let wanted = json!({ "ngCode": ng_code(code.as_deref())?, "limit": limit.unwrap_or(30) });
    let mut answer = page.ask("errors", wanted).await?;
    if let Some(Value::Array(errors)) = answer.get_mut("errors") {
        place_failures(&page, errors).await?;
    }
    Ok(answer)
}

/// One error's stack in source lines, its known cause and its suspects. Default: the newest.
#[derive(Deserialize, JsonSchema)]
struct Explain {
    id: Option<String>,
    code: Option<String>,
}

async fn explain(_: Context, page: Page, Explain { id, code }: Explain) -> Result<Value> {
    let mut error = page.ask("error", json!({ "id": id, "ngCode": ng_code(code.as_deref())? })).await?;
    let message = error["message"].as_str().context("the page's answer is not usable")?.to_owned();
    place_failures(&page, std::slice::from_mut(&mut error)).await?;
    // Before 20, a missing provider has no code.
    let missing = missing_provider(&message);
    let code = error["ngCode"].as_str().or(missing.as_ref().map(|_| "NG0201")).map(str::to_owned);
    if let Some(code) = code {
        if let Some((_, cause)) = CAUSES.iter().find(|(known, _)| *known == code) {
            error["cause"] = (*cause).into();
            error["docs"] = format!("https://angular.dev/errors/{code}").into();
        }
        if code == "NG0100" {
            error["binding"] = changed_binding(&message).unwrap_or_default();
        }
    }
    if let Some((name, path)) = missing {
        let declared =
            page.ask("lookup", json!({ "injector": "Root", "token": name })).await.unwrap_or_default();
        error["missing"] = json!({ "name": name, "at": declared["at"], "providedIn": declared["elsewhere"], "dependencyPath": path });
    }
    Ok(error)
}

pub(super) fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(start)?;
    Some(rest.split_once(end).map_or(rest, |(inside, _)| inside))
}

fn changed_binding(message: &str) -> Option<Value> {
    let before = between(message, "Previous value", "'. Current value")?;
    let (name, previous) = before.split_once(": '")?;
    let current = between(message, "Current value: '", "'. ")?.trim_end_matches("'.");
    Some(json!({ "name": between(name, "for '", "'"), "previous": previous, "current": current }))
}

/// The token, and the chain of tokens that led to it.
fn missing_provider(message: &str) -> Option<(&str, Vec<&str>)> {
    fn plain(name: &str) -> &str {
        name.trim().trim_start_matches("InjectionToken ").trim_start_matches('_')
    }
    let name = between(message, "No provider found for `", "`")
        .or_else(|| between(between(message, "No provider for ", "!")?, "", " found"))?;
    let path = between(message, "Path: ", ". ").or_else(|| between(message, ")[", "]:")).unwrap_or(name);
    let mut path: Vec<&str> = path.trim_end_matches('.').split("->").map(plain).collect();
    path.dedup();
    Some((plain(name), path))
}

/// The live page's console since boot, newest first, with repeats folded.
#[derive(Deserialize, JsonSchema)]
struct Console {
    level: Option<Level>,
    search: Option<String>,
    /// 30s, an ISO time, or epoch ms
    since: Option<Since>,
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Level {
    Debug,
    Log,
    Info,
    Warn,
    Error,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Since {
    EpochMs(i64),
    Text(String),
}

impl Since {
    fn epoch_ms(&self) -> Option<i64> {
        match self {
            Self::EpochMs(ms) => Some(*ms),
            Self::Text(text) => text.parse().ok().or_else(|| {
                let ago = || Timestamp::now().checked_sub(text.parse::<SignedDuration>().ok()?).ok();
                Some(text.parse::<Timestamp>().ok().or_else(ago)?.as_millisecond())
            }),
        }
    }
}

async fn console(
    context: Context,
    page: Page,
    Console { level, search, since, limit }: Console,
) -> Result<Value> {
    let since = since
        .map(|it| it.epoch_ms().context("since is like 30s, 2026-01-31T09:00:00Z or epoch ms"))
        .transpose()?;
    let (level, search) = (json!(level), search.unwrap_or_default().to_lowercase());
    let answer = masked(&context, &page.ask("console", ()).await?);
    let is_wanted = |line: &&Value| {
        (level.is_null() || line["level"] == level)
            && line["time"].as_i64() >= since
            && line["text"].as_str().is_some_and(|text| text.to_lowercase().contains(&search))
    };
    let wanted: Vec<&Value> = answer["messages"].as_array().into_iter().flatten().filter(is_wanted).collect();
    let shown = &wanted[..wanted.len().min(limit.unwrap_or(50))];
    Ok(
        json!({ "total": wanted.len(), "dropped": answer["dropped"].as_u64().unwrap_or(0), "messages": shown }),
    )
}
