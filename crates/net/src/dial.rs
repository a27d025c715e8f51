//! Connections to a server: direct, or through the gateway that `HTTPS_PROXY` names.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use http::Uri;
use http::uri::Scheme;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower_service::Service;

use crate::{Error, Upstream, is_loopback};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The gateway for a server, if it speaks https, is not on this machine, and `NO_PROXY` does not name it.
pub(crate) fn gateway(to: &Upstream) -> Result<Option<Intercept>, Error> {
    let variable = |name: &str| {
        let mut set = [name.to_lowercase(), name.into()].into_iter().filter_map(|it| std::env::var(it).ok());
        set.find(|value| !value.is_empty()).unwrap_or_default()
    };
    choose(to, &variable("HTTPS_PROXY"), &variable("NO_PROXY"))
}

fn choose(to: &Upstream, gateway: &str, exceptions: &str) -> Result<Option<Intercept>, Error> {
    let server: Uri = to.origin().parse().map_err(|_| Error::Gateway)?;
    let route = |gateway| Matcher::builder().https(gateway).no(exceptions).build_lossy().intercept(&server);
    // A gateway that is not valid matters only to a server that would use it.
    if gateway.is_empty() || is_loopback(to.url()) || route("http://any").is_none() {
        return Ok(None);
    }
    route(gateway).filter(|it| it.uri().scheme() == Some(&Scheme::HTTP)).map(Some).ok_or(Error::Gateway)
}

#[derive(Clone)]
pub(crate) enum Dialler {
    Direct(HttpConnector),
    Through(Tunnel<HttpConnector>),
}

impl Dialler {
    pub fn to(server: &Upstream) -> Result<Self, Error> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let Some(gateway) = gateway(server)? else { return Ok(Self::Direct(tcp)) };
        let tunnel = Tunnel::new(gateway.uri().clone(), tcp);
        Ok(Self::Through(gateway.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth)))
    }
}

impl Service<Uri> for Dialler {
    type Response = TokioIo<TcpStream>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, BoxError>> + Send>>;

    /// Both kinds always are.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, server: Uri) -> Self::Future {
        let dialler = self.clone();
        Box::pin(async move {
            match dialler {
                Self::Direct(mut tcp) => Ok(tcp.call(server).await?),
                Self::Through(mut tunnel) => {
                    match tokio::time::timeout(CONNECT_TIMEOUT, tunnel.call(server)).await {
                        Ok(opened) => opened.map_err(|cause| Refused(cause.into()).into()),
                        Err(late) => Err(Refused(late.into()).into()),
                    }
                }
            }
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("HTTPS_PROXY opened no tunnel")]
struct Refused(#[source] BoxError);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_remote_https_servers_go_through_the_gateway() {
        let route = |url, gateway, exceptions| {
            let chosen = choose(&Upstream::new(url, []).unwrap(), gateway, exceptions);
            chosen.map(|it| it.map(|it| it.uri().to_string())).ok()
        };
        let through = Some(Some("http://gate.test:3128/".to_owned()));
        assert_eq!(route("https://a.test/mcp", "http://u:p@gate.test:3128", "b.test"), through);
        assert_eq!(route("https://a.test/mcp", "gate.test:3128", ""), through);
        for (url, exceptions) in [
            ("https://x.a.test", "b.test, .a.test"),
            ("https://a.test", "*"),
            ("https://192.0.2.7", "192.0.2.0/24"),
            ("https://localhost:1", ""),
            ("https://[::1]", ""),
            ("http://a.test", ""),
        ] {
            assert_eq!(route(url, "socks5://gate.test", exceptions), Some(None), "{url}");
        }
        assert_eq!(route("https://a.test", "", ""), Some(None));
        assert_eq!(route("https://a.test", "socks5://gate.test", ""), None);
    }
}
