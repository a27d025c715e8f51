use anyhow::Result;
use oriel_tool::{Context, Tier, Tool};
use oriel_traffic::tools::GROUP;
use schemars::JsonSchema;
use serde::Deserialize;

use super::SessionName;
use crate::Source;
use crate::check::{Report, check};

pub(super) fn tool() -> Tool {
    Tool::blocking("check", "Check a recording", Tier::Read, &GROUP, run).listed()
}

/// Says what is wrong in recorded MCP traffic, worst first: protocol faults, crashes, failed and slow calls, with fixes.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// Id, filter or export file. Default: the latest run
    session: Option<SessionName>,
}

fn run(context: &Context, Arguments { session }: Arguments) -> Result<Report> {
    let source = session.map_or_else(|| Source::in_project(context, None), |it| it.source(context))?;
    check(&source, &context.config().section(), &super::watch(context))
}
