//! The Host and Origin guard, the streaming reverse proxy and the MCP client. Nothing here knows of recordings.

mod client;
mod coding;
mod dial;
mod fetch;
mod guard;
pub mod har;
mod listen;
mod local;
mod proxy;
mod tls;
mod upstream;

pub use client::{Client, ClientError, Launch, Server};
pub use coding::Decoder;
pub use fetch::{Http, Reply, fetch_text, post_json};
pub use guard::{Guard, Refusal};
pub use listen::listen;
pub use local::{is_local, is_loopback};
pub use proxy::{Closure, Event, Observer, ReverseProxy, accept, is_event_stream};
pub use upstream::{AddedHeader, Upstream};

/// A setting that cannot be used. No message repeats a URL or a header value, which may be secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the server's URL is not valid: {0}")]
    Url(String),
    #[error("a header is not valid: {0}")]
    Header(String),
    #[error("`{0}` is not an origin, such as http://localhost:6274")]
    Origin(String),
    #[error("`{0}` is not a host name or an IP address")]
    Host(String),
    #[error("HTTPS_PROXY must be the URL of an HTTP proxy, such as http://proxy.example.com:3128")]
    Gateway,
    #[error("cannot set up TLS: {0}")]
    Tls(String),
}
