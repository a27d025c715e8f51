//! Choosing the port to listen on.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};

use tokio::net::TcpListener;

/// Listens on `port`. Without one it tries `usual`, and takes any free port if that is in use. An error names the
/// port.
pub async fn listen(ip: IpAddr, port: Option<u16>, usual: u16) -> io::Result<TcpListener> {
    let wanted = SocketAddr::new(ip, port.unwrap_or(usual));
    let error = match TcpListener::bind(wanted).await {
        Ok(listener) => return Ok(listener),
        Err(error) => error,
    };
    let why = match error.kind() {
        ErrorKind::AddrInUse if port.is_none() => return TcpListener::bind((ip, 0)).await,
        ErrorKind::AddrInUse => format!("port {} is in use", wanted.port()),
        _ => format!("cannot listen on {wanted}: {error}"),
    };
    Err(io::Error::new(error.kind(), why))
}
