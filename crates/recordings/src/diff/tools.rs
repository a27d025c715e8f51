//! Tools that were added, removed or changed.

use indexmap::IndexMap;
use oriel_tool::json::{Exact, Step};
use serde::Serialize;

use super::schema::{self, Detail, Use};
use crate::compare::Difference;
use crate::json::where_they_part;

/// How one tool's definition differs, and whether that could break a caller.
#[derive(Debug, Serialize)]
pub struct ToolChange {
    pub name: String,
    pub status: ToolStatus,
    pub breaking: bool,
    pub details: Vec<Detail>,
}

/// What became of a tool between the left session and the right.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ToolStatus {
    Added,
    Removed,
    Changed,
}

pub(super) fn changes(left: &IndexMap<String, Exact>, right: &IndexMap<String, Exact>) -> Vec<ToolChange> {
    let whole = |name: &String, status| ToolChange {
        name: name.clone(),
        status,
        breaking: status == ToolStatus::Removed,
        details: Vec::new(),
    };
    let kept = left.iter().filter_map(|(name, old)| {
        let Some(new) = right.get(name) else { return Some(whole(name, ToolStatus::Removed)) };
        let details = details(old, new);
        let breaking = details.iter().any(|it| it.breaking);
        (!details.is_empty()).then(|| ToolChange { breaking, details, ..whole(name, ToolStatus::Changed) })
    });
    let added =
        right.keys().filter(|name| !left.contains_key(*name)).map(|name| whole(name, ToolStatus::Added));
    let mut changes: Vec<ToolChange> = kept.chain(added).collect();
    changes.sort_by_key(|it| !it.breaking);
    changes
}

fn details(old: &Exact, new: &Exact) -> Vec<Detail> {
    let schemas = [("inputSchema", Use::Input), ("outputSchema", Use::Output)];
    let mut details = Vec::new();
    for (key, usage) in schemas {
        match (old.get(key), new.get(key)) {
            (Some(old), Some(new)) => details.extend(schema::changes(key, usage, old, new)),
            (Some(_), None) => details.push(Detail {
                path: key.into(),
                what: "was removed".into(),
                breaking: usage == Use::Output,
            }),
            (None, Some(_)) => {
                details.push(Detail { path: key.into(), what: "was added".into(), breaking: false })
            }
            (None, None) => {}
        }
    }
    let is_schema = |path: &[Step]| matches!(path, [Step::Key(key)] if schemas.iter().any(|it| it.0 == key));
    for change in Difference::of(&old.to_string(), &new.to_string(), &is_schema).changes {
        let [left, right] =
            where_they_part([&change.left, &change.right].map(|it| it.as_deref().unwrap_or("nothing")), 200);
        // A client that calls it plainly is refused.
        let breaking = change.path.starts_with("execution")
            && new["execution"]["taskSupport"].as_str() == Some("required");
        details.push(Detail { path: change.path, what: format!("changed from {left} to {right}"), breaking });
    }
    details.sort_by_key(|it| !it.breaking);
    details
}
