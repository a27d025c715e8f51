//! `GET /api/sessions`: sessions with their calls, streamed in flat memory.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use axum::body::Body;
use axum::extract::Query;
use axum::extract::rejection::QueryRejection;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use oriel_store::{CallRow, Filter, Store};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::State;
use super::error::{ApiError, blocking};

const CHUNK_BYTES: usize = 256 << 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Parameters {
    #[serde(default)]
    filter: String,
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Call<'a> {
    #[serde(flatten)]
    row: &'a CallRow,
    request: Option<Box<RawValue>>,
    response: Option<Box<RawValue>>,
}

pub(super) async fn export(
    shared: State,
    parameters: Result<Query<Parameters>, QueryRejection>,
) -> Result<impl IntoResponse, ApiError> {
    shared.toolbox.tool("list_sessions").and(shared.toolbox.tool("inspect_call"))?;
    let Query(Parameters { filter, limit }) = parameters?;
    let (store, filter, ids) = blocking(move || {
        let (store, filter) = (oriel_traffic::tools::store(&shared.toolbox.context())?, filter.parse()?);
        let ids = store.session_ids(&filter, None, limit.unwrap_or(usize::MAX))?;
        Ok((store, filter, ids))
    })
    .await?;
    Ok((
        [(CONTENT_TYPE, "application/json")],
        streamed(move |out| write_sessions(out, &store, &filter, &ids)),
    ))
}

fn write_sessions(mut out: &mut dyn Write, store: &Store, filter: &Filter, ids: &[i64]) -> Result<()> {
    out.write_all(br#"{"sessions":["#)?;
    for (index, &id) in ids.iter().rev().enumerate() {
        write!(out, r#"{}{{"session":"#, if index == 0 { "" } else { "," })?;
        serde_json::to_writer(&mut out, &store.session(Some(id))?)?;
        out.write_all(br#","calls":["#)?;
        let mut separator = "";
        store.each_call_with_messages(&filter.clone().and(Filter::session(id)), |row, messages| {
            out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
            let (request, response) = messages.into_json();
            anyhow::Ok(serde_json::to_writer(&mut out, &Call { row, request, response })?)
        })?;
        out.write_all(b"]}")?;
    }
    Ok(out.write_all(b"]}")?)
}

/// A body that blocking code writes as fast as the client reads. An error breaks the response off.
pub(crate) fn streamed(write: impl FnOnce(&mut dyn Write) -> Result<()> + Send + 'static) -> Body {
    let (sender, chunks) = mpsc::channel(2);
    tokio::task::spawn_blocking(move || {
        let mut out = BufWriter::with_capacity(CHUNK_BYTES, Chunks(sender.clone()));
        if let Err(error) = write(&mut out).and_then(|()| Ok(out.flush()?)) {
            let _ = sender.blocking_send(Err(io::Error::other(error)));
        }
    });
    Body::from_stream(ReceiverStream::new(chunks))
}

struct Chunks(mpsc::Sender<io::Result<Vec<u8>>>);

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(Ok(bytes.to_vec())).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
