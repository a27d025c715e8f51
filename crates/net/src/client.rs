//! An MCP client for a live server. It carries messages as they are written: an SDK's types would drop what they
//! do not know and round big numbers, and so could not show what a server really said.

mod headers;
mod inbox;
mod rejection;
mod remote;
mod stdio;

use std::sync::Arc;
use std::time::Duration;

use oriel_wire::message::{self, Message};
use oriel_wire::raw::{members, parse, with_member};
use oriel_wire::{LEGACY_VERSION, MAX_FRAME_BYTES, MODERN_VERSION};
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;

use self::inbox::{Answerer, Inbox};
use self::rejection::MODERN_CODES;
use self::remote::Remote;
pub use self::stdio::Launch;
use self::stdio::Process;
use crate::Upstream;

/// Long enough for `npx` or `uvx` to install a server first.
const ANSWER_LIMIT: Duration = Duration::from_secs(120);
/// An older server may leave `server/discover` unanswered.
const PROBE_LIMIT: Duration = Duration::from_secs(30);
const PARTING_LIMIT: Duration = Duration::from_millis(500);
const MAX_PAGES: usize = 200;
const NO_METHOD: &str = r#"{"jsonrpc":"2.0","error":{"code":-32601,"message":"Method not found"}}"#;

/// How to reach a server: a command to start, or a URL.
pub enum Server {
    Command(Launch),
    Url(Box<Upstream>),
}

/// The server said no, or no usable answer came.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ClientError {
    /// A JSON-RPC error.
    #[error("the server answered with error {code}: {message}")]
    Refused { code: i64, message: String },
    #[error("{0}")]
    Failed(String),
}

impl From<serde_json::Error> for ClientError {
    fn from(error: serde_json::Error) -> Self {
        failed(format!("cannot read the server's answer: {error}"))
    }
}

/// Requests may overlap. Dropping it ends a server that it started, with whatever that has started.
pub struct Client {
    inbox: Arc<Inbox>,
    remote: Option<Arc<Remote>>,
    process: Mutex<Option<Process>>,
    last_words: OnceCell<String>,
    tasks: JoinSet<()>,
    /// What each 2026-07-28 request of [`Self::request`] has in its `_meta`.
    meta: String,
    /// As last listed.
    tools: Mutex<Vec<Value>>,
    /// How long each request may take.
    pub limit: Duration,
}

