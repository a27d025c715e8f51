//! Responses that keep a client from working through a proxy, and the ways through.

use http::header::{AUTHORIZATION, LOCATION, WWW_AUTHENTICATE};
use http::{StatusCode, request, response};

use super::credentials::{Query, without_credentials};

/// `server_url` is free of credentials.
pub(super) fn on(request: &request::Parts, response: &response::Parts, server_url: &str) -> Option<String> {
    if response.status == StatusCode::UNAUTHORIZED {
        return Some(on_challenge(request, response, server_url));
    }
    let location =
        response.headers.get(LOCATION).filter(|_| response.status.is_redirection())?.to_str().ok()?;
    let server = url::Url::parse(server_url).ok()?;
    let target = server.join(location).ok().filter(|target| target.origin() != server.origin())?;
    Some(format!(
        "The server redirects to {}. A client that follows goes around the proxy, and is not recorded. \
         Give that URL to `oriel proxy`.",
        without_credentials(&target[..url::Position::AfterPath], Query::Secret)
    ))
}

fn on_challenge(request: &request::Parts, response: &response::Parts, server_url: &str) -> String {
    let has_credential =
        request.headers.iter().any(|(name, value)| name == AUTHORIZATION || value.is_sensitive());
    let what = if has_credential { "refused the credentials that it was sent" } else { "wants credentials" };
    let mut challenges = response.headers.get_all(WWW_AUTHENTICATE).iter().peekable();
    // Servers of 2025-03-26 start OAuth with a bare 401.
    let may_be_oauth = challenges.peek().is_none()
        || challenges.any(|challenge| {
            let challenge = String::from_utf8_lossy(challenge.as_bytes()).to_ascii_lowercase();
            challenge.contains("bearer") || challenge.contains("dpop")
        });
    if !may_be_oauth {
        return format!("The server {what} (401). Set them in the client, or with `oriel proxy --header`.");
    }
    format!(
        "The server {what} (401). OAuth sign-in does not work through a proxy, because its tokens are issued \
         for the server's own URL. Either set a token in the client's headers or with \
         `oriel proxy --header 'Authorization: Bearer TOKEN'`, or let a stdio bridge sign in and record that: \
         `oriel tap -- npx mcp-remote '{}'`.",
        server_url.replace('\'', "%27")
    )
}
