//! `oriel serve`: MCP, the API and the panel on one port.

pub(crate) mod access;
pub(crate) mod error;
mod ingest;
pub(crate) mod sessions;
pub(crate) mod socket;
mod tools;

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use oriel_tool::Toolbox;
use oriel_tool::running::{self, Announcement};
use oriel_traffic::events::Inbox;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::access::Access;
use self::error::ApiError;
use crate::Token;
use crate::mcp::Handler;

/// Tried first when no port is asked for.
pub const DEFAULT_PORT: u16 = 6898;
pub(crate) const MCP_PATH: &str = "__mcp";
const MAX_SUBSCRIBERS: usize = 128;
/// An agent may sit idle for a working day between two calls.
const MCP_SESSION_IDLE_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);

/// Where `oriel serve` listens, and whom it lets in.
#[derive(Debug, Clone)]
pub struct ServeOptions {
    pub host: String,
    /// `None` is the default port or, when that is taken, any.
    pub port: Option<u16>,
    /// From [`parse_base`].
    pub base: String,
    pub allowed_origins: Vec<String>,
    pub no_auth: bool,
}

/// What every route can reach.
pub(crate) struct Shared {
    pub toolbox: Toolbox,
    pub access: Access,
    pub stopping: CancellationToken,
    /// Each WebSocket has a thread of its own.
    pub subscribers: Arc<Semaphore>,
    inbox: Mutex<Inbox>,
}

pub(crate) type State = axum::extract::State<Arc<Shared>>;

/// A server that listens. Clients that connect wait until it is [`run`](Self::run).
pub struct Server {
    /// Ends in a slash.
    pub url: String,
    pub is_loopback: bool,
    base: String,
    listener: TcpListener,
    shared: Arc<Shared>,
    announcement: Arc<Mutex<Announcement>>,
}

impl Server {
    /// Binds the port and announces it to other Oriel processes. `no_auth` is refused off loopback.
    pub async fn listen(toolbox: Toolbox, options: ServeOptions) -> Result<Self> {
        let host = options.host.trim_matches(['[', ']']);
        let mut addresses: Vec<_> = tokio::net::lookup_host((host, 0))
            .await
            .with_context(|| format!("--host: cannot find {host}"))?
            .collect();
        addresses.sort_by_key(SocketAddr::is_ipv6);
        let ip = addresses.first().with_context(|| format!("--host: {host} has no address"))?.ip();
        ensure!(
            ip.is_loopback() || !options.no_auth,
            "--no-auth is refused off loopback, and --host is {host}"
        );

        let context = toolbox.context();
        let token = (!options.no_auth).then(|| Token::from_env(context.home())).transpose()?;
        let access = Access::new(ip, host, &options.allowed_origins, token)?;
        let listener = bind(ip, options.port).await?;
        let port = listener.local_addr()?.port();
        let authority = match host.parse::<IpAddr>() {
            Ok(ip) => {
                SocketAddr::new(if ip.is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { ip }, port)
                    .to_string()
            }
            Err(_) => format!("{host}:{port}"),
        };
        let url = format!("http://{authority}{}", options.base);
        let shared = Shared {
            inbox: Mutex::new(Inbox::new(oriel_traffic::tools::writer(&context)?)),
            subscribers: Arc::new(Semaphore::new(MAX_SUBSCRIBERS)),
            stopping: CancellationToken::new(),
            toolbox,
            access,
        };
        let announcement = running::announce(context.home(), port, url.clone(), context.root().into())?;
        Ok(Self {
            announcement: Arc::new(Mutex::new(announcement)),
            is_loopback: ip.is_loopback(),
            base: options.base,
            shared: Arc::new(shared),
            url,
            listener,
        })
    }

    /// What an MCP client connects to over Streamable HTTP.
    pub fn mcp_url(&self) -> String {
        format!("{}{MCP_PATH}", self.url)
    }

