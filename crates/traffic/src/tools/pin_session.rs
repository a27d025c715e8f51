use anyhow::Result;
use oriel_store::SessionRow;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) fn tool() -> Tool {
    Tool::blocking("pin_session", "Pin a session", Tier::Action, &super::GROUP, pin_session)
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
