//! Requests that Oriel makes on its own account.

use std::error::Error as _;
use std::time::Duration;

use http::{HeaderMap, Method, StatusCode};
use reqwest::redirect::Policy;
use url::Url;

use crate::{ClientError, Upstream, dial, tls};

const MAX_REDIRECTS: usize = 10;

/// Requests to one URL, over connections that it keeps.
pub struct Http {
    client: reqwest::Client,
    url: Url,
}

/// A response whose body is yet to be read.
pub struct Reply {
    response: reqwest::Response,
    limit: Duration,
}

impl Http {
    /// Connects to nothing yet. Fails if TLS cannot be set up.
    pub fn new(to: &Upstream) -> Result<Self, ClientError> {
        Ok(Self { client: http_client(to)?, url: to.url().clone() })
    }

    /// One for which a redirect is an answer like any other.
    pub fn without_redirects(to: &Upstream) -> Result<Self, ClientError> {
        Ok(Self { client: client_with(to, Policy::none())?, url: to.url().clone() })
    }

    /// `limit` covers reading the body too.
    pub async fn send(
        &self,
        method: Method,
        headers: &[(&str, &str)],
        body: Vec<u8>,
        limit: Duration,
    ) -> Result<Reply, ClientError> {
        let request = self.client.request(method, self.url.clone()).timeout(limit);
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let request = if body.is_empty() { request } else { request.body(body) };
        Ok(Reply { response: request.send().await.map_err(|error| failed(error, limit))?, limit })
    }
}

impl Reply {
    /// Of the last response, if redirects were followed.
    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    /// The response's, which can be read before its body.
    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    /// The first of that name. `None` also if its value is not ASCII text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().get(name)?.to_str().ok()
    }

    /// Fails, naming the status, unless it is 2xx.
    pub fn require_success(&self) -> Result<(), ClientError> {
        let status = self.status();
        let aside = if status.is_redirection() { ", a redirect to another origin" } else { "" };
        if status.is_success() {
            Ok(())
        } else {
            Err(ClientError::Failed(format!("it answered {status}{aside}")))
        }
    }

    /// Reads the body to its end. Fails once it passes `max_bytes`.
    pub async fn body(&mut self, max_bytes: usize) -> Result<Vec<u8>, ClientError> {
        let mut body = Vec::new();
        while let Some(chunk) = self.response.chunk().await.map_err(|error| failed(error, self.limit))? {
            body.extend_from_slice(&chunk);
            if body.len() > max_bytes {
                return Err(ClientError::Failed(match max_bytes % (1 << 20) {
                    0 => format!("it is larger than {} MiB", max_bytes >> 20),
                    _ => format!("it is larger than {max_bytes} bytes"),
                }));
            }
        }
        Ok(body)
    }
}

/// A page's text, and its URL after redirects.
pub async fn fetch_text(
    from: &Upstream,
    limit: Duration,
    max_bytes: usize,
) -> Result<(Url, String), ClientError> {
    let mut reply =
        Http::new(from)?.send(Method::GET, &[("accept", "text/html,*/*")], Vec::new(), limit).await?;
    reply.require_success()?;
    let body = reply.body(max_bytes).await?;
    Ok((reply.response.url().clone(), String::from_utf8_lossy(&body).into_owned()))
}

/// The status and text of the answer.
pub async fn post_json(to: &Upstream, json: String, limit: Duration) -> Result<(u16, String), ClientError> {
    let headers = [("content-type", "application/json")];
    let mut reply = Http::new(to)?.send(Method::POST, &headers, json.into(), limit).await?;
    Ok((reply.status().as_u16(), String::from_utf8_lossy(&reply.body(usize::MAX).await?).into_owned()))
}

fn failed(error: reqwest::Error, limit: Duration) -> ClientError {
    ClientError::Failed(match error.is_timeout() {
        true => format!("no answer in {} ms", limit.as_millis()),
        false => root_cause(&error.without_url()),
    })
}

/// It follows no redirect to another origin, which would get the headers without having been allowed.
pub(crate) fn http_client(to: &Upstream) -> Result<reqwest::Client, ClientError> {
    let origin = to.url().origin();
    let redirects = Policy::custom(move |hop| match hop.url().origin() == origin {
        true if hop.previous().len() > MAX_REDIRECTS => hop.error("too many redirects"),
        true => hop.follow(),
        false => hop.stop(),
    });
    client_with(to, redirects)
}

fn client_with(to: &Upstream, redirects: Policy) -> Result<reqwest::Client, ClientError> {
    let tls = tls::client_config(to).map_err(|error| ClientError::Failed(error.to_string()))?;
    let mut builder = reqwest::Client::builder().tls_backend_preconfigured(tls).no_proxy();
    if let Some(gateway) = dial::gateway(to).map_err(|error| ClientError::Failed(error.to_string()))? {
        let proxy = reqwest::Proxy::https(gateway.uri().to_string());
        let proxy = proxy.map_err(|error| ClientError::Failed(root_cause(&error)))?;
        builder = builder
            .proxy(gateway.basic_auth().cloned().into_iter().fold(proxy, reqwest::Proxy::custom_http_auth));
    }
    let client = builder.redirect(redirects).default_headers(to.headers()).build();
    client.map_err(|error| ClientError::Failed(root_cause(&error)))
}

pub(crate) fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    let Some(cause) = causes.last() else { return error.to_string() };
    if is_not_tls(cause) { "it does not speak TLS; try http://".into() } else { cause.to_string() }
}

/// An `io::Error` does not give the error that it wraps as its source.
fn is_not_tls(cause: &(dyn std::error::Error + 'static)) -> bool {
    use rustls::{Error::InvalidMessage, InvalidMessage::InvalidContentType};
    match cause.downcast_ref::<std::io::Error>().and_then(|it| it.get_ref()) {
        Some(wrapped) => is_not_tls(wrapped),
        None => matches!(cause.downcast_ref(), Some(InvalidMessage(InvalidContentType))),
    }
}
