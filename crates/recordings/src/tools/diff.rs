use anyhow::Result;
use oriel_tool::{Context, Tier, Tool};
use oriel_traffic::tools::GROUP;
use schemars::JsonSchema;
use serde::Deserialize;

use super::SessionName;
use crate::Ignore;
use crate::diff::{Report, diff};

pub(super) fn tool() -> Tool {
    Tool::blocking("diff", "Compare two recorded sessions", Tier::Read, &GROUP, run)
}

/// Compares two recorded sessions: tools added, removed or changed (breaking changes marked), results, error rates and latency.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// The earlier session: an id, a filter or an export file.
    left: SessionName,
    right: SessionName,
    /// Paths in results whose values may differ, such as structuredContent.items[*].id or **.time
    #[serde(default)]
    ignore: Vec<String>,
}

fn run(context: &Context, Arguments { left, right, ignore }: Arguments) -> Result<Report> {
    diff(left.source(context)?, right.source(context)?, &Ignore::parse(&ignore)?, &super::watch(context))
}
