//! One file for each subcommand.

mod call;
mod calls;
mod capture_fixture;
mod check;
mod completions;
mod demo;
mod dev_server;
mod diff;
mod doctor;
mod export;
mod findings;
mod frames;
mod import;
mod library;
mod lint;
mod live_server;
mod mcp;
mod mock;
mod open;
mod pin;
mod project;
mod proxy;
mod prune;
mod recordings;
mod reference;
mod render;
mod replay;
mod scan;
mod serve;
mod sessions;
mod show;
mod skills;
mod stats;
mod tap;
mod telemetry;
mod wrap;

use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};

use oriel_store::{CallQuery, Cursor, FILTER_HELP, Filter, Home, Store, Writer, units};
use oriel_tool::Options;

#[derive(Subcommand)]
pub enum Command {
    /// Record a built-in client and its servers, and show their calls live in the panel
    Demo(demo::Demo),
    #[command(name = oriel_traffic::demo::SERVER_COMMAND, hide = true)]
    DemoServer { name: String },
    /// Run a stdio server, and record what it and its client say
    Tap(tap::Tap),
    /// Stand in front of an HTTP server, and record what it and its clients say
    Proxy(proxy::Proxy),
    /// Put the tap in front of the stdio servers in your MCP clients' configs
    Wrap(wrap::Wrap),
    /// Take the tap out of your MCP clients' configs again
    Unwrap(wrap::Wrap),
    /// Check the browser, store, ports, project and client configs, or an HTTP server's sign-in
    Doctor(doctor::Doctor),
    /// List recorded sessions
    #[command(after_help = FILTER_HELP)]
    Sessions(sessions::Sessions),
    /// List recorded calls
    #[command(after_help = FILTER_HELP)]
    Calls(calls::Calls),
    /// Show one call: its request, response, progress and nearby stderr
    Show(show::Show),
    /// List a session's frames as they crossed the wire
    #[command(after_help = FILTER_HELP)]
    Frames(frames::Frames),
    /// Show each tool's calls, failures, latency, result sizes and cost in tokens
    #[command(after_help = FILTER_HELP)]
    Stats(stats::Stats),
    /// Say what is wrong in a recording, worst first
    Check(check::Check),
    /// Send a recording's requests to a server again, and compare the results
    Replay(replay::Replay),
    /// Be a recorded server, over stdio or HTTP
    Mock(mock::Mock),
    /// Compare two sessions: tools, results, error rates and latency
    Diff(diff::Diff),
    /// Write recordings as JSON Lines or HAR, or send them to an OpenTelemetry collector
    #[command(after_help = FILTER_HELP)]
    Export(export::Export),
    /// Add the sessions of an export to the store
    Import(import::Import),
    /// Keep a session when old recordings are dropped
    Pin(pin::Pin),
    /// Let a pinned session be dropped again
    Unpin(pin::Pin),
    /// Delete recordings, and overwrite them on disk
    #[command(after_help = FILTER_HELP)]
    Prune(prune::Prune),
    /// Render an MCP Apps panel as a real host would
    Render(Box<render::Render>),
    /// Save a tool's result as a panel's fixture
    CaptureFixture(capture_fixture::CaptureFixture),
    /// List an Angular project's routes, components, signals, providers, pipes or stores, from source
    Scan(scan::Scan),
    /// Check an Angular project's templates, pipes and routes
    Lint(lint::Lint),
    /// Serve the panel, the API and MCP over HTTP
    Serve(serve::Serve),
    /// Open the panel of the running server, through a new one-time link
    Open(open::Open),
    /// Serve Oriel's tools to an agent, as MCP over stdio
    Mcp(mcp::Mcp),
    /// Run any of Oriel's tools, and print its answer as JSON
    Call(call::Call),
    /// Write agent skills, one for each of Oriel's prompts
    Skills(skills::Skills),
    /// Print a shell's completion script
    Completions(completions::Completions),
    #[command(hide = true, subcommand)]
    Library(library::Library),
    #[command(hide = true)]
    Reference(reference::Reference),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Demo(command) => command.run(),
            Self::DemoServer { name } => Ok(oriel_traffic::demo::serve(&name)?),
            Self::Tap(command) => command.run(),
            Self::Proxy(command) => command.run(),
            Self::Wrap(command) => command.wrap(),
            Self::Unwrap(command) => command.unwrap(),
            Self::Doctor(command) => command.run(),
            Self::Sessions(command) => command.run(),
            Self::Calls(command) => command.run(),
            Self::Show(command) => command.run(),
            Self::Frames(command) => command.run(),
            Self::Stats(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Replay(command) => command.run(),
            Self::Mock(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Pin(command) => command.run(true),
            Self::Unpin(command) => command.run(false),
            Self::Prune(command) => command.run(),
            Self::Render(command) => command.run(),
            Self::CaptureFixture(command) => command.run(),
            Self::Scan(command) => command.run(),
            Self::Lint(command) => command.run(),
            Self::Open(command) => command.run(),
            Self::Serve(command) => command.run(),
            Self::Mcp(command) => command.run(),
            Self::Call(command) => command.run(),
            Self::Skills(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Library(command) => command.run(),
            Self::Reference(command) => command.run(),
        }
    }
}

/// The options of every command that records.
#[derive(Args)]
struct Recording {
    /// The server's name in recordings [default: its own, or one made from its command or URL]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Show a call as timed out after this long (seconds, or such as 2m) with no reply or progress
    #[arg(long, value_name = "DURATION", default_value = "30", value_parser = parse_timeout)]
    call_timeout: Duration,
}

/// The options of every command that reads.
#[derive(Args)]
struct Reading {
    /// Print JSON; a list is one object a line, whole
    #[arg(long)]
    json: bool,
    /// Show secrets in payloads instead of masking them
    #[arg(long)]
    reveal: bool,
}

#[derive(Args)]
struct FilterWords {
    /// Such as: run:last tool:search status:failed slower:500ms since:10m "some text"
    #[arg(value_name = "FILTER")]
    words: Vec<String>,
}

impl Reading {
    fn store(&self) -> Result<Store> {
        open_store(self.reveal)
    }
}

impl FilterWords {
    fn parse(&self) -> Result<Filter> {
        Ok(Filter::from_args(&self.words)?)
    }
}

fn filter_of_sessions(words: &[String]) -> Result<Filter> {
    Ok(Filter::of_session_args(words)?)
}

/// Masked by the rules of the project that the command runs in.
fn open_store(reveal: bool) -> Result<Store> {
    let store = oriel_traffic::tools::store(
        &project::Project::from_env().open_with(Options { reveal, ..Options::default() })?.context(),
    )?;
    if let Some(damaged) = oriel_store::SetAside::recent(store.home()) {
        crate::terminal::tell(&format!("oriel: {damaged}"));
    }
    Ok(store)
}

fn writer() -> Result<Writer> {
    Ok(Writer::new(Home::from_env()?, oriel_store::max_store_size()?))
}

/// A number, or `last`, which is `None`.
fn parse_id(text: &str) -> Result<Option<i64>> {
    let id = || {
        text.trim_start_matches('#')
            .parse()
            .map_err(|_| anyhow::anyhow!("\"{text}\" is neither an id nor last"))
    };
    (!text.eq_ignore_ascii_case("last")).then(id).transpose()
}

/// `last` is the newest call that the filter takes.
fn call_id(store: &Store, text: &str, filter: &str) -> Result<i64> {
    if let Some(id) = parse_id(text)? {
        return Ok(id);
    }
    let query = CallQuery { filter: &filter.parse()?, from: Cursor::NEWEST, limit: 1, time_limit: None };
    Ok(store.calls(query)?.calls.first().context("no call has been recorded yet")?.id)
}

/// A bare number is seconds.
fn parse_timeout(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let timeout = seconds.map_or_else(|| units::parse_duration(text), Ok)?;
    anyhow::ensure!(timeout >= Duration::from_millis(1), "it must be at least 1ms");
    Ok(timeout)
}
