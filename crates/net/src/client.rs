//! An MCP client for a live server, over stdio or Streamable HTTP.

mod link;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use oriel_mask::{KnownSecrets, StderrScrubber};
use oriel_os::Tree;
use rmcp::model::{ClientConfig, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::timeout;

pub use self::link::Link;
use crate::Upstream;
use crate::fetch::http_client;

/// Long enough for `npx` or `uvx` to install a server first.
const ANSWER_LIMIT: Duration = Duration::from_secs(120);
const PARTING_LIMIT: Duration = Duration::from_millis(500);
const STDERR_LINES: usize = 15;
const MAX_PAGES: usize = 200;

/// How to reach a server: a command to start, or a URL.
pub enum Server {
    Command(Launch),
    Url(Box<Upstream>),
}

/// How a stdio server is started.
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    /// Added to Oriel's own.
    pub env: Vec<(String, String)>,
    pub cwd: Option<PathBuf>,
}

impl Launch {
    /// With no variables added, and in this process's working folder.
    pub fn new(program: &str, args: &[String]) -> Self {
        Self { program: program.into(), args: args.into(), env: Vec::new(), cwd: None }
    }
}

/// The server said no, or no usable answer came.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// A JSON-RPC error.
    #[error("the server answered with error {code}: {message}")]
    Refused { code: i32, message: String },
    #[error("{0}")]
    Failed(String),
}

/// Dropping it ends a server that it started, with whatever that has started.
pub struct Client {
    service: RunningService<RoleClient, ClientConfig>,
    process: Mutex<Option<Process>>,
}

struct Process {
    child: Child,
    tree: Option<Tree>,
    last_lines: JoinHandle<Vec<String>>,
}

impl Client {
    /// `capabilities` are the client's, as in `initialize`.
    pub async fn connect(server: &Server, capabilities: Value) -> Result<Self, ClientError> {
        let config: ClientConfig = serde_json::from_value(json!({
            "protocolVersion": ProtocolVersion::LATEST_WITH_INITIALIZE,
            "capabilities": capabilities,
            "clientInfo": { "name": "oriel", "version": env!("CARGO_PKG_VERSION") },
        }))
        .map_err(failed)?;
        // `initialize` goes first: some older servers end at a request that they do not know.
        match Self::start(server, config.clone(), ClientLifecycleMode::Initialize).await {
            Err((true, refusal)) => {
                let modern =
                    ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
                Self::start(server, config, modern).await.map_err(|_| refusal)
            }
            outcome => outcome.map_err(|(_, error)| error),
        }
    }

    /// The error says whether the server was there to refuse.
    async fn start(
        server: &Server,
        config: ClientConfig,
        mode: ClientLifecycleMode,
    ) -> Result<Self, (bool, ClientError)> {
        let (started, mut process) = match server {
            Server::Command(launch) => {
                let (process, pipes) = Process::spawn(launch).map_err(|error| (false, error))?;
                (timeout(ANSWER_LIMIT, config.serve_with_lifecycle(pipes, mode)).await, Some(process))
            }
            Server::Url(upstream) => {
                let transport = StreamableHttpClientTransport::with_client(
                    http_client(upstream).map_err(|error| (false, error))?,
                    StreamableHttpClientTransportConfig::with_uri(upstream.url().as_str()),
                );
                (timeout(ANSWER_LIMIT, config.serve_with_lifecycle(transport, mode)).await, None)
            }
        };
        let cause = match started {
            Ok(Ok(service)) => return Ok(Self { service, process: Mutex::new(process) }),
            Ok(Err(error)) => error,
            Err(_) => return Err((false, too_slow("initialize"))),
        };
        let is_refusal =
            process.is_none() || matches!(cause, rmcp::service::ClientInitializeError::JsonRpcError(_));
        let said = match &mut process {
            Some(process) if !is_refusal => process.parting_words().await,
            _ => None,
        };
        Err((is_refusal, failed(said.unwrap_or_else(|| format!("could not connect to the server: {cause}")))))
    }

