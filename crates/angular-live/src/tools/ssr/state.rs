//! TransferState: what the server put into the page for the app to read.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context as _, Result};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::masking::mask_at;
use crate::page::{PATIENCE, Page};
use crate::tools::{page_tool, without_nulls};

const LARGE_BYTES: u64 = 100_000;
const RENDER_LIMIT: Duration = Duration::from_secs(40);

pub(super) fn tools() -> [Tool; 2] {
    let inspect = async |context: Context, page: Page, arguments: Inspect| {
        answer(&context, page.ask_plainly(PATIENCE, "transferState", Value::Null).await?, &arguments)
    };
    let refetch = async |context: Context, page: Page, _: Refetch| {
        let state = page.ask_plainly(RENDER_LIMIT, "refetchTransferState", Value::Null).await?;
        answer(&context, state, &Inspect::default())
    };
    [
        page_tool("inspect_transfer_state", "Inspect TransferState", Tier::Read, inspect).listed(),
        page_tool("refetch_transfer_state", "Fetch TransferState anew", Tier::Action, refetch)
            .inspector("http"),
    ]
}

/// The TransferState that the server put into the live page: keys by size, or one key's value.
#[derive(Default, Deserialize, JsonSchema)]
struct Inspect {
    key: Option<String>,
    search: Option<String>,
    #[schemars(range(min = 1, max = 500))]
    limit: Option<usize>,
}

/// Has the server render the live page's URL again, with its cookies, and shows that TransferState from now on. The app is not changed.
#[derive(Deserialize, JsonSchema)]
struct Refetch {}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct State {
    request: Option<String>,
    refetched_at: Option<String>,
    is_from_server: bool,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    key: String,
    bytes: u32,
    #[serde(default)]
    value: Value,
}

impl Entry {
    /// Of a cached response: Angular's, or Analog's.
    fn url(&self) -> Option<&str> {
        let of_angular = self.value["u"].as_str().filter(|_| self.value["s"].is_number());
        of_angular.or(self.value["url"].as_str().filter(|_| self.key.starts_with("analog_")))
    }

    fn row(&self) -> Value {
        let kind = match &*self.key {
            _ if self.url().is_some() => "http",
            key if key.starts_with("__ngh") => "hydration",
            key if key.starts_with("__analog_fn_") => "server-function",
            _ => "app",
        };
        without_nulls(json!({ "key": self.key, "kind": kind, "bytes": self.bytes, "url": self.url() }))
    }
}

fn answer(context: &Context, state: Value, Inspect { key, search, limit }: &Inspect) -> Result<Value> {
    let State { request, refetched_at, is_from_server, mut entries } =
        serde_json::from_value(state).context("the page's answer is not usable")?;
    // Masked first, so that a right guess at a secret and a wrong one get the same answer.
    for entry in &mut entries {
        entry.key = context.masker().mask_str(&entry.key).into_owned();
        mask_at(context, &entry.key, &mut entry.value);
    }
    if let Some(key) = key {
        let entry = entries
            .iter()
            .find(|it| it.key == *key)
            .or_else(|| entries.iter().find(|it| it.url() == Some(key)));
        let entry = entry.context("TransferState has no such key; leave out `key` to list them")?;
        let mut row = entry.row();
        row["value"] = entry.value.clone();
        return Ok(row);
    }
    entries.sort_by_key(|it| std::cmp::Reverse(it.bytes));
    let bytes: u64 = entries.iter().map(|it| u64::from(it.bytes)).sum();
    let search = search.as_deref().map(str::to_lowercase);
    let holds = |it: &&Entry| {
        search.iter().all(|text| format!("{} {}", it.key, it.value).to_lowercase().contains(text))
    };
    let found: Vec<_> = entries.iter().filter(holds).collect();
    Ok(without_nulls(json!({
        "request": request, "refetchedAt": refetched_at, "total": found.len(), "bytes": bytes,
        "note": (!is_from_server).then_some("This page was not rendered on a server."),
        "warnings": warnings(&entries, bytes),
        "entries": found.iter().take(limit.unwrap_or(50)).map(|it| it.row()).collect::<Value>(),
    })))
}

fn warnings(entries: &[Entry], bytes: u64) -> Vec<String> {
    let large = (bytes > LARGE_BYTES).then(|| {
        format!("It is {} KB, all of which the browser loads and parses before the app starts.", bytes / 1000)
    });
    // Angular keeps a URL without its `params`, so only an equal body shows that two entries are one call.
    let mut counts: BTreeMap<(&str, String), usize> = BTreeMap::new();
    for entry in entries {
        if let Some(url) = entry.url() {
            *counts
                .entry((url, entry.value.get("b").unwrap_or(&entry.value["body"]).to_string()))
                .or_default() += 1;
        }
    }
    let twice = counts.iter().filter(|(_, count)| **count > 1);
    large
        .into_iter()
        .chain(twice.map(|((url, _), count)| format!("{url} is cached {count} times with the same body.")))
        .collect()
}
