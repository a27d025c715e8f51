use anyhow::{Result, ensure};
use oriel_store::{Pruned, SessionRow};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) fn pin_tool() -> Tool {
    Tool::blocking("pin_session", "Pin a session", Tier::Action, &super::GROUP, pin_session)
}

pub(super) fn delete_tool() -> Tool {
    Tool::blocking("delete_session", "Delete a session", Tier::Destructive, &super::GROUP, delete_session)
}

/// Keeps a recorded session when the store drops old ones to make room.
#[derive(Deserialize, JsonSchema)]
struct Pin {
    id: i64,
    /// False unpins it.
    pinned: Option<bool>,
}

fn pin_session(context: &Context, Pin { id, pinned }: Pin) -> Result<SessionRow> {
    super::writer(context)?.set_pinned(id, pinned.unwrap_or(true))?;
    Ok(super::store(context)?.session(Some(id))?)
}

/// Removes a recorded session for good, unless it is pinned. Of a live one, it clears what is recorded so far.
#[derive(Deserialize, JsonSchema)]
struct Delete {
    id: i64,
}

fn delete_session(context: &Context, Delete { id }: Delete) -> Result<Pruned> {
    ensure!(
        !super::store(context)?.session(Some(id))?.pinned,
        "session {id} is pinned, so it was not deleted"
    );
    Ok(super::writer(context)?.delete(&[id])?)
}
