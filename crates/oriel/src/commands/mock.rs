use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use oriel_recordings::mock::{self, Options, serve_http, serve_stdio};
use oriel_recordings::{Script, Source};

use super::project::block_on;
use super::recordings::{context, with_bar};
use crate::terminal::tell;

#[derive(clap::Args)]
pub struct Mock {
    /// A session's id, last, a filter that picks one session, or an export
    #[arg(value_name = "SESSION|FILE")]
    source: String,
    /// Serve Streamable HTTP on this loopback port instead of stdio, and print the URL; 0 picks a free one
    #[arg(long)]
    port: Option<u16>,
    /// Take as long as each call did
    #[arg(long)]
    latency: bool,
    /// Wait before each answer, or each of one tool or method: 200ms, or search=2s
    #[arg(long, value_name = "[NAME=]DURATION", value_parser = |text: &str| named(text, oriel_store::units::parse_duration))]
    delay: Vec<(Option<String>, Duration)>,
    /// Answer this share of requests with an error, or of one tool's or method's: 0.1, or search=1
    #[arg(long, value_name = "[NAME=]RATE", value_parser = |text: &str| named(text, parse_rate))]
    error_rate: Vec<(Option<String>, f64)>,
    /// The same seed fails the same requests
    #[arg(long, default_value = "0")]
    seed: u64,
    /// Match and serve secrets as they were recorded
    #[arg(long)]
    reveal: bool,
}

impl Mock {
    pub fn run(self) -> Result<()> {
        ensure!(
            self.source != "-" || self.port.is_some(),
            "stdin is for the client; name a file, or give --port"
        );
        let source = Source::named(&context(self.reveal)?, &[self.source])?;
        let script = with_bar("Reading", |watch| Script::read(source, None, watch))?;
        let log = |line: &str| tell(&format!("oriel: {line}"));
        let options = Options {
            latency: self.latency,
            delays: self.delay,
            error_rates: self.error_rate,
            seed: self.seed,
            log,
        };
        let (name, mock) = (script.server.clone(), mock::Mock::new(script, options)?);
        let Some(port) = self.port else { return serve_stdio(mock) };
        block_on(async {
            let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
            let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
            log(&format!("standing in for {name} until Ctrl-C, at:"));
            writeln!(io::stdout(), "http://{}/mcp", listener.local_addr()?)?;
            serve_http(mock, listener).await
        })
    }
}

fn named<T, E: Into<anyhow::Error>>(
    text: &str,
    parse: fn(&str) -> Result<T, E>,
) -> Result<(Option<String>, T)> {
    let (name, value) =
        text.rsplit_once('=').map_or((None, text), |(name, value)| (Some(name.into()), value));
    Ok((name, parse(value).map_err(Into::into)?))
}

fn parse_rate(text: &str) -> Result<f64> {
    text.parse().ok().filter(|rate| (0.0..=1.0).contains(rate)).context("a rate is a number from 0 to 1")
}
