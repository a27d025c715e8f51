//! The panel in the overlay of a Vite plugin or an Express mount.
//!
//! A browser shares a frame's storage with its tabs only where the page around it is of the same site. So the overlay
//! frames the panel under the page's own name, `localhost` or `127.0.0.1`, and one sign-in has to count for both.

use axum::{Extension, Json};
use oriel_tool::running::{self, Mounted, RunningServer};
use serde_json::{Value, json};

use super::{IsSignedIn, sign_in_link};
use crate::http::error::ApiError;
use crate::http::{Shared, State};

/// The sources for `frame-ancestors`.
pub(super) fn ancestors(shared: &Shared) -> String {
    let servers = running::servers(shared.toolbox.context().home());
    let origins = mounts(&servers).flat_map(|mount| &mount.origins);
    origins.fold("'self'".into(), |sources, origin| format!("{sources} {origin}"))
}

/// The `#link=…` with which a browser that is signed in under one name does so under the other, if it needs to.
pub(super) async fn twin(
    shared: State,
    Extension(IsSignedIn(is_signed_in)): Extension<IsSignedIn>,
) -> Result<Json<Value>, ApiError> {
    let context = shared.toolbox.context();
    let is_needed = is_signed_in && mounts(&running::servers(context.home())).next().is_some();
    Ok(Json(json!({ "hash": is_needed.then(|| sign_in_link(context.home(), "")).transpose()? })))
}

/// Those that show this server's panel.
fn mounts(servers: &[RunningServer]) -> impl Iterator<Item = &Mounted> {
    let pid = std::process::id();
    servers.iter().filter(move |it| it.shown_by(servers).pid == pid).filter_map(|it| it.mount.as_ref())
}
