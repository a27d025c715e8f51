//! `GET /api/tools` and `POST /api/tools/NAME`. Answers are whole: only MCP caps them.

use axum::Json;
use axum::extract::Path;
use axum::extract::rejection::StringRejection;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use oriel_tool::Caller;
use serde_json::{Value, json};

use super::State;
use super::error::ApiError;

pub(super) async fn list(shared: State) -> Json<Value> {
    Json(
        json!({ "tools": shared.toolbox.feature_tools().map(|tool| shared.toolbox.describe(tool)).collect::<Value>() }),
    )
}

pub(super) async fn call(
    shared: State,
    Path(name): Path<String>,
    body: Result<String, StringRejection>,
) -> Result<impl IntoResponse, ApiError> {
    let body = body?;
    let arguments = match body.trim_start_matches('\u{feff}').trim() {
        "" => Value::Null,
        json => oriel_wire::raw::parse(json)
            .map_err(|error| ApiError::bad_request(format!("the body is not usable JSON: {error}")))?,
    };
    let answer = shared.toolbox.call(&name, arguments, Caller::default()).await?;
    Ok(([(CONTENT_TYPE, "application/json")], answer.into_json()))
}
