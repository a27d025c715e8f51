use anyhow::Result;
use oriel_store::{CallQuery, CallRow, Cursor, Error, Filter, SessionRow};
use oriel_tool::{Context, Resource, ResourceTemplate};
use serde::Serialize;

const LISTED_SESSIONS: usize = 20;
const NEWEST_CALLS: usize = 20;

pub(super) const TEMPLATE: ResourceTemplate = ResourceTemplate {
    uri_template: "oriel://sessions/{id}",
    name: "session",
    title: "A recorded session",
    description: "One session's facts, newest calls and newest failures. The id may be `last`.",
    needs_tools: &["list_sessions", "list_calls"],
    list,
    read,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    session: SessionRow,
    newest_failures: Vec<CallRow>,
    newest_calls: Vec<CallRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    panel: Option<String>,
}

fn list(context: &Context) -> Result<Vec<Resource>> {
    let sessions = super::store(context)?.sessions(&super::agent_filter("")?, None, LISTED_SESSIONS)?;
    let resource = |session: SessionRow| Resource {
        variable: session.id.to_string(),
        title: format!("Session {} with {}", session.id, session.server),
    };
    Ok(sessions.into_iter().map(resource).collect())
}

fn read(context: &Context, id: &str) -> Result<Option<String>> {
    if id != "last" && id.parse::<u32>().is_err() {
        return Ok(None);
    }
    let store = super::store(context)?;
    let session = match store.sessions(&super::agent_filter(&format!("session:{id}"))?, None, 1) {
        Err(Error::NotFound(_)) => None,
        found => found?.pop(),
    };
    let Some(session) = session else { return Ok(None) };
    let newest = |more: &str| {
        let filter = Filter::session(session.id).and(more.parse()?);
        store.calls(CallQuery {
            filter: &filter,
            from: Cursor::NEWEST,
            limit: NEWEST_CALLS,
            time_limit: None,
        })
    };
    let (newest_failures, newest_calls) = (newest("status:failed")?.calls, newest("")?.calls);
    let panel = context.panel_link(&format!("session={}", session.id));
    Ok(Some(serde_json::to_string(&Session { session, newest_failures, newest_calls, panel })?))
}
