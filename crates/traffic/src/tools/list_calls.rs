use std::time::Duration;

use anyhow::Result;
use oriel_store::{CallQuery, CallRow, Cursor};
use oriel_tool::{Context, Tier, Tool, ToolCall};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

const NAME: &str = "list_calls";
const DEFAULT_LIMIT: usize = 20;
/// Between these, a long search reports progress and can be cancelled.
const SEARCH_STEP: Duration = Duration::from_millis(100);

pub(super) fn tool() -> Tool {
    Tool::blocking(NAME, "List recorded calls", Tier::Read, &super::GROUP, list_calls).listed()
}

/// Lists recorded MCP calls, newest first, with status, duration, arguments and error.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// Terms that all match: status:failed (or ok, error, timeout, pending) tool:NAME method:NAME server:NAME
    /// session:ID run:last slower:500ms larger:10kB since:10m kind:stderr "text in a payload". - negates, * globs.
    #[serde(default)]
    filter: String,
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    /// Only ids below this.
    before: Option<i64>,
}

#[derive(Serialize)]
struct Calls {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    calls: Vec<CallRow>,
    /// Gives the calls before these.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<ToolCall>,
    #[serde(skip_serializing_if = "Option::is_none")]
    panel: Option<String>,
}

fn list_calls(context: &Context, arguments: Arguments) -> Result<Calls> {
    let (store, filter) = (super::store(context)?, super::agent_filter(&arguments.filter)?);
    let limit = arguments.limit.unwrap_or(DEFAULT_LIMIT);
    let mut calls = Vec::new();
    let mut next = Some(arguments.before.map_or(Cursor::NEWEST, Cursor::Before));
    let mut total = None;
    while let Some(from) = next.filter(|_| calls.len() < limit && !context.is_cancelled()) {
        let page = store.calls(CallQuery {
            filter: &filter,
            from,
            limit: limit - calls.len(),
            time_limit: Some(SEARCH_STEP),
        })?;
        calls.extend(page.calls);
        next = page.next;
        if next.is_some() && calls.len() < limit {
            let total = *total.get_or_insert(page.unsearched);
            context.report_progress(
                total.saturating_sub(page.unsearched) as f64,
                Some(total as f64),
                "Searching",
            );
        }
    }

    let mut notes = super::list_notes(&store, &arguments.filter, calls.is_empty())?;
    notes.extend(store.caveats(&filter, &calls)?);
    let older = |(Cursor::Before(id) | Cursor::After(id))| {
        context.call_of(
            NAME,
            json!({ "filter": context.masker().mask_str(&arguments.filter), "limit": limit, "before": id }),
        )
    };
    Ok(Calls {
        notes,
        calls,
        next: next.and_then(older),
        panel: super::filter_link(context, &arguments.filter),
    })
}
