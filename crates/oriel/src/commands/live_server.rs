//! The options that `render` and `capture-fixture` share: which call, of which server.

use anyhow::{Result, bail};
use oriel_net::{Launch, Server, Upstream};

// clap repeats a value that it refuses, so the URL and the headers are checked later.
#[derive(clap::Args)]
pub struct CallSource {
    /// A recorded call's id, or last for the newest tool call
    #[arg(long, value_name = "ID", conflicts_with_all = ["server", "tool"])]
    pub call: Option<String>,
    /// The program of a stdio server
    #[arg(long, value_name = "CMD", group = "server", requires = "tool")]
    command: Option<String>,
    /// One argument for that program; it may start with a dash
    #[arg(long = "arg", value_name = "ARG", allow_hyphen_values = true, requires = "command")]
    args: Vec<String>,
    /// The URL of a Streamable HTTP server
    #[arg(long, group = "server", requires = "tool")]
    url: Option<String>,
    /// Set a header on every request to a URL
    #[arg(long = "header", short = 'H', value_name = "NAME: VALUE")]
    pub headers: Vec<String>,
    /// The server's tool to call
    #[arg(long, requires = "server")]
    tool: Option<String>,
    /// The tool's arguments: JSON or @FILE
    #[arg(long, value_name = "JSON")]
    pub tool_args: Option<String>,
}

impl CallSource {
    /// The id of the recorded call, if one is given.
    pub fn recorded(&self, context: &oriel_tool::Context) -> Result<Option<i64>> {
        let id = |call| super::call_id(&oriel_traffic::tools::store(context)?, call, "method:tools/call");
        self.call.as_deref().map(id).transpose()
    }

    /// The live server and its tool, if they are given.
    pub fn server(&self) -> Result<Option<(Server, &str)>> {
        let server = match (&self.command, &self.url) {
            (Some(program), _) => Server::Command(Launch::new(program, &self.args)),
            (None, Some(url)) => server_at(url, &self.headers)?,
            (None, None) => return Ok(None),
        };
        Ok(self.tool.as_deref().map(|tool| (server, tool)))
    }

    pub fn has_url(&self) -> bool {
        self.url.is_some()
    }
}

/// Header lines with `${NAME}` filled in here, so that a credential need not show in the list of processes.
pub fn filled_in(headers: &[String]) -> Result<Vec<String>> {
    headers.iter().map(|line| oriel_recordings::with_variables(line)).collect()
}

pub fn server_at(url: &str, headers: &[String]) -> Result<Server> {
    let headers = filled_in(headers)?.iter().map(|line| line.parse()).collect::<Result<Vec<_>, _>>()?;
    Ok(Server::Url(Box::new(Upstream::new(url, headers)?)))
}

/// Browsers and servers run in process groups of their own, which a terminal's Ctrl-C does not reach. Dropping
/// the work ends them.
pub async fn until_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let stop = oriel_os::Stop::listen()?;
    tokio::select! {
        outcome = work => outcome,
        signal = stop.asked() => bail!("interrupted by {signal}"),
    }
}