    /// Returns the response's `result`. Fails on a JSON-RPC error, or if the server leaves or is too slow.
    pub async fn request(&self, method: &str, params: Value) -> Result<Value, ClientError> {
        let request =
            serde_json::from_value(json!({ "method": method, "params": params })).map_err(failed)?;
        match timeout(ANSWER_LIMIT, self.service.send_request(request)).await.map_err(|_| too_slow(method))? {
            Ok(result) => serde_json::to_value(result).map_err(failed),
            Err(ServiceError::McpError(error)) => {
                Err(ClientError::Refused { code: error.code.0, message: error.message.into_owned() })
            }
            Err(ServiceError::TransportClosed) => {
                let process = self.process.lock().await.take();
                let said = match process {
                    Some(mut process) => process.parting_words().await,
                    None => None,
                };
                Err(failed(said.unwrap_or_else(|| format!("the server left before it answered {method}"))))
            }
            Err(error) => Err(failed(error)),
        }
    }

    /// Every page of `tools`, `resources` or `prompts`.
    pub async fn list(&self, kind: &str) -> Result<Vec<Value>, ClientError> {
        let (mut all, mut params) = (Vec::new(), json!({}));
        for _ in 0..MAX_PAGES {
            let page = self.request(&format!("{kind}/list"), params).await?;
            all.extend(page[kind].as_array().into_iter().flatten().cloned());
            let Some(cursor) = page["nextCursor"].as_str() else { return Ok(all) };
            params = json!({ "cursor": cursor });
        }
        Err(failed(format!("the server's {kind}/list has more than {MAX_PAGES} pages")))
    }

    /// Closes the server's stdin or its HTTP session, and gives it a moment to end by itself.
    pub async fn close(self) {
        let (service, mut process) = (self.service, self.process.into_inner());
        let _ = timeout(PARTING_LIMIT, service.cancel()).await;
        if let Some(process) = &mut process {
            let _ = timeout(PARTING_LIMIT, process.child.wait()).await;
        }
    }
}

impl Process {
    fn spawn(
        Launch { program, args, env, cwd }: &Launch,
    ) -> Result<(Self, (ChildStdout, ChildStdin)), ClientError> {
        let mut command = oriel_os::command(program);
        if let Some(cwd) = cwd {
            command.current_dir(cwd);
        }
        Tree::detach(&mut command)
            .args(args)
            .envs(env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = Command::from(command)
            .spawn()
            .map_err(|error| failed(format!("could not run {program}: {error}")))?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(failed("the server has no pipes"));
        };
        let tree = child.id().and_then(|id| Tree::of(id).ok());
        let secrets = StderrScrubber::new(KnownSecrets::from_process(
            oriel_os::variables().chain(env.iter().cloned()),
            args,
        ));
        Ok((Self { child, tree, last_lines: tokio::spawn(last_lines(stderr, secrets)) }, (stdout, stdin)))
    }

    /// How it ended, if it has.
    async fn parting_words(&mut self) -> Option<String> {
        let status = timeout(PARTING_LIMIT, self.child.wait()).await.ok()?.ok()?;
        let mut lines = vec![format!("the server ended before it answered ({status})")];
        lines.extend(timeout(PARTING_LIMIT, &mut self.last_lines).await.into_iter().flatten().flatten());
        Some(lines.join("\n"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(tree) = &self.tree {
            tree.terminate();
        }
    }
}

async fn last_lines(stderr: ChildStderr, mut secrets: StderrScrubber) -> Vec<String> {
    let (mut lines, mut kept) = (BufReader::new(stderr).split(b'\n'), VecDeque::new());
    while let Ok(Some(line)) = lines.next_segment().await {
        kept.push_back(String::from_utf8_lossy(&secrets.scrub(&line)).into_owned());
        if kept.len() > STDERR_LINES {
            kept.pop_front();
        }
    }
    kept.into()
}

fn failed(cause: impl ToString) -> ClientError {
    ClientError::Failed(cause.to_string())
}

fn too_slow(method: &str) -> ClientError {
    failed(format!("the server did not answer {method} in {} s", ANSWER_LIMIT.as_secs()))
}
