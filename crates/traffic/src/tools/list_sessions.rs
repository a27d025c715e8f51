use anyhow::Result;
use oriel_store::SessionRow;
use oriel_tool::{Context, Tier, Tool, ToolCall};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

const NAME: &str = "list_sessions";
const DEFAULT_LIMIT: usize = 10;

pub(super) fn tool() -> Tool {
    Tool::blocking(NAME, "List recorded sessions", Tier::Read, &super::GROUP, list_sessions).listed()
}

/// Lists sessions (one client with one server), newest first: counts, command and how each ended. A single
/// match also has its PATH and last stderr.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// As in list_calls; also is:live.
    #[serde(default)]
    filter: String,
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    before: Option<i64>,
}

#[derive(Serialize)]
struct Sessions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    sessions: Vec<SessionRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<ToolCall>,
    #[serde(skip_serializing_if = "Option::is_none")]
    panel: Option<String>,
}

fn list_sessions(context: &Context, arguments: Arguments) -> Result<Sessions> {
    let store = super::store(context)?;
    let limit = arguments.limit.unwrap_or(DEFAULT_LIMIT);
    let mut sessions =
        store.sessions(&super::agent_filter(&arguments.filter)?, arguments.before, limit + 1)?;
    let has_older = sessions.len() > limit;
    sessions.truncate(limit);
    let mut notes = super::list_notes(&store, &arguments.filter, sessions.is_empty())?;
    if sessions.len() > 1 {
        sessions.iter_mut().for_each(shorten);
        notes.push("The filter session:ID adds a session's PATH, variable names and further stderr.".into());
    }
    let next = sessions.last().filter(|_| has_older).and_then(|oldest| {
        let filter = context.masker().mask_str(&arguments.filter);
        context.call_of(NAME, json!({ "filter": filter, "limit": limit, "before": oldest.id }))
    });
    let panel = sessions.first().and_then(|newest| context.panel_link(&format!("session={}", newest.id)));
    Ok(Sessions { notes, sessions, next, panel })
}

fn shorten(session: &mut SessionRow) {
    session.last_stderr = Vec::from_iter(session.telling_stderr().map(String::from));
    session.about.env_names.clear();
    session.about.path = None;
}
