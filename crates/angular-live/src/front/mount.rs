//! What the Vite plugin and the Express mount answer below their base. They pass each request on as it is.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use axum::Json;
use axum::body::Body;
use axum::http::{Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use oriel_net::{Guard, ReverseProxy, Upstream};
use oriel_tool::{Context, running};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::policy::Admitted;
use super::{PROBE_PATH, SOCKET_PATH, Tabs, bind, refused, script, socket_url, text, wants_axe};
use crate::HookFile;
use crate::hook::Hook;

const OVERLAY: &str = include_str!("../../overlay/overlay.js");
const ADDRESSES_PATH: &str = "/__oriel/addresses";
const MCP_PATH: &str = "/__mcp";

/// Serves for as long as the runtime lives, on loopback.
pub struct Mount {
    pub port: u16,
    pub hook: HookFile,
    context: Context,
}

/// A page that a mount adds Oriel's script to.
#[derive(Deserialize)]
pub struct MountedPage {
    /// Its Content-Security-Policy header.
    policy: String,
    nonce: String,
    /// Its host, and the path below which Oriel answers there.
    folder: String,
    /// The port of the probe's socket.
    port: u16,
    /// Each that the overlay may show.
    panels: Vec<String>,
}

impl MountedPage {
    pub fn widened_policy(&self) -> String {
        let Self { policy, nonce, folder, port, panels } = self;
        let ports: BTreeSet<u16> =
            panels.iter().filter_map(|url| Url::parse(url).ok()?.port_or_known_default()).collect();
        let frames = ports.iter().map(|port| format!("http://localhost:{port} http://127.0.0.1:{port}"));
        let admitted = Admitted {
            script: format!("{folder}probe.js"),
            nonce,
            connections: format!("{folder}addresses ws://127.0.0.1:{port}"),
            frames: Some(frames.collect::<Vec<_>>().join(" ")),
        };
        admitted.by(policy)
    }
}

struct Routes {
    context: Context,
    tabs: Tabs,
    socket: String,
    mcp: ReverseProxy,
}

impl Mount {
    /// `server` is the URL of this process's own, and `base` the path that the app's server passes on.
    pub async fn listen(context: &Context, server: &str, base: &str) -> Result<Self> {
        let hook = HookFile::ignoring(context, Some(base))?;
        hook.listen(context)?;
        let listener = bind(Some(0)).await.context("cannot listen for the app")?;
        let port = listener.local_addr()?.port();
        let routes = Arc::new(Routes {
            context: context.clone(),
            tabs: Tabs::of(context)?,
            socket: socket_url(&listener)?,
            mcp: ReverseProxy::new(Upstream::new(server, [])?, Guard::default())?,
        });
        tokio::spawn(oriel_net::accept(listener, move |request| routes.clone().answer(request)));
        Ok(Self { port, hook, context: context.clone() })
    }

    /// Where in a page the script goes.
    pub fn placement() -> Value {
        super::inject::placement()
    }

    /// Notes where the app listens. Returns the origins that its pages may have.
    pub fn add_app(&self, url: &str) -> Result<[String; 2]> {
        let app = Url::parse(url)?;
        let port = app.port_or_known_default().context("the app's URL has no port")?;
        let origins = ["localhost", "127.0.0.1"].map(|host| format!("{}://{host}:{port}", app.scheme()));
        Hook::of(&self.context)?.set_app(app);
        Ok(origins)
    }
}

impl Routes {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response {
        let servers = running::servers(self.context.home());
        let Some(own) = running::own(&servers) else {
            return (StatusCode::SERVICE_UNAVAILABLE, "oriel: its home has been deleted\n").into_response();
        };
        let mut guard = Guard::default();
        own.mount.iter().flat_map(|mount| &mount.origins).for_each(|it| drop(guard.allow_origin(it)));
        if let Err(refusal) = guard.check(request.headers()) {
            return refused(refusal);
        }
        let site = text(request.headers(), header::HeaderName::from_static("sec-fetch-site"));
        match request.uri().path() {
            PROBE_PATH if wants_axe(&request) => script(&request, crate::AXE.into()),
            PROBE_PATH => script(&request, self.page_script()),
            SOCKET_PATH => self.tabs.admit(request).await,
            ADDRESSES_PATH => {
                let addresses = json!({ "panel": own.shown_by(&servers).url, "socket": self.socket });
                ([(header::CACHE_CONTROL, "no-store")], Json(addresses)).into_response()
            }
            // Here the app's pages have the server's own origin, which with `auth: false` would let them in.
            MCP_PATH if !site.is_empty() => refused("MCP is for agents, and not for the app's pages"),
            MCP_PATH => self.mcp.pass(request).await.map(Body::new),
            _ => (StatusCode::NOT_FOUND, "oriel: there is nothing at this path\n").into_response(),
        }
    }

    /// A page from `open_page` or `--app` has a probe already, and wants no panel over it.
    fn page_script(&self) -> String {
        let is_angular = oriel_angular_scan::is_angular(self.context.root());
        let probe = if is_angular { self.tabs.settings.probe() } else { String::new() };
        format!("if (!globalThis.__orielProbe) {{{OVERLAY}\n;{probe}}}")
    }
}
