use anyhow::{Result, ensure};
use oriel_store::Pruned;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) fn tool() -> Tool {
    Tool::blocking("delete_session", "Delete a session", Tier::Destructive, &super::GROUP, delete_session)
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
