//! The listening socket. A client's config holds the port, so a named proxy keeps it.

use std::error::Error;
use std::hash::BuildHasher;
use std::io::{ErrorKind, Write};
use std::net::{IpAddr, TcpListener};
use std::ops::Range;
use std::path::Path;

use oriel_store::Home;
use rustc_hash::FxBuildHasher;

use super::ProxyError;

const FOLDER: &str = "ports";
/// Below the ports that systems hand to outgoing connections, one of which could take a resting proxy's.
const NAMED_PORTS: Range<u16> = 20_000..30_000;

pub(super) fn listen(
    host: IpAddr,
    port: Option<u16>,
    name: Option<&str>,
    home: &Home,
) -> Result<TcpListener, ProxyError> {
    let Some(name) = name else { return bind(host, port.unwrap_or(0)) };
    let file_name: String = url::form_urlencoded::byte_serialize(format!("{name}.port").as_bytes()).collect();
    let kept = read_port(&home.path().join(FOLDER).join(&file_name));
    let listener = match (port, kept) {
        (Some(port), _) => bind(host, port)?,
        (None, Some(port)) => bind(host, port).map_err(|error| match error {
            ProxyError::PortInUse(port) => ProxyError::OwnPortInUse(port, name.into()),
            error => error,
        })?,
        (None, None) => bind_new(host, name, home)?,
    };
    let port = listener.local_addr()?.port();
    if kept != Some(port)
        && let Err(error) = keep(home, &file_name, port)
    {
        super::tell(&format!("oriel: cannot keep this port for the next start: {error}"));
    }
    Ok(listener)
}

fn bind(host: IpAddr, port: u16) -> Result<TcpListener, ProxyError> {
    TcpListener::bind((host, port)).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => ProxyError::PortInUse(port),
        _ => ProxyError::Listen((host, port).into(), error),
    })
}

/// The name picks where the search starts, so the port stays the same even where it cannot be written down.
fn bind_new(host: IpAddr, name: &str, home: &Home) -> Result<TcpListener, ProxyError> {
    let files = home.path().join(FOLDER).read_dir().into_iter().flatten().flatten();
    let taken: Vec<u16> = files.filter_map(|file| read_port(&file.path())).collect();
    let start = FxBuildHasher.hash_one(name) as usize % NAMED_PORTS.len();
    let ports = NAMED_PORTS.cycle().skip(start).take(NAMED_PORTS.len()).filter(|port| !taken.contains(port));
    let mut tries = ports.map(|port| bind(host, port));
    tries.find(|bound| !matches!(bound, Err(ProxyError::PortInUse(_)))).unwrap_or_else(|| bind(host, 0))
}

fn read_port(file: &Path) -> Option<u16> {
    std::fs::read_to_string(file).ok()?.trim().parse().ok()
}

fn keep(home: &Home, file_name: &str, port: u16) -> Result<(), Box<dyn Error>> {
    let mut file =
        Home::private_file().create(true).truncate(true).open(home.folder(FOLDER)?.join(file_name))?;
    Ok(writeln!(file, "{port}")?)
}
