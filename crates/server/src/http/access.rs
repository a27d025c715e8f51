//! Who may connect: the guard on every request, and the token on every route that has data.

use std::net::IpAddr;

use anyhow::Result;
use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::header::{
    AUTHORIZATION, CACHE_CONTROL, ORIGIN, SEC_WEBSOCKET_PROTOCOL, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use oriel_net::Guard;
use oriel_wire::SESSION_HEADER;
use tower_http::cors::{AllowHeaders, AllowMethods, CorsLayer};

use super::State;
use super::error::ApiError;
use crate::Token;

/// A browser cannot set headers on a WebSocket, so it offers `oriel` and `bearer.TOKEN` as subprotocols.
pub(crate) const SUBPROTOCOL: &str = "oriel";
const TOKEN_SUBPROTOCOL: &str = "bearer.";

pub(crate) struct Access {
    guard: Guard,
    allowed_origins: Vec<HeaderValue>,
    token: Option<Token>,
}

impl Access {
    pub fn new(ip: IpAddr, host: &str, origins: &[String], token: Option<Token>) -> Result<Self> {
        let mut guard = Guard::listening_on(ip);
        if host.parse::<IpAddr>().is_err() {
            guard.allow_host(host)?;
        }
        let mut allowed_origins = Vec::new();
        for origin in origins {
            guard.allow_origin(origin)?;
            // A TLS front passes its own name on as the Host.
            let url = url::Url::parse(origin)?;
            guard.allow_host(url.host_str().unwrap_or_default())?;
            allowed_origins.push(url.origin().ascii_serialization().try_into()?);
        }
        Ok(Self { guard, allowed_origins, token })
    }

    pub fn token(&self) -> Option<&Token> {
        self.token.as_ref()
    }

    /// Lets pages on the allowed origins read answers.
    pub fn cors(&self) -> CorsLayer {
        CorsLayer::new()
            .allow_origin(self.allowed_origins.clone())
            .allow_methods(AllowMethods::mirror_request())
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([HeaderName::from_static(SESSION_HEADER)])
    }

    /// `is_valid` judges the credential that the request offers.
    pub fn admit(
        &self,
        headers: &HeaderMap,
        is_valid: impl Fn(&Token, &str) -> bool,
    ) -> Result<(), ApiError> {
        match &self.token {
            Some(token) if offered_credentials(headers).any(|offered| is_valid(token, offered)) => Ok(()),
            Some(_) => Err(ApiError(
                StatusCode::UNAUTHORIZED,
                "send Oriel's token as `Authorization: Bearer TOKEN`; `oriel mcp --print-config` shows how"
                    .into(),
            )),
            // Other sites' images and scripts come without an Origin too.
            None if headers.contains_key(ORIGIN)
                || headers.get("sec-fetch-site").is_some_and(|site| site == "same-origin") =>
            {
                Ok(())
            }
            None => {
                Err(ApiError::forbidden("under --no-auth, a request needs this server's own Origin header"))
            }
        }
    }
}

pub(crate) fn offered_credentials(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let values = |name| headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    let bearer = values(AUTHORIZATION).filter_map(|value| value.split_once(' '));
    let bearer =
        bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    let protocols = values(SEC_WEBSOCKET_PROTOCOL).flat_map(|list| list.split(','));
    bearer
        .take(1)
        .chain(protocols.filter_map(|protocol| protocol.trim().strip_prefix(TOKEN_SUBPROTOCOL)).take(1))
}

pub(super) async fn guard(shared: State, request: Request, next: Next) -> Response {
    let mut response = match shared.access.guard.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => ApiError::forbidden(format!("{refusal}; see --allowed-origin")).into_response(),
    };
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"oriel\""));
    }
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response.headers_mut().entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

pub(super) async fn require_token(shared: State, request: Request, next: Next) -> Result<Response, ApiError> {
    shared.access.admit(request.headers(), Token::is)?;
    // An announced length is refused before any of the body is read.
    if request.body().size_hint().lower() > shared.toolbox.context().config().limits().body_bytes as u64 {
        return Err(ApiError::too_large());
    }
    Ok(next.run(request).await)
}
