//! The web panel: its files, and the routes that it alone uses. docs/panel.md describes it.

mod angular;
mod app;
mod credentials;
mod detail;
mod editor;
mod framing;
mod lists;
mod manage;
mod recordings;

use std::sync::Arc;

use anyhow::Result;
use axum::extract::Request;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::http::{HeaderName, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use oriel_store::{FILTER_HELP, Filter, Store};
use oriel_tool::Toolbox;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::angular::{AppUrl, point_panels_at};
pub use self::credentials::sign_in_link;
use crate::http::access::offered_credentials;
use crate::http::error::{ApiError, blocking};
use crate::http::{Shared, State};

/// Nothing inline, nothing from elsewhere but an MCP App's sandbox, and no way to turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    media-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-src http://127.0.0.1:*; require-trusted-types-for 'script'; trusted-types 'none'";

/// Each file's path, type and content.
const FILES: [(&str, &str, &str); 4] = [
    ("", "text/html; charset=utf-8", include_str!("../bundle/index.html")),
    ("panel.js", "text/javascript; charset=utf-8", include_str!("../bundle/panel.js")),
    ("panel.css", "text/css; charset=utf-8", include_str!("../bundle/panel.css")),
    ("icon.svg", "image/svg+xml", include_str!("../bundle/icon.svg")),
];

/// Whether a request comes from a browser that a person signed in. Only under `--no-auth` may it not.
#[derive(Clone, Copy)]
struct IsSignedIn(bool);
type Caller = Extension<IsSignedIn>;

/// Filters that must all match.
#[derive(Deserialize)]
struct Filters(Vec<String>);

pub(crate) fn routes(shared: &Arc<Shared>, base: &str) -> Router<Arc<Shared>> {
    let api = Router::new()
        .route("/runs", post(lists::runs))
        .route("/sessions", post(lists::sessions))
        .route("/rows", post(lists::rows))
        .route("/changes", post(lists::changes))
        .route("/activity", post(lists::activity))
        .route("/stats", post(lists::stats))
        .route("/call", post(detail::call))
        .route("/frame", post(detail::frame))
        .route("/diff", post(detail::diff))
        .route("/turnaround", post(detail::turnaround))
        .route("/problems", post(recordings::problems))
        .route("/compare", post(recordings::compare))
        .route("/resend", post(recordings::resend))
        .route("/app/open", post(app::open))
        .route("/app/tell", post(app::tell))
        .route("/pin", post(manage::pin))
        .route("/delete", post(manage::delete))
        .route("/export", post(manage::export))
        .route("/spans", post(manage::spans))
        .route("/import", post(manage::import))
        .layer(from_fn_with_state(shared.clone(), require_traffic))
        .route("/angular/offer", post(angular::offer))
        .route("/angular/call", post(angular::call))
        .route("/angular/pointed", post(angular::pointed))
        .route("/editor", post(editor::open))
        .route("/about", post(about))
        .route("/twin", post(framing::twin))
        .route("/pulse", post(lists::pulse))
        .layer(from_fn_with_state(shared.clone(), require_sign_in))
        .route("/sign-in", post(sign_in));
    let mut router = Router::new().nest(&format!("{base}api/panel"), api);
    for (path, content_type, content) in FILES {
        let headers = [
            (CONTENT_TYPE, content_type),
            (REFERRER_POLICY, "same-origin"),
            (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
        ];
        let file = move |shared: State| async move {
            let policy = format!("{POLICY}; frame-ancestors {}", framing::ancestors(&shared));
            (headers, [(CONTENT_SECURITY_POLICY, policy)], content)
        };
        router = router.route(&format!("{base}{path}"), get(file));
    }
    // The page's URLs are relative, so it needs its final slash.
    match base.trim_end_matches('/') {
        "" => router,
        bare => router.route(bare, get(Redirect::temporary(base))),
    }
}

/// The agents' token is not enough: these routes unmask, and the config's limits on agents do not bind them.
async fn require_sign_in(shared: State, mut request: Request, next: Next) -> Result<Response, ApiError> {
    let context = shared.toolbox.context();
    let is_signed_in =
        offered_credentials(request.headers()).any(|offered| credentials::is_valid(context.home(), offered));
    match shared.access.admit(request.headers(), |_, _| is_signed_in) {
        Err(ApiError(StatusCode::UNAUTHORIZED, _)) => {
            return Err(signed_out("this browser is not signed in"));
        }
        admitted => admitted?,
    }
    request.extensions_mut().insert(IsSignedIn(is_signed_in));
    Ok(next.run(request).await)
}

async fn require_traffic(shared: State, request: Request, next: Next) -> Result<Response, ApiError> {
    if !shows_traffic(&shared) {
        return Err(ApiError::forbidden("inspectors.traffic is switched off in the config"));
    }
    Ok(next.run(request).await)
}

fn shows_traffic(shared: &Shared) -> bool {
    shared.toolbox.inspects(oriel_traffic::tools::GROUP.name)
}

#[derive(Deserialize)]
struct SignIn {
    link: String,
}

async fn sign_in(shared: State, Json(SignIn { link }): Json<SignIn>) -> Result<Json<Value>, ApiError> {
    let credential = blocking(move || credentials::redeem(shared.toolbox.context().home(), &link)).await?;
    let credential = credential.ok_or_else(|| signed_out("this link has been used, or has expired"))?;
    Ok(Json(json!({ "credential": credential })))
}

fn signed_out(why: &str) -> ApiError {
    ApiError(StatusCode::UNAUTHORIZED, format!("{why}; run `oriel open` for a new link"))
}

async fn about(shared: State, caller: Caller) -> Json<Value> {
    let toolbox = caller.toolbox(&shared);
    let context = toolbox.context();
    Json(json!({
        // Clients often start servers with a PATH that lacks it.
        "binary": std::env::current_exe().map_or("oriel".into(), |path| path.display().to_string()),
        "home": context.home().chosen_path().map(|path| path.display().to_string()),
        "filterHelp": FILTER_HELP,
        "showsTraffic": shows_traffic(&shared),
        "servers": recordings::targets(&toolbox),
        "collector": manage::collector(&toolbox),
        "readOnly": !context.may_act(),
    }))
}

impl IsSignedIn {
    /// Under `--no-auth`, a caller who has not signed in may well be an agent.
    fn toolbox(self, shared: &Shared) -> Toolbox {
        if self.0 { shared.toolbox.for_person() } else { shared.toolbox.clone() }
    }
}

impl Filters {
    fn parse(&self) -> Result<Filter> {
        self.0.iter().try_fold(Filter::default(), |all, text| Ok(all.and(text.parse()?)))
    }
}

fn store(shared: &Shared) -> Result<Store> {
    oriel_traffic::tools::store(&shared.toolbox.context())
}

/// Reads the store off the async threads, and answers in JSON.
async fn answer<T: Serialize>(
    shared: State,
    read: impl FnOnce(&Store) -> Result<T> + Send + 'static,
) -> Result<Response, ApiError> {
    blocking(move || Ok(Json(read(&store(&shared)?)?).into_response())).await
}
