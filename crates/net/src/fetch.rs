//! Requests that Oriel makes on its own account.

use std::error::Error as _;
use std::time::Duration;

use reqwest::redirect::Policy;
use url::Url;

use crate::{ClientError, Upstream, tls};

const MAX_REDIRECTS: usize = 10;

/// A page's text, and its URL after redirects.
pub async fn fetch_text(
    from: &Upstream,
    limit: Duration,
    max_bytes: usize,
) -> Result<(Url, String), ClientError> {
    let failed = |error: reqwest::Error| {
        ClientError::Failed(match error.is_timeout() {
            true => format!("no answer in {} ms", limit.as_millis()),
            false => root_cause(&error.without_url()),
        })
    };
    let request = http_client(from)?.get(from.url().clone()).header("accept", "text/html,*/*");
    let mut response = request.timeout(limit).send().await.map_err(failed)?;
    let status = response.status();
    if !status.is_success() {
        let aside = if status.is_redirection() { ", a redirect to another origin" } else { "" };
        return Err(ClientError::Failed(format!("it answered {status}{aside}")));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        body.extend_from_slice(&chunk);
        if body.len() > max_bytes {
            return Err(ClientError::Failed(format!("it is larger than {} MiB", max_bytes >> 20)));
        }
    }
    Ok((response.url().clone(), String::from_utf8_lossy(&body).into_owned()))
}

/// The status and text of the answer.
pub async fn post_json(to: &Upstream, json: String, limit: Duration) -> Result<(u16, String), ClientError> {
    let failed = |error: reqwest::Error| ClientError::Failed(root_cause(&error.without_url()));
    let request = http_client(to)?.post(to.url().clone()).header("content-type", "application/json");
    let response = request.body(json).timeout(limit).send().await.map_err(failed)?;
    Ok((response.status().as_u16(), response.text().await.map_err(failed)?))
}

/// It follows no redirect to another origin, which would get the headers without having been allowed.
pub(crate) fn http_client(to: &Upstream) -> Result<reqwest::Client, ClientError> {
    let origin = to.url().origin();
    let redirects = Policy::custom(move |hop| match hop.url().origin() == origin {
        true if hop.previous().len() > MAX_REDIRECTS => hop.error("too many redirects"),
        true => hop.follow(),
        false => hop.stop(),
    });
    let tls = tls::client_config(to.uses_tls()).map_err(|error| ClientError::Failed(error.to_string()))?;
    let builder = reqwest::Client::builder().tls_backend_preconfigured(tls).no_proxy();
    let client = builder.redirect(redirects).default_headers(to.headers()).build();
    client.map_err(|error| ClientError::Failed(root_cause(&error)))
}

fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| error.to_string(), ToString::to_string)
}
