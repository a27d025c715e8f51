use std::io::{self, Write};
use std::net::{AddrParseError, IpAddr, Ipv4Addr};

use anyhow::Result;
use oriel_store::Home;
use oriel_traffic::proxy::{self, ProxyOptions};

use crate::terminal::tell;

// clap repeats a value that it refuses, so the URL and the headers are checked later.
#[derive(clap::Args)]
pub struct Proxy {
    /// The server's URL, such as https://mcp.example.com/mcp
    url: String,
    #[command(flatten)]
    recording: super::Recording,
    #[command(flatten)]
    telemetry: super::telemetry::Telemetry,
    /// The port to listen on [default: the one that this --name had before, or any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Set a header on every request; its value is never recorded. ${NAME} is read from the environment
    #[arg(long = "header", short = 'H', value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = parse_address)]
    host: IpAddr,
    /// Also answer to this host name, such as host.docker.internal
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Also accept web pages of this origin, such as https://app.example.com
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
}

impl Proxy {
    pub fn run(self) -> Result<()> {
        let options = ProxyOptions {
            url: self.url,
            name: self.recording.name,
            host: self.host,
            port: self.port,
            headers: super::live_server::filled_in(&self.headers)?,
            allowed_hosts: self.allow_host,
            allowed_origins: self.allow_origin,
            call_timeout: self.recording.call_timeout,
        };
        let home = Home::from_env()?;
        self.telemetry.around(home.clone(), |writer| {
        let proxy = proxy::Proxy::listen(options, &home, writer)?;
        if !self.host.is_loopback() {
            tell("oriel: the proxy has no login. Whoever reaches it can call the server, with what it adds.");
        }
        tell(&format!(
            "oriel: recording {} until Ctrl-C. Give your client this URL instead:",
            proxy.server_url
        ));
        writeln!(io::stdout(), "{}", proxy.url)?;
        proxy.run();
        Ok(())
        })
    }
}

fn parse_address(text: &str) -> Result<IpAddr, AddrParseError> {
    if text.eq_ignore_ascii_case("localhost") {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    text.trim_matches(['[', ']']).parse()
}
