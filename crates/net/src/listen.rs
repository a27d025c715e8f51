//! Choosing the port to listen on.

use std::io::{self, ErrorKind};
use std::net::IpAddr;

use tokio::net::TcpListener;

/// Listens on `port`. Without one it tries `usual`, and takes any free port if that is in use.
pub async fn listen(ip: IpAddr, port: Option<u16>, usual: u16) -> io::Result<TcpListener> {
    match TcpListener::bind((ip, port.unwrap_or(usual))).await {
        Err(error) if error.kind() == ErrorKind::AddrInUse && port.is_none() => {
            TcpListener::bind((ip, 0)).await
        }
        bound => bound,
    }
}
