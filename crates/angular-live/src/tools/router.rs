//! The router. The page's routes fill the scan's tree, so one matcher and one set of rules serve both.

mod actions;
mod current;
mod diff;
mod explain;
mod follow;
mod history;
mod lint;
mod parameters;
mod preview;
mod routes;
mod tree;

use oriel_tool::{Tier, Tool};
use serde_json::Value;

use super::{GROUP, page_tool, question_tool};
use crate::sources::for_each_with;

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        page_tool("inspect_route", "Inspect the route", Tier::Read, current::inspect).listed(),
        page_tool("explain_navigation", "Explain navigations", Tier::Read, explain::explain).listed(),
        page_tool("diff_navigations", "Compare two navigations", Tier::Read, diff::diff),
        Tool::new("follow_navigations", "Follow navigations", Tier::Read, &GROUP, follow::follow),
        page_tool("list_routes", "List live routes", Tier::Read, routes::list),
        page_tool("preview_navigation", "Preview a navigation", Tier::Read, preview::preview),
        page_tool("lint_routes", "Lint live routes", Tier::Read, lint::lint),
        page_tool("router_config", "Show the router's setup", Tier::Read, current::setup),
        page_tool("navigate", "Navigate", Tier::Action, actions::navigate).listed(),
        page_tool("probe_route", "Run the router's matcher", Tier::Action, actions::probe),
        question_tool::<actions::Record>("record_guards", "Record guards", Tier::Action, "recordGuards"),
    ];
    tools.map(|tool| tool.inspector("router")).into()
}

/// For `snapshot`, which has no time to read the source.
pub(super) fn finish_section(section: &mut Value) {
    for_each_with(&[tree::MARK], section, &mut |holder| drop(holder.shift_remove(tree::MARK)));
}

/// Without the members that are null or an empty list.
fn compact(mut row: Value) -> Value {
    if let Value::Object(members) = &mut row {
        members.retain(|_, it| !it.is_null() && it.as_array().is_none_or(|list| !list.is_empty()));
    }
    row
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
