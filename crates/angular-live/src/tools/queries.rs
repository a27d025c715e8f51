//! TanStack Query: what is cached, and invalidating or refetching it.

use anyhow::{Result, bail, ensure};
use oriel_tool::{Context, Group, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{of_library, page_tool};
use crate::masking::{mask_value_by_path, masked};
use crate::page::Page;

static TANSTACK: Group = Group {
    applies: |context| {
        let libraries = ["@tanstack/angular-query-experimental", "@tanstack/angular-query", "@ngneat/query"];
        oriel_angular_scan::uses_any(context.root(), &libraries)
    },
    ..Group::named("tanstackQuery")
};

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        page_tool("tanstack_list_queries", "List TanStack queries", Tier::Read, list).listed(),
        page_tool("tanstack_inspect_query", "Inspect a TanStack query", Tier::Read, inspect),
        page_tool("tanstack_run_query", "Invalidate or refetch a query", Tier::Action, run),
    ];
    tools.map(|tool| of_library(&TANSTACK, tool)).into()
}

/// Queries and mutations, masked: filters go by what an answer would show.
async fn rows(context: &Context, page: &Page) -> Result<Vec<Value>> {
    Ok(serde_json::from_value(masked(context, &page.ask("queries", ()).await?))?)
}

fn is_query(row: &Value) -> bool {
    row["id"].as_str().is_some_and(|id| id.starts_with('q'))
}

/// The live page's TanStack queries and mutations: key, status, staleness, error.
#[derive(Deserialize, JsonSchema)]
struct List {
    status: Option<Status>,
    search: Option<String>,
    #[schemars(range(min = 1, max = 300))]
    limit: Option<usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Status {
    Pending,
    Error,
    Success,
    Idle,
    Fetching,
    Paused,
}

async fn list(context: Context, page: Page, List { status, search, limit }: List) -> Result<Value> {
    let (status, search) = (json!(status), search.unwrap_or_default().to_lowercase());
    let mut rows = rows(&context, &page).await?;
    rows.retain(|row| {
        (status.is_null() || row["status"] == status || row["fetchStatus"] == status)
            && row["key"].to_string().to_lowercase().contains(&search)
    });
    let total = rows.len();
    let (mut queries, mut mutations): (Vec<_>, Vec<_>) = rows.into_iter().partition(is_query);
    mutations.reverse();
    for rows in [&mut queries, &mut mutations] {
        rows.truncate(limit.unwrap_or(50));
    }
    Ok(json!({ "total": total, "queries": queries, "mutations": mutations }))
}

/// The rows with that id, or whose keys match as they would in `invalidateQueries`.
fn matching(rows: Vec<Value>, id: Option<&str>, key: &Value) -> Result<Vec<Value>> {
    ensure!(id.is_some() == key.is_null(), "give either `id` or `key`");
    let known: Vec<_> = rows.iter().take(20).map(|row| format!("{} {}", row["id"], row["key"])).collect();
    let is_meant = |row: &Value| id.map_or_else(|| starts_with(&row["key"], key), |id| row["id"] == id);
    let found: Vec<_> = rows.into_iter().filter(is_meant).collect();
    ensure!(!found.is_empty(), "no query matches. The cache has: {}", known.join(", "));
    Ok(found)
}

/// A key may come as JSON text, or as its first word alone.
fn key_of(key: Value) -> Value {
    match &key {
        Value::Null | Value::Array(_) => key,
        _ => key
            .as_str()
            .and_then(|it| serde_json::from_str(it).ok())
            .filter(Value::is_array)
            .unwrap_or(json!([key])),
    }
}

fn starts_with(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Array(whole), Value::Array(part)) => {
            part.len() <= whole.len() && whole.iter().zip(part).all(|(whole, part)| starts_with(whole, part))
        }
        (Value::Object(_), Value::Object(part)) => {
            part.iter().all(|(key, part)| starts_with(&whole[key], part))
        }
        _ => whole == part,
    }
}

/// One TanStack query or mutation of the live page, with its data, variables, staleTime, gcTime and failures.
#[derive(Deserialize, JsonSchema)]
struct Inspect {
    id: Option<String>,
    /// The key or its start, such as ["todos", 1]
    #[serde(default)]
    key: Value,
    /// Into its data
    path: Option<String>,
    #[schemars(range(min = 1, max = 20))]
    depth: Option<u32>,
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<u32>,
}

async fn inspect(
    context: Context,
    page: Page,
    Inspect { id, key, path, depth, limit }: Inspect,
) -> Result<Value> {
    let key = key_of(key);
    let found = matching(rows(&context, &page).await?, id.as_deref(), &key)?;
    let row = match (&*found, found.iter().rfind(|row| row["key"] == key)) {
        (_, Some(row)) | ([row], _) => row,
        _ => bail!(
            "several match; give one's id: {}",
            found.iter().map(|row| json!([row["id"], row["key"]])).collect::<Value>()
        ),
    };
    let question = json!({ "id": row["id"], "path": path, "depth": depth.unwrap_or(4), "limit": limit });
    Ok(mask_value_by_path(&context, page.ask("query", question).await?))
}

/// Invalidates or refetches TanStack queries on the live page's QueryClient, and waits up to 5 s for the fetches.
#[derive(Deserialize, JsonSchema)]
struct Run {
    action: Action,
    id: Option<String>,
    /// The key or its start, such as ["todos"]
    #[serde(default)]
    key: Value,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Action {
    Invalidate,
    Refetch,
}

async fn run(context: Context, page: Page, Run { action, id, key }: Run) -> Result<Value> {
    let queries = rows(&context, &page).await?.into_iter().filter(is_query).collect();
    let ids: Vec<_> =
        matching(queries, id.as_deref(), &key_of(key))?.iter().map(|row| row["id"].clone()).collect();
    let queries = page.ask("runQueries", json!({ "action": action, "ids": ids })).await?;
    let has_fetched = queries.as_array().is_some_and(|all| all.iter().any(|row| row["fetched"] == true));
    ensure!(
        has_fetched || matches!(action, Action::Invalidate),
        "nothing was fetched: the query is disabled or static"
    );
    Ok(json!({ "queries": queries }))
}
