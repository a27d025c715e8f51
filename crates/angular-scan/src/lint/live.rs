//! The rules whose words and checks are with a live tool. Config and the rule reference need their ids.

use serde_json::{Value, json};

/// The rules of one live tool.
pub struct LiveRules {
    pub tool: &'static str,
    /// The page in `docs/` that describes them.
    pub page: &'static str,
    pub ids: Vec<&'static str>,
}

/// How the crate that has those tools tells this one of their rules.
pub type Listing = fn() -> Vec<LiveRules>;

/// Lets the `lint` section's schema name them.
pub(crate) fn add_switches(listing: Listing, schema: &mut Value) {
    for id in listing().into_iter().flat_map(|rules| rules.ids) {
        schema["properties"]["rules"]["properties"][id] = json!({ "type": "boolean" });
    }
}

pub(crate) fn ids_of(listing: Listing, tool: &str) -> Vec<&'static str> {
    listing().into_iter().filter(|rules| rules.tool == tool).flat_map(|rules| rules.ids).collect()
}
