//! One call, whole, and how two differ.

use anyhow::Result;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use oriel_mask::Masker;
use oriel_store::{CallDetail, Error, Store};
use oriel_tool::json::{Path, compare};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::lists::{WithTokens, tokens_of};
use super::{IsSignedIn, answer, signed_out, store};
use crate::http::State;
use crate::http::error::{ApiError, blocking};

/// Where a call's input and its output are, best first.
const INPUTS: &[&str] = &["params.arguments", "params"];
const OUTPUTS: &[&str] = &["result.structuredContent", "result.content[0].text", "result", "error"];

#[derive(Deserialize)]
pub(super) struct OneCall {
    id: i64,
    #[serde(default)]
    reveal: bool,
}

#[derive(Deserialize)]
pub(super) struct OneFrame {
    session: i64,
    frame: u64,
    #[serde(default)]
    reveal: bool,
}

#[derive(Deserialize)]
pub(super) struct TwoCalls {
    left: i64,
    right: i64,
}

/// Four lines of JSON: the facts, the tool's definition, the request and the response. A missing one is empty.
pub(super) async fn call(
    shared: State,
    Extension(signed_in): Extension<IsSignedIn>,
    Json(OneCall { id, reveal }): Json<OneCall>,
) -> Result<Response, ApiError> {
    revealing(shared, signed_in, reveal, move |store| {
        let mut detail = store.call(id)?;
        let payloads = [store.tool_definition(id)?, detail.request.take(), detail.response.take()];
        let mut lines =
            serde_json::to_string(&WithTokens { tokens: tokens_of(&detail.call), fields: detail })?;
        for payload in &payloads {
            lines.extend(["\n", text(payload).unwrap_or_default()]);
        }
        Ok(lines.into_response())
    })
    .await
}

/// A frame's bytes. A header says how they differ from what crossed the wire.
pub(super) async fn frame(
    shared: State,
    Extension(signed_in): Extension<IsSignedIn>,
    Json(OneFrame { session, frame, reveal }): Json<OneFrame>,
) -> Result<Response, ApiError> {
    revealing(shared, signed_in, reveal, move |store| {
        let mut found = None;
        store.each_frame(session, frame..=frame, |stored| {
            let cut = stored.frame.cut_from.map(|size| format!("cut from {size}"));
            let masked = (!stored.masks.is_empty()).then(|| format!("{} masked", stored.masks.len()));
            let changes = cut.into_iter().chain(masked).collect::<Vec<_>>().join(", ");
            found = Some(([("oriel-changes", changes)], stored.frame.bytes.to_vec()).into_response());
            anyhow::Ok(())
        })?;
        Ok(found.ok_or_else(|| Error::NotFound(format!("frame {frame} is not in the store")))?)
    })
    .await
}

async fn revealing(
    shared: State,
    IsSignedIn(is_signed_in): IsSignedIn,
    reveal: bool,
    read: impl FnOnce(&Store) -> Result<Response> + Send + 'static,
) -> Result<Response, ApiError> {
    if reveal && !is_signed_in {
        return Err(ApiError::forbidden(signed_out("only a signed-in browser may unmask").1));
    }
    blocking(move || {
        let store = store(&shared)?;
        read(&if reveal { store.with_masker(Masker::off()) } else { store })
    })
    .await
}

pub(super) async fn diff(shared: State, Json(calls): Json<TwoCalls>) -> Result<Response, ApiError> {
    answer(shared, move |store| {
        let (left, right) = (store.call(calls.left)?, store.call(calls.right)?);
        let of = |message: fn(&CallDetail) -> &Option<Box<RawValue>>| {
            let mut comparison = compare(text(message(&left)), text(message(&right)));
            // No two calls share these, so they would only be noise.
            comparison.changes.retain(|change| {
                let path = Path::from_iter(change.path.iter().cloned()).to_string();
                !matches!(&*path, "id" | "params._meta.progressToken")
            });
            comparison
        };
        let (request, response) = (of(|call| &call.request), of(|call| &call.response));
        Ok(json!({ "left": left.call, "right": right.call, "request": request, "response": response }))
    })
    .await
}

/// Compares what went into a call with what came out of it.
pub(super) async fn turnaround(shared: State, Json(call): Json<OneCall>) -> Result<Response, ApiError> {
    answer(shared, move |store| {
        let call = store.call(call.id)?;
        let (left_root, left) = first_object(text(&call.request), INPUTS).unzip();
        let (right_root, right) = first_object(text(&call.response), OUTPUTS).unzip();
        let comparison = compare(left.as_deref().or(Some("{}")), right.as_deref().or(Some("{}")));
        Ok(json!({
            "leftRoot": left_root.unwrap_or_default().steps(),
            "rightRoot": right_root.unwrap_or_default().steps(),
            "changes": comparison.changes,
            "omitted": comparison.omitted,
        }))
    })
    .await
}

/// The first of these paths that leads to an object, or to a string that holds one.
fn first_object(message: Option<&str>, paths: &[&str]) -> Option<(Path, String)> {
    paths.iter().find_map(|path| {
        let path: Path = path.parse().ok()?;
        let found = path.select(message?).ok()?;
        let json = oriel_wire::raw::parse::<String>(&found).unwrap_or(found);
        let is_object = serde_json::from_str::<&RawValue>(&json).is_ok_and(|it| it.get().starts_with('{'));
        is_object.then_some((path, json))
    })
}

fn text(json: &Option<Box<RawValue>>) -> Option<&str> {
    json.as_deref().map(RawValue::get)
}
