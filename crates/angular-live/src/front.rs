//! `oriel serve --app`: fronts a dev server on a port of its own, and adds the probe to its pages.
//!
//! This port has no tool and no recording behind it. A page can open one socket here, on which it is asked
//! about itself, and that is all that an app's scripts can do with it.

mod inject;
mod mount;
mod policy;
mod tab;

use std::fmt::Display;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use axum::body::Body;
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use hyper::body::Incoming;
use oriel_net::{Decoder, Guard, ReverseProxy, Upstream};
use oriel_tool::Context;
use tokio::net::TcpListener;
use url::Position;

use self::inject::Injector;
pub use self::mount::{Mount, MountedPage};
use self::policy::Admitted;
pub(crate) use self::tab::Tab;
use self::tab::Tabs;
use crate::config;

/// Where the fronted app is served, unless another port is asked for.
pub const DEFAULT_PORT: u16 = 6899;
const PROBE_PATH: &str = "/__oriel/probe.js";
const SOCKET_PATH: &str = "/__oriel/socket";
const MAX_DECODED_CHUNK: usize = 64 << 20;

struct Front {
    proxy: ReverseProxy,
    guard: Guard,
    tabs: Tabs,
}

/// Serves for as long as the runtime lives, always on loopback. Returns the URL for the person's browser.
pub async fn front(context: &Context, app: &str, port: Option<u16>) -> Result<String> {
    let app = config::parse_url(app).context("--app")?;
    let listener = bind(port).await;
    let listener = listener.context("cannot listen for the app; choose another port with --app-port")?;
    let port = listener.local_addr()?.port();
    anyhow::ensure!(
        !(oriel_net::is_loopback(&app) && app.port() == Some(port)),
        "--app names the port on which Oriel would front it; choose another with --app-port"
    );
    // Cookies go by host and not by port, so under the same name the person stays signed in.
    let host = if app.host_str() == Some("127.0.0.1") { "127.0.0.1" } else { "localhost" };
    let url = format!("http://{host}:{port}{}", &app[Position::BeforePath..]);
    let guard = Guard::listening_on(Ipv4Addr::LOCALHOST.into());
    let proxy = ReverseProxy::new(Upstream::new(&app[..Position::AfterPort], [])?, guard.clone())?;
    let front = Arc::new(Front { proxy, guard, tabs: Tabs::of(context)? });
    tokio::spawn(oriel_net::accept(listener, move |request| front.clone().answer(request)));
    Ok(url)
}

/// `oriel serve --devices`: the socket alone, for apps that bring the probe themselves. Returns its URL.
pub async fn listen_for_devices(context: &Context, port: u16) -> Result<String> {
    let listener = bind(Some(port)).await;
    let listener = listener.context("cannot listen for devices; choose another port with --devices PORT")?;
    let url = socket_url(&listener)?;
    let tabs = Arc::new(Tabs::of(context)?);
    let answer = move |request: Request<Incoming>| {
        let tabs = tabs.clone();
        async move {
            match Guard::default().check(request.headers()) {
                Ok(()) => tabs.admit(request).await,
                Err(refusal) => refused(refusal),
            }
        }
    };
    tokio::spawn(oriel_net::accept(listener, answer));
    Ok(url)
}

async fn bind(port: Option<u16>) -> io::Result<TcpListener> {
    oriel_net::listen(Ipv4Addr::LOCALHOST.into(), port, DEFAULT_PORT).await
}

/// A tab gets axe-core from the probe's own path, which its Content-Security-Policy has been made to allow.
fn wants_axe(request: &Request<Incoming>) -> bool {
    request.uri().query() == Some("axe")
}

fn socket_url(listener: &TcpListener) -> Result<String> {
    Ok(format!("ws://{}{SOCKET_PATH}", listener.local_addr()?))
}

