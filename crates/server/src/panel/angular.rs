//! The Angular pane: the agents' tools with a person's rights, and the view that an agent has pointed at.

use anyhow::{Result, bail};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use oriel_store::units;
use oriel_tool::{Caller, Context, Tier, Tool, Toolbox};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::IsSignedIn;
use crate::http::State;
use crate::http::error::{ApiError, blocking};

const GROUPS: [&str; 7] = ["source", "live", "ssr", "analog", "ngrx", "redux", "tanstackQuery"];

/// A service: where `oriel serve --app` shows the app.
pub struct AppUrl(pub String);

/// The hash that panels were last sent to, and when.
#[derive(Default)]
struct Pointer(Mutex<(u64, String)>);

/// Has this process's open panels go to `hash`.
pub fn point_panels_at(context: &Context, hash: &str) -> Result<()> {
    let pointer = context.service(|| Ok(Pointer::default()))?;
    *pointer.0.lock() = (units::now() as u64, hash.into());
    Ok(())
}

pub(super) fn last_pointed(context: &Context) -> Result<(u64, String)> {
    let pointer = context.service(|| Ok(Pointer::default()))?;
    Ok(pointer.0.lock().clone())
}

pub(super) async fn pointed(shared: State) -> Result<Json<String>, ApiError> {
    Ok(Json(last_pointed(&shared.toolbox.context())?.1))
}

fn is_of_pane(tool: &Tool, toolbox: &Toolbox) -> bool {
    GROUPS.contains(&tool.group.name) && toolbox.tier_of(tool) != Tier::Destructive
}

/// The tools that are on for the caller, and the groups that apply to the project.
pub(super) async fn offer(
    shared: State,
    Extension(who): Extension<IsSignedIn>,
) -> Result<Json<Value>, ApiError> {
    blocking(move || {
        let toolbox = who.toolbox(&shared);
        let tools: Vec<&Tool> = toolbox.tools().filter(|tool| is_of_pane(tool, &toolbox)).collect();
        let applies = |name: &&str| {
            let tool = tools.iter().find(|tool| tool.group.name == *name);
            tool.is_some_and(|tool| (tool.group.applies)(&toolbox.context()))
        };
        let takes_page = |tool: &Tool| tool.input_schema()["properties"].get("page").is_some();
        let app = toolbox.context().service::<AppUrl>(|| bail!("no app is fronted"));
        Ok(Json(json!({
            "takesPage": tools.iter().map(|tool| (tool.name, takes_page(tool))).collect::<Value>(),
            "app": app.ok().map(|it| it.0.clone()),
            "groups": GROUPS.into_iter().filter(applies).collect::<Value>(),
        })))
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct Call {
    tool: String,
    #[serde(default)]
    arguments: Value,
}

pub(super) async fn call(
    shared: State,
    Extension(who): Extension<IsSignedIn>,
    Json(Call { tool, arguments }): Json<Call>,
) -> Result<impl IntoResponse, ApiError> {
    let toolbox = who.toolbox(&shared);
    if !is_of_pane(toolbox.tool(&tool)?, &toolbox) {
        return Err(ApiError::forbidden(format!("{tool} is not a tool of the Angular pane")));
    }
    let answer = toolbox.call(&tool, arguments, Caller::default()).await?;
    Ok(([(CONTENT_TYPE, "application/json")], answer.into_json()))
}