    /// Its note for other processes.
    pub fn announcement(&self) -> Arc<Mutex<Announcement>> {
        self.announcement.clone()
    }

    /// `None` under `--no-auth`.
    pub fn token(&self) -> Option<&Token> {
        self.shared.access.token()
    }

    /// Serves until SIGINT or SIGTERM.
    pub async fn run(self) -> Result<()> {
        self.run_until(std::future::pending()).await
    }

    /// Serves until SIGINT or SIGTERM, or until `end` has an outcome.
    pub async fn run_until(self, end: impl Future<Output = Result<()>>) -> Result<()> {
        let Self { listener, shared, base, .. } = self;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let outcome = tokio::select! {
            served = axum::serve(listener, router(&shared, &base)).into_future() => served.map_err(Into::into),
            stopped = stop_signal() => stopped.map_err(Into::into),
            ended = end => ended,
            never = ingest::end_idle_sessions(&shared) => match never {},
            never = keep_memory_low() => match never {},
        };
        shared.stopping.cancel();
        ingest::with_inbox(&shared, Inbox::end_all_sessions).await?;
        outcome
    }
}

/// `tools`, `/tools` and `/tools/` are all `/tools/`.
pub fn parse_base(text: &str) -> Result<String> {
    let steps: Vec<&str> = text.split('/').filter(|step| !step.is_empty()).collect();
    let is_plain = |step: &&str| {
        !step.starts_with('.') && step.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~@".contains(c))
    };
    ensure!(
        steps.iter().all(is_plain),
        "it must be a path of letters, digits, - _ . ~ and @, such as /oriel/"
    );
    Ok(steps.iter().fold("/".into(), |base, step| format!("{base}{step}/")))
}

async fn keep_memory_low() -> std::convert::Infallible {
    loop {
        tokio::time::sleep(std::time::Duration::from_secs(10)).await;
        oriel_os::release_memory();
    }
}

pub(crate) async fn stop_signal() -> io::Result<()> {
    oriel_os::Stop::listen()?.asked().await;
    Ok(())
}

async fn bind(ip: IpAddr, port: Option<u16>) -> Result<TcpListener> {
    match oriel_net::listen(ip, port, DEFAULT_PORT).await {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            anyhow::bail!("{error}. Stop what listens there, or choose another with --port")
        }
        bound => Ok(bound?),
    }
}

fn router(shared: &Arc<Shared>, base: &str) -> Router {
    let body_bytes = shared.toolbox.context().config().limits().body_bytes;
    let at = |path: &str| format!("{base}{path}");
    // A route in here needs the token.
    let guarded = Router::new()
        .route_service(&at(MCP_PATH), mcp_service(shared, body_bytes))
        .route(&at("api/tools"), get(tools::list))
        .route(&at("api/tools/{name}"), post(tools::call))
        .route(&at("api/sessions"), get(sessions::export))
        .route(&at("events"), post(ingest::post).get(socket::subscribe))
        .layer(from_fn_with_state(shared.clone(), access::require_token));
    guarded
        .merge(crate::panel::routes(shared, base))
        .fallback(async || ApiError::not_found("there is nothing at this path"))
        .layer(DefaultBodyLimit::max(body_bytes))
        .layer(shared.access.cors())
        .layer(from_fn_with_state(shared.clone(), access::guard))
        .with_state(shared.clone())
}

fn mcp_service(shared: &Shared, body_bytes: usize) -> StreamableHttpService<Handler, LocalSessionManager> {
    // The guard has checked `Host` and `Origin` already.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_json_response(true)
        .with_max_request_body_bytes(body_bytes)
        .with_cancellation_token(shared.stopping.child_token());
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(MCP_SESSION_IDLE_LIMIT);
    let toolbox = shared.toolbox.clone();
    // The person who started the server chose its project and config, so a client's roots do not.
    StreamableHttpService::new(move || Ok(Handler::new(toolbox.clone(), None)), Arc::new(sessions), config)
}
