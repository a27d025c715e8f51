//! A mock over Streamable HTTP, in either era. Each legacy session starts at the recording's beginning.

use std::convert::Infallible;
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use indexmap::IndexMap;
use oriel_net::Guard;
use oriel_wire::message::{self, Message, Role};
use oriel_wire::{MAX_FRAME_BYTES, SESSION_HEADER};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::Mock;
use super::client::Client;
use super::sink::Sink;
use crate::json::raw_at;

/// Clients seldom say that they have left, so the oldest is forgotten.
const MAX_SESSIONS: usize = 1024;

struct Shared {
    mock: Arc<Mock>,
    /// All who have no session.
    stateless: Arc<Client>,
    sessions: Mutex<IndexMap<String, Arc<Client>>>,
}

/// Answers on every path.
pub async fn serve_http(mock: Mock, listener: TcpListener) -> Result<()> {
    let mock = Arc::new(mock);
    let shared = Shared { stateless: Client::new(mock.clone()), mock, sessions: Mutex::default() };
    let router = Router::new().fallback(handle).layer(DefaultBodyLimit::max(MAX_FRAME_BYTES));
    Ok(axum::serve(listener, router.with_state(Arc::new(shared))).await?)
}

async fn handle(shared: State<Arc<Shared>>, method: Method, headers: HeaderMap, body: String) -> Response {
    if let Err(refusal) = Guard::default().check(&headers) {
        return (StatusCode::FORBIDDEN, refusal.to_string()).into_response();
    }
    let session = headers.get(SESSION_HEADER).map(|id| id.to_str().unwrap_or_default());
    let client = match session.map(|id| shared.sessions.lock().get(id).cloned()) {
        Some(None) => return (StatusCode::NOT_FOUND, "There is no such session").into_response(),
        known => known.flatten(),
    };
    match (method, client) {
        (Method::POST, client) => post(&shared, client, &body).await,
        (Method::GET, Some(client)) => {
            let (sink, messages) = unbounded_channel();
            client.listen(Sink::Stream(sink));
            stream(None, messages)
        }
        (Method::DELETE, Some(client)) => {
            client.leave();
            shared.sessions.lock().shift_remove(session.unwrap_or_default());
            StatusCode::OK.into_response()
        }
        _ => StatusCode::METHOD_NOT_ALLOWED.into_response(),
    }
}

async fn post(shared: &Shared, client: Option<Arc<Client>>, body: &str) -> Response {
    let opens =
        Message::parse(body).is_some_and(|it| message::string(it.method).as_deref() == Some("initialize"));
    let session = opens.then(|| format!("{:032x}", fastrand::u128(..)));
    let client = match &session {
        Some(id) => {
            let mut sessions = shared.sessions.lock();
            if sessions.len() == MAX_SESSIONS {
                sessions.shift_remove_index(0).inspect(|(_, oldest)| oldest.leave());
            }
            sessions.entry(id.clone()).or_insert_with(|| Client::new(shared.mock.clone())).clone()
        }
        None => client.unwrap_or_else(|| shared.stateless.clone()),
    };
    let (sink, mut messages) = unbounded_channel();
    client.receive(body, &Sink::Stream(sink));
    let Some(first) = messages.recv().await else { return StatusCode::ACCEPTED.into_response() };
    let is_whole = message::parts(body).len() == 1
        && Message::parse(&first).is_some_and(|it| it.role() == Role::Response);
    let response = if is_whole {
        let status =
            if raw_at(&first, &["id"]) == Some("null") { StatusCode::BAD_REQUEST } else { StatusCode::OK };
        (status, [(CONTENT_TYPE, "application/json")], first).into_response()
    } else {
        stream(Some(first), messages)
    };
    (AppendHeaders(session.map(|id| (SESSION_HEADER, id))), response).into_response()
}

fn stream(first: Option<String>, rest: UnboundedReceiver<String>) -> Response {
    let messages = tokio_stream::iter(first).chain(UnboundedReceiverStream::new(rest));
    let events = messages.map(|message| Ok::<_, Infallible>(format!("event: message\ndata: {message}\n\n")));
    ([(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")], Body::from_stream(events))
        .into_response()
}