impl Client {
    /// Connects as Oriel, in whichever era the server takes. `capabilities` are the client's.
    pub async fn connect(server: &Server, capabilities: Value) -> Result<Self, ClientError> {
        let open = || Self::open(server, Box::new(|_, _| NO_METHOD.into()));
        // `initialize` goes first: some older servers end at a request that they do not know.
        let mut legacy = open()?;
        let refusal = match legacy.initialize(&Self::own_opening(&capabilities)).await {
            Ok(()) => return Ok(legacy),
            Err(refusal) if legacy.may_be_modern(&refusal) => refusal,
            Err(error) => return Err(error),
        };
        legacy.close().await;
        let mut modern = open()?;
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": MODERN_VERSION,
            "io.modelcontextprotocol/clientCapabilities": capabilities,
            "io.modelcontextprotocol/clientInfo": own_info(),
        });
        modern.carry(meta.to_string());
        match timeout(PROBE_LIMIT, modern.request("server/discover", json!({}))).await {
            Ok(Ok(_)) => Ok(modern),
            Ok(Err(error @ ClientError::Refused { code, .. })) if MODERN_CODES.contains(&code) => Err(error),
            _ => Err(refusal),
        }
    }

    /// Starts the server if it is a command, and sends nothing. It needs a Tokio runtime.
    pub fn open(server: &Server, answer: Answerer) -> Result<Self, ClientError> {
        let ((sender, outgoing), mut tasks) = (mpsc::unbounded_channel(), JoinSet::new());
        let inbox = Arc::new(Inbox::new(sender, answer));
        let (process, remote) = match server {
            Server::Command(launch) => {
                (Some(Process::spawn(launch, inbox.clone(), outgoing, &mut tasks)?), None)
            }
            Server::Url(upstream) => {
                let remote = Arc::new(Remote::new(upstream, inbox.clone())?);
                tasks.spawn(remote.clone().tell_all(outgoing));
                (None, Some(remote))
            }
        };
        let (last_words, meta, tools) = Default::default();
        Ok(Self {
            inbox,
            remote,
            process: Mutex::new(process),
            last_words,
            tasks,
            meta,
            tools,
            limit: ANSWER_LIMIT,
        })
    }

    /// Oriel's own `initialize` request.
    pub fn own_opening(capabilities: &Value) -> String {
        let params = json!({ "protocolVersion": LEGACY_VERSION, "capabilities": capabilities, "clientInfo": own_info() });
        json!({ "jsonrpc": "2.0", "method": "initialize", "params": params }).to_string()
    }

    /// The handshake of the revisions up to 2025-11-25, with this request.
    pub async fn initialize(&mut self, request: &str) -> Result<(), ClientError> {
        let mut reply = self.exchange(request).await;
        if let Some(remote) = &self.remote {
            if remote.fall_back_to_sse(&mut self.tasks).await? {
                reply = self.exchange(request).await;
            } else if let Some(rejection) = remote.rejection.get() {
                return Err(rejection.error());
            }
        }
        let version = parse::<Value>(result_of(&reply?)?)?["protocolVersion"].as_str().map(String::from);
        let version =
            version.ok_or_else(|| failed("the server's answer to initialize has no protocolVersion"))?;
        let confirmation = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#.into();
        let Some(remote) = &self.remote else {
            self.inbox.tell(confirmation);
            return Ok(());
        };
        remote.version.get_or_init(|| version);
        self.in_time(|| "notifications/initialized".into(), remote.tell(confirmation)).await?;
        remote.listen(&mut self.tasks).await;
        Ok(())
    }

    /// Takes the place of the handshake from 2026-07-28 on. `meta` is a JSON object.
    pub fn carry(&mut self, meta: String) {
        self.meta = meta;
    }

    /// Sends a whole request under an id of its own, and gives the whole response.
    pub async fn exchange(&self, request: &str) -> Result<String, ClientError> {
        let method =
            || message::string(Message::parse(request).and_then(|it| it.method)).unwrap_or_default().into();
        self.in_time(method, self.reply_to(request)).await
    }

    async fn reply_to(&self, request: &str) -> Result<String, ClientError> {
        let (id, mut reply) = self.inbox.expect();
        let request = with_member(request, &["id"], &id.to_string());
        let reply = if let Some(remote) = &self.remote {
            let headers = headers::of_modern(&request, &self.tools.lock().await);
            tokio::select! {
                reply = &mut reply => reply.ok(),
                ending = remote.ask(request, headers) => Some(reply.try_recv().unwrap_or(ending)),
            }
        } else {
            let _ = self.inbox.outgoing.send(request);
            reply.await.ok()
        };
        match reply {
            Some(reply) => reply,
            None => Err(failed(self.last_words().await)),
        }
    }

    /// The response's `result`, as JSON. Fails on a JSON-RPC error, or if the server leaves or is too slow.
    pub async fn request(&self, method: &str, params: Value) -> Result<String, ClientError> {
        let params = if params.is_null() { json!({}) } else { params };
        let mut request = json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string();
        for (key, value) in members(&self.meta) {
            request = with_member(&request, &["params", "_meta", &key], value.get());
        }
        result_of(&self.exchange(&request).await?).map(String::from)
    }

    /// Every page of `tools`, `resources` or `prompts`.
    pub async fn list(&self, kind: &str) -> Result<Vec<Value>, ClientError> {
        let (mut all, mut params) = (Vec::new(), json!({}));
        for _ in 0..MAX_PAGES {
            let page: Value = parse(&self.request(&format!("{kind}/list"), params).await?)?;
            all.extend(page[kind].as_array().into_iter().flatten().cloned());
            let Some(cursor) = page["nextCursor"].as_str() else {
                if kind == "tools" && self.remote.is_some() {
                    self.tools.lock().await.clone_from(&all);
                }
                return Ok(all);
            };
            params = json!({ "cursor": cursor });
        }
        Err(failed(format!("the server's {kind}/list has more than {MAX_PAGES} pages")))
    }

    /// Whether the server has said so since this was last asked.
    pub fn have_tools_changed(&self) -> bool {
        self.inbox.take_tools_changed()
    }

    /// Closes the server's stdin or its HTTP session, and gives it a moment to end by itself.
    pub async fn close(mut self) {
        if let Some(remote) = &self.remote {
            remote.end_session().await;
        }
        self.tasks.shutdown().await;
        if let Some(process) = self.process.into_inner() {
            process.finish().await;
        }
    }

    /// Whether a server that takes only 2026-07-28 may have failed `initialize` so.
    fn may_be_modern(&self, failure: &ClientError) -> bool {
        match self.remote.as_deref() {
            Some(remote) if remote.speaks_sse() || remote.version.get().is_some() => false,
            Some(remote) if let Some(rejection) = remote.rejection.get() => rejection.suggests_modern(),
            _ => matches!(failure, ClientError::Refused { .. }),
        }
    }

    async fn in_time<T>(
        &self,
        method: impl FnOnce() -> String,
        answer: impl Future<Output = Result<T, ClientError>>,
    ) -> Result<T, ClientError> {
        let too_slow =
            |_| failed(format!("the server did not answer {} in {} s", method(), self.limit.as_secs_f64()));
        timeout(self.limit, answer).await.map_err(too_slow)?
    }

    async fn last_words(&self) -> &str {
        let said = async || self.process.lock().await.take()?.parting_words().await;
        let words = async || said().await.unwrap_or_else(|| "the server left before it answered".into());
        self.last_words.get_or_init(words).await
    }
}

fn result_of(reply: &str) -> Result<&str, ClientError> {
    let members = members(reply);
    let member = |key: &str| members.get(key).map(|&it| it.get());
    let Some(error) = member("error").filter(|&it| it != "null") else {
        return member("result").ok_or_else(|| failed("the server's answer has no result"));
    };
    let error: Value = parse(error)?;
    let message = error["message"].as_str().map_or_else(|| error.to_string(), String::from);
    Err(ClientError::Refused { code: error["code"].as_i64().unwrap_or(-32603), message })
}

fn own_info() -> Value {
    json!({ "name": "oriel", "version": env!("CARGO_PKG_VERSION") })
}

fn failed(cause: impl ToString) -> ClientError {
    ClientError::Failed(cause.to_string())
}

fn too_large() -> ClientError {
    failed(format!("the server sent a message of more than {} MiB", MAX_FRAME_BYTES >> 20))
}