/// A browser keeps a script's compiled code only while it is told that the script has not changed.
fn script(request: &Request<Incoming>, code: String) -> Response {
    let tag = format!("\"{:x}\"", BuildHasherDefault::<DefaultHasher>::new().hash_one(&code));
    let headers = [
        ("content-type", "text/javascript; charset=utf-8"),
        ("cache-control", "no-cache"),
        ("cross-origin-resource-policy", "same-origin"),
        ("etag", &tag),
    ];
    if text(request.headers(), header::IF_NONE_MATCH) == tag {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    (headers, code).into_response()
}

fn refused(why: impl Display) -> Response {
    (StatusCode::FORBIDDEN, format!("oriel: {why}\n")).into_response()
}

impl Front {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response {
        if let Err(refusal) = self.guard.check(request.headers()) {
            return refused(refusal);
        }
        match request.uri().path() {
            PROBE_PATH if wants_axe(&request) => script(&request, crate::AXE.into()),
            PROBE_PATH => script(&request, self.tabs.settings.probe()),
            SOCKET_PATH if request.headers().contains_key(header::ORIGIN) => self.tabs.admit(request).await,
            SOCKET_PATH => refused("this socket is for the app's own pages"),
            _ => self.forward(request).await.unwrap_or_else(|error| {
                (StatusCode::BAD_GATEWAY, format!("oriel: cannot add the probe: {error:#}\n")).into_response()
            }),
        }
    }

    async fn forward(&self, mut request: Request<Incoming>) -> Result<Response> {
        let host = text(request.headers(), header::HOST).to_owned();
        let is_document = is_for_document(request.headers());
        if is_document {
            let headers = request.headers_mut();
            headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
            headers.remove(header::IF_NONE_MATCH);
            headers.remove(header::IF_MODIFIED_SINCE);
        }
        let (mut head, body) = self.proxy.pass(request).await.map(Body::new).into_parts();
        let headers = &mut head.headers;
        let is_page = text(headers, header::CONTENT_TYPE).to_ascii_lowercase().starts_with("text/html")
            && !text(headers, header::CONTENT_DISPOSITION).starts_with("attachment");
        if !(is_document && is_page) {
            return Ok(Response::from_parts(head, body));
        }
        let decoder = Decoder::for_body(headers, MAX_DECODED_CHUNK)?;
        for name in [header::CONTENT_ENCODING, header::CONTENT_LENGTH, header::ETAG, header::LAST_MODIFIED] {
            headers.remove(name);
        }
        let nonce = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        let admitted = Admitted {
            script: format!("http://{host}{PROBE_PATH}"),
            nonce: &nonce,
            connections: format!("ws://{host}{SOCKET_PATH}"),
            frames: None,
        };
        // A browser compiles a script anew for each nonce, so only a page with a policy gets one.
        let mut attribute = String::new();
        for name in [header::CONTENT_SECURITY_POLICY, header::CONTENT_SECURITY_POLICY_REPORT_ONLY] {
            if let header::Entry::Occupied(mut policies) = headers.entry(name) {
                attribute = format!(" nonce=\"{nonce}\"");
                for value in policies.iter_mut() {
                    *value = admitted.by(&String::from_utf8_lossy(value.as_bytes())).parse()?;
                }
            }
        }
        let injector = Injector::new(format!("<script src=\"{PROBE_PATH}\"{attribute}></script>"));
        Ok(Response::from_parts(head, injected(body, decoder, injector)))
    }
}

/// Each chunk goes on as it comes, so a streamed page stays streamed.
fn injected(body: Body, mut decoder: Option<Decoder>, mut injector: Injector) -> Body {
    let chunks = body.into_data_stream().map(Some).chain(stream::iter([None]));
    Body::from_stream(chunks.map(move |chunk| {
        let Some(chunk) = chunk else { return Ok(injector.finish()) };
        let chunk = chunk.map_err(io::Error::other)?;
        let Some(decoder) = &mut decoder else { return Ok(injector.pass(chunk)) };
        let (decoded, outcome) = decoder.decode(&chunk);
        outcome.map(|()| injector.pass(decoded.into()))
    }))
}

/// HTML that the app fetches for its own use must reach it unchanged.
fn is_for_document(headers: &HeaderMap) -> bool {
    match headers.get("sec-fetch-dest") {
        Some(destination) => destination == "document",
        None => text(headers, header::ACCEPT).contains("text/html"),
    }
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
