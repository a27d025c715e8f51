//! Pinning, deleting, and moving recordings in and out.

use std::io;

use anyhow::Result;
use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::Response;
use oriel_store::{Error, Store, Writer};
use oriel_tool::Toolbox;
use oriel_traffic::otlp::Sent;
use oriel_traffic::tools::send_spans;
use oriel_traffic::transfer::{self, TransferError};
use serde::{Deserialize, Serialize};
use tokio_stream::StreamExt;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{Caller, Filters, answer, store};
use crate::http::State;
use crate::http::error::{ApiError, blocking};
use crate::http::sessions::streamed;

#[derive(Deserialize)]
pub(super) struct Chosen {
    sessions: Vec<i64>,
    #[serde(default)]
    pinned: bool,
}

#[derive(Deserialize)]
pub(super) struct OneSession {
    session: i64,
}

#[derive(Deserialize)]
pub(super) struct Export {
    filters: Filters,
    format: Format,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Format {
    Jsonl,
    Har,
}

pub(super) async fn pin(
    shared: State,
    caller: Caller,
    Json(chosen): Json<Chosen>,
) -> Result<Response, ApiError> {
    writing(shared, caller, "pin_session", move |_, writer| {
        Ok(chosen.sessions.iter().try_for_each(|&session| writer.set_pinned(session, chosen.pinned))?)
    })
    .await
}

pub(super) async fn delete(
    shared: State,
    caller: Caller,
    Json(chosen): Json<Chosen>,
) -> Result<Response, ApiError> {
    writing(shared, caller, "delete_session", move |_, writer| Ok(writer.delete(&chosen.sessions)?)).await
}

/// The file is read as it arrives, so its size costs no memory.
pub(super) async fn import(shared: State, caller: Caller, file: Body) -> Result<Response, ApiError> {
    let chunks = file.into_data_stream().map(|chunk| chunk.map_err(io::Error::other));
    let mut file = SyncIoBridge::new(StreamReader::new(chunks));
    // An import keeps a session for good, as a pin does.
    writing(shared, caller, "pin_session", move |store, writer| {
        let imported = transfer::import(&mut file, writer);
        // A browser shows no answer to an upload that was not read to its end.
        io::copy(&mut file, &mut io::sink())?;
        let ids = imported.map_err(|error| match error {
            TransferError::Store(error) => error,
            bad_file => Error::Invalid(bad_file.to_string()),
        })?;
        Ok(ids.into_iter().map(|id| store.session(Some(id))).collect::<Result<Vec<_>, _>>()?)
    })
    .await
}

pub(super) async fn export(shared: State, Json(export): Json<Export>) -> Result<Body, ApiError> {
    let (store, filter) = blocking(move || {
        let (store, filter) = (store(&shared)?, export.filters.parse()?);
        let is_empty = store.session_ids(&filter, None, 1)?.is_empty();
        anyhow::ensure!(!is_empty, Error::NotFound("nothing matches".into()));
        if matches!(export.format, Format::Har) {
            transfer::har_entries(&store, &filter)?;
        }
        Ok((store, filter))
    })
    .await?;
    Ok(streamed(move |mut out| {
        match export.format {
            Format::Jsonl => transfer::export_jsonl(&store, &filter, &mut out),
            Format::Har => transfer::export_har(&store, &filter, &mut out),
        }?;
        Ok(())
    }))
}

async fn writing<T: Serialize>(
    shared: State,
    caller: Caller,
    tool: &str,
    write: impl FnOnce(&Store, &mut Writer) -> Result<T> + Send + 'static,
) -> Result<Response, ApiError> {
    permit(&caller.toolbox(&shared), tool)?;
    let context = shared.toolbox.context();
    answer(shared, move |store| write(store, &mut oriel_traffic::tools::writer(&context)?)).await
}

pub(super) async fn spans(
    shared: State,
    caller: Caller,
    Json(it): Json<OneSession>,
) -> Result<Json<Sent>, ApiError> {
    permit(&caller.toolbox(&shared), send_spans::NAME)?;
    let context = shared.toolbox.context();
    let send = move || send_spans::send(&context, it.session, send_spans::collector(&context)?);
    blocking(move || Ok(send())).await?.map(Json).map_err(|error| {
        let why = shared.toolbox.context().masker().mask_str(&format!("{error:#}")).into_owned();
        ApiError(StatusCode::UNPROCESSABLE_ENTITY, why)
    })
}

/// Where spans would go, if a collector is named and sending is allowed.
pub(super) fn collector(toolbox: &Toolbox) -> Option<serde_json::Value> {
    permit(toolbox, send_spans::NAME).ok()?;
    let settings = send_spans::collector(&toolbox.context()).ok()?;
    let collector = serde_json::json!({ "endpoint": settings.endpoint, "payloads": settings.payloads });
    settings.switched_off_by.is_none().then_some(collector)
}

/// Config that switches the tool's actions off binds people too.
pub(super) fn permit(toolbox: &Toolbox, tool: &str) -> Result<(), ApiError> {
    if !toolbox.context().may_act() {
        return Err(ApiError::forbidden("this server is read-only"));
    }
    if !toolbox.lets_people(tool) {
        return Err(ApiError::forbidden("the config switches this action off"));
    }
    Ok(())
}
