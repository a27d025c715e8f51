use anyhow::Result;
use oriel_store::Stats;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) fn tool() -> Tool {
    Tool::blocking("traffic_stats", "Sum up recorded calls", Tier::Read, &super::GROUP, traffic_stats)
        .listed()
}

/// Gives each tool's calls, failures, p50/p95 latency, largest results and definition cost in tokens.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// As in list_calls.
    #[serde(default)]
    filter: String,
}

#[derive(Serialize)]
struct Summary {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(flatten)]
    stats: Stats,
    #[serde(skip_serializing_if = "Option::is_none")]
    panel: Option<String>,
}

fn traffic_stats(context: &Context, arguments: Arguments) -> Result<Summary> {
    let (store, filter) = (super::store(context)?, super::agent_filter(&arguments.filter)?);
    let stats = store.stats(&filter)?;
    let mut notes = super::list_notes(&store, &arguments.filter, stats.rows.is_empty())?;
    notes.extend(store.caveats(&filter, &[])?);
    Ok(Summary { notes, stats, panel: super::filter_link(context, &arguments.filter) })
}
