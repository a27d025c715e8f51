//! `POST /events`: frames and events from other programs.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::StringRejection;
use oriel_traffic::events::{self, Inbox, Receipt};

use super::error::{ApiError, blocking};
use super::{Shared, State};

const IDLE_CHECK: Duration = Duration::from_secs(60);

pub(super) async fn post(
    shared: State,
    body: Result<String, StringRejection>,
) -> Result<Json<Receipt>, ApiError> {
    if !shared.toolbox.inspects(oriel_traffic::tools::GROUP.name) {
        return Err(ApiError::forbidden("the config switches traffic off"));
    }
    let body = body?;
    let items = blocking(move || Ok(events::parse_incoming(&body))).await?.map_err(ApiError::bad_request)?;
    Ok(Json(with_inbox(&shared, |inbox| inbox.accept(items)).await?))
}

pub(super) async fn end_idle_sessions(shared: &Arc<Shared>) -> Infallible {
    loop {
        tokio::time::sleep(IDLE_CHECK).await;
        // If the store cannot be written, readers still see the end when this process is gone.
        let _ = with_inbox(shared, Inbox::end_idle_sessions).await;
    }
}

pub(super) async fn with_inbox<T: Send + 'static>(
    shared: &Arc<Shared>,
    work: impl FnOnce(&mut Inbox) -> oriel_store::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let shared = shared.clone();
    Ok(tokio::task::spawn_blocking(move || work(&mut shared.inbox.lock())).await??)
}
