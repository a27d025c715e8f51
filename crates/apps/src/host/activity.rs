//! What a view did, as lists in the answer.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

/// A panel in a loop must not fill the memory.
const MAX_ENTRIES: usize = 1000;

/// A kind of thing that a view does. In camel case, it is a key of the answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum List {
    Errors,
    ConsoleMessages,
    ToolCalls,
    UnmappedToolCalls,
    OpenLinkAttempts,
    Downloads,
    Messages,
    ModelContextUpdates,
    SamplingRequests,
    DisplayModeRequests,
    SizeReports,
    CspViolations,
    ResourceReads,
    UnmappedRequests,
    ViewStates,
    Logs,
    Notifications,
    AppToolCalls,
}

/// The other lists appear with their first entry.
const ALWAYS_SHOWN: [List; 12] = [
    List::Errors,
    List::ConsoleMessages,
    List::ToolCalls,
    List::UnmappedToolCalls,
    List::OpenLinkAttempts,
    List::Downloads,
    List::Messages,
    List::ModelContextUpdates,
    List::SamplingRequests,
    List::DisplayModeRequests,
    List::SizeReports,
    List::CspViolations,
];

/// What a view did, by kind, oldest first.
#[derive(Debug, Clone, Serialize)]
pub struct Activity {
    #[serde(flatten)]
    lists: BTreeMap<List, Vec<Value>>,
    /// How many later entries each list leaves out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    omitted: BTreeMap<List, u64>,
}

impl Default for Activity {
    fn default() -> Self {
        Self { lists: ALWAYS_SHOWN.map(|list| (list, Vec::new())).into(), omitted: BTreeMap::new() }
    }
}

impl Activity {
    /// Once a list is full, further entries are only counted.
    pub fn add(&mut self, list: List, entry: Value) {
        let entries = self.lists.entry(list).or_default();
        if entries.len() < MAX_ENTRIES {
            entries.push(entry);
        } else {
            *self.omitted.entry(list).or_default() += 1;
        }
    }

    /// `None` for one that was only counted.
    pub(super) fn entry(&mut self, (list, index): (List, usize)) -> Option<&mut Value> {
        self.lists.get_mut(&list)?.get_mut(index)
    }

    /// The entries that were kept, oldest first.
    pub fn get(&self, list: List) -> &[Value] {
        self.lists.get(&list).map_or(&[], Vec::as_slice)
    }
}
