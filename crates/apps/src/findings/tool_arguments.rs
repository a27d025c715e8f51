//! The panel called a tool with arguments that fail its schema. A mock answers those, and a server does not.

use oriel_tool::{Problem, Schema};
use serde_json::Value;

use super::{Facts, Finding};
use crate::host::List;

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let calls = facts.host.activity.get(List::ToolCalls);
    let first_misfit = |tool: &Value| {
        let mut calls = calls.iter().filter(|call| call["name"] == tool["name"]).peekable();
        calls.peek()?;
        let schema = Schema::foreign(tool.get("inputSchema")?.clone()).ok()?;
        let problems = calls.map(|it| schema.problems(&it["arguments"], false)).find(|it| !it.is_empty())?;
        let problems: Vec<_> = problems.iter().take(3).map(Problem::to_string).collect();
        let message = format!(
            "The panel called {} with arguments that fail its inputSchema: {}.",
            tool["name"].as_str()?,
            problems.join("; ")
        );
        Some(Finding::error("tool-arguments", message))
    };
    facts.scene.setup.tools.iter().filter_map(first_misfit).collect()
}
