//! `oriel proxy`: stands in front of an HTTP server, and records what passes.
//!
//! The forwarding thread only copies bytes into the recorder's queue. Decoding, parsing, grouping and
//! scrubbing happen on the recorder's thread.

mod advice;
mod body;
mod caller;
mod credentials;
mod exchange;
mod port;
mod queue;
mod sessions;
mod source;

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use oriel_net::{AddedHeader, Guard, ReverseProxy, Upstream};
use oriel_os::Stop;
use oriel_store::{About, Home, Transport, Writer};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use url::Position;

pub use self::credentials::Credentials;
use self::credentials::{Query, without_credentials};
use self::queue::{Event, Queue};
use self::sessions::Sessions;
use self::source::ProxySource;
use oriel_store::recorder::Recorder;

/// The server to stand in front of, where to listen, and whom to let in.
pub struct ProxyOptions {
    pub url: String,
    pub name: Option<String>,
    pub host: IpAddr,
    /// `None` for a named proxy's own port, or else any.
    pub port: Option<u16>,
    /// Each as `Name: value`.
    pub headers: Vec<String>,
    pub allowed_hosts: Vec<String>,
    pub allowed_origins: Vec<String>,
    pub call_timeout: Duration,
}

/// Why the proxy could not start.
#[derive(Debug, thiserror::Error)]
pub enum ProxyError {
    #[error(transparent)]
    Setting(#[from] oriel_net::Error),
    #[error("port {0} is in use. Stop what listens there, or choose another with --port")]
    PortInUse(u16),
    #[error(
        "port {0}, which the proxy {1:?} keeps, is in use. Stop what listens there, or choose another with --port"
    )]
    OwnPortInUse(u16, String),
    #[error("cannot listen on {0}")]
    Listen(SocketAddr, #[source] io::Error),
    #[error("the URL is the proxy's own; --port must differ from the server's port")]
    Loop,
    #[error("could not start the proxy")]
    Start(#[from] io::Error),
}

/// A proxy that listens. Clients that connect wait until it is [`run`](Self::run).
pub struct Proxy {
    /// What a client uses in place of the server's URL.
    pub url: String,
    /// The server's URL, without credentials.
    pub server_url: String,
    forwarder: ReverseProxy,
    listener: TcpListener,
    stop: Stop,
    recorder: Recorder<Event>,
    runtime: Runtime,
}

impl Proxy {
    /// Binds the port and starts the recorder, but forwards nothing yet.
    pub fn listen(options: ProxyOptions, home: &Home, writer: Writer) -> Result<Self, ProxyError> {
        let headers =
            options.headers.iter().map(|line| line.parse()).collect::<Result<Vec<AddedHeader>, _>>()?;
        let upstream = Upstream::new(&options.url, headers)?;
        let forwarder = ReverseProxy::new(upstream.clone(), guard(&options, &upstream)?)?;
        let listener = port::listen(options.host, options.port, options.name.as_deref(), home)?;
        let mut address = listener.local_addr()?;
        if upstream.leads_to(address) {
            return Err(ProxyError::Loop);
        }
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let server = upstream.url();

        // One thread: a hand-over between threads would cost more than the copying does.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let _entered = runtime.enter();
        listener.set_nonblocking(true)?;

        let query = if server.query().is_some() { Query::Secret } else { Query::Judged };
        let server_url = upstream.origin() + &server[Position::BeforePath..Position::AfterQuery];
        let server_url = without_credentials(&server_url, query);
        let about = About {
            transport: Transport::Http,
            call_timeout_ms: options.call_timeout.as_millis().try_into().unwrap_or(u64::MAX),
            url: Some(server_url.clone()),
            ..About::default()
        };
        let sessions =
            Sessions::new(options.name, server[Position::BeforeHost..Position::AfterPort].into(), about);
        let source = ProxySource::new(sessions, query, server_url.clone());
        Ok(Self {
            url: format!("http://{address}{}", server.path()),
            server_url,
            forwarder,
            listener: TcpListener::from_std(listener)?,
            stop: Stop::listen()?,
            recorder: Recorder::start(writer, move || source, |line| tell(line.trim_end()))?,
            runtime,
        })
    }

    /// Serves until SIGINT or SIGTERM, and returns once the recordings are stored.
    pub fn run(self) {
        let signal = self.runtime.block_on(async {
            tokio::select! {
                never = self.forwarder.serve(self.listener, Arc::new(Queue(self.recorder.clone()))) => match never {},
                signal = self.stop.asked() => signal,
            }
        });
        // The recording ends first, or the connections that close next would look like clients cancelling.
        self.recorder.push(Event::Stopped(signal), &[]);
        self.recorder.finish();
        self.runtime.shutdown_background();
    }
}

fn guard(options: &ProxyOptions, upstream: &Upstream) -> Result<Guard, oriel_net::Error> {
    let mut guard = Guard::listening_on(options.host);
    options.allowed_hosts.iter().try_for_each(|host| guard.allow_host(host))?;
    options.allowed_origins.iter().try_for_each(|origin| guard.allow_origin(origin))?;
    // A local page could as well call the server itself, which sees its `Origin` either way.
    if !upstream.lends_credentials() {
        guard.allow_loopback_origins();
    }
    Ok(guard)
}

/// Traffic does not depend on anyone reading stderr.
fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
