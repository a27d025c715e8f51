//! Problems, comparing two sessions, and sending a call again.

use anyhow::{Result, ensure};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use oriel_recordings::{Chosen, Ignore, Servers, Source, Watch, check, diff, replay_in_project};
use oriel_store::{Filter, Store};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio_util::sync::CancellationToken;

use super::Caller;
use super::manage::permit;
use super::{Filters, answer};
use crate::http::State;
use crate::http::error::ApiError;
use oriel_tool::Toolbox;

#[derive(Deserialize)]
pub(super) struct Scope {
    filters: Filters,
    run: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct TwoSessions {
    left: i64,
    right: i64,
    ignore: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Resend {
    call: i64,
    /// JSON text, so that big numbers stay exact.
    arguments: String,
    server: String,
    allow: Vec<String>,
}

pub(super) async fn problems(shared: State, Json(scope): Json<Scope>) -> Result<Response, ApiError> {
    let settings = shared.toolbox.context().config().section();
    while_wanted(shared, move |store, watch| {
        let source = Source::matching(store.clone(), &scope.filters.parse()?)?;
        check::check(&scope.run.into_iter().try_fold(source, Source::within_run)?, &settings, watch)
    })
    .await
}

pub(super) async fn compare(shared: State, Json(it): Json<TwoSessions>) -> Result<Response, ApiError> {
    while_wanted(shared, move |store, watch| {
        let source = |id| Source::matching(store.clone(), &Filter::session(id));
        diff::diff(source(it.left)?, source(it.right)?, &Ignore::parse(&it.ignore)?, watch)
    })
    .await
}

pub(super) async fn resend(
    shared: State,
    caller: Caller,
    Json(it): Json<Resend>,
) -> Result<Response, ApiError> {
    permit(&caller.toolbox(&shared), "replay")?;
    let arguments = serde_json::from_str::<Box<RawValue>>(&it.arguments);
    let arguments = arguments.map_err(|error| ApiError::bad_request(format!("this is not JSON: {error}")))?;
    let chosen = Chosen::Call(it.call, Some(arguments));
    let report =
        replay_in_project(shared.toolbox.context(), chosen, Some(it.server), it.allow, Ignore::default())
            .await;
    let mut report =
        report.map_err(|error| ApiError(StatusCode::UNPROCESSABLE_ENTITY, format!("{error:#}")))?;
    // Of several round trips, the last that was tried tells how the call went.
    let last = report.cases.iter().rposition(|case| {
        case.duration_ms.is_some() || case.outcome == oriel_recordings::replay::Outcome::Failed
    });
    let mut case = report.cases.swap_remove(last.unwrap_or(0));
    let response = case.response.take().map(|it| it.get().to_owned());
    Ok(Json(serde_json::json!({ "case": case, "response": response })).into_response())
}

/// The names of the servers that a call may be sent to, or null if none may be sent.
pub(super) fn targets(toolbox: &Toolbox) -> Option<Vec<String>> {
    permit(toolbox, "replay").ok().map(|()| Servers::names(&toolbox.context()))
}

/// A long read stops when the page no longer waits for it.
async fn while_wanted<T: Serialize>(
    shared: State,
    read: impl FnOnce(&Store, Watch<'_>) -> Result<T> + Send + 'static,
) -> Result<Response, ApiError> {
    let left = CancellationToken::new();
    let _guard = left.clone().drop_guard();
    answer(shared, move |store| {
        read(store, &|_, _| {
            ensure!(!left.is_cancelled(), "the page has left");
            Ok(())
        })
    })
    .await
}
