//! A connection that carries messages as they are written. [`Client`](super::Client) reads them into types,
//! which drops what it does not know, and so cannot show what a server really said.

use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use oriel_wire::message::Message;
use oriel_wire::{MAX_FRAME_BYTES, SseParser};
use reqwest::{RequestBuilder, Response};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::timeout;
use url::Url;

use super::{ClientError, PARTING_LIMIT, Process, Server, failed};
use crate::fetch::{http_client, root_cause};
use crate::is_event_stream;

const SESSION_HEADER: &str = "mcp-session-id";
const QUEUED_MESSAGES: usize = 64;
const SHOWN_BODY_BYTES: usize = 16 << 10;

type Incoming = Result<String, ClientError>;
/// Set on an HTTP request. A value is encoded if it has to be.
type Headers<'a> = &'a [(String, String)];

/// Over stdio, Streamable HTTP or HTTP+SSE. Dropping it ends a server that it started.
pub struct Link {
    transport: Transport,
    /// What comes on stdout, or on a GET stream.
    standing: Receiver<Incoming>,
    /// What comes in the response to the last request's POST.
    current: Option<Receiver<Incoming>>,
    readers: JoinSet<()>,
}

enum Transport {
    Stdio { process: Box<Process>, stdin: ChildStdin },
    Http(Http),
}

struct Http {
    client: reqwest::Client,
    url: Url,
    session: Arc<OnceLock<HeaderValue>>,
    standing: Sender<Incoming>,
    /// HTTP+SSE, where every reply comes on the GET stream.
    is_legacy_sse: bool,
}

impl Link {
    /// Starts the server if it is a command, and sends nothing. It needs a Tokio runtime.
    pub fn open(server: &Server) -> Result<Self, ClientError> {
        let ((sender, standing), mut readers) = (channel(QUEUED_MESSAGES), JoinSet::new());
        let transport = match server {
            Server::Command(launch) => {
                let (process, (stdout, stdin)) = Process::spawn(launch)?;
                readers.spawn(read_lines(stdout, sender));
                Transport::Stdio { process: process.into(), stdin }
            }
            Server::Url(upstream) => Transport::Http(Http {
                client: http_client(upstream)?,
                url: upstream.url().clone(),
                session: Arc::default(),
                standing: sender,
                is_legacy_sse: false,
            }),
        };
        Ok(Self { transport, standing, current: None, readers })
    }

    /// Sends a request. Its response is among what [`Self::receive`] gives.
    pub async fn ask(&mut self, message: &str, headers: Headers<'_>) -> Result<(), ClientError> {
        let http = match &self.transport {
            Transport::Http(http) if !http.is_legacy_sse => http,
            _ => return self.tell(message, headers).await,
        };
        let (post, session) = (http.post(message, headers), http.session.clone());
        let (sender, current) = channel(QUEUED_MESSAGES);
        self.current = Some(current);
        while self.readers.try_join_next().is_some() {}
        // The server may ask something on another stream before it sends this one's head.
        self.readers.spawn(async move {
            let read = async {
                let response = post.send().await.map_err(unreachable)?;
                if let Some(id) = response.headers().get(SESSION_HEADER) {
                    session.get_or_init(|| id.clone());
                }
                read_body(response, &sender, None).await?;
                Err(failed("the server ended its response without a reply"))
            };
            tokio::select! {
                ending = read => drop(sender.send(ending).await),
                () = sender.closed() => {}
            }
        });
        Ok(())
    }

    /// Sends a notification or a response.
    pub async fn tell(&mut self, message: &str, headers: Headers<'_>) -> Result<(), ClientError> {
        match &mut self.transport {
            // If the server has gone, `receive` says how.
            Transport::Stdio { stdin, .. } => {
                drop(stdin.write_all((message.replace(['\r', '\n'], " ") + "\n").as_bytes()).await);
            }
            Transport::Http(http) => {
                let status = http.post(message, headers).send().await.map_err(unreachable)?.status();
                if !status.is_success() {
                    return Err(failed(format!("the server answered HTTP {status}")));
                }
            }
        }
        Ok(())
    }

    /// The next line or event, which need not be JSON-RPC.
    pub async fn receive(&mut self) -> Incoming {
        let next = match &mut self.current {
            Some(current) => tokio::select! {
                next = current.recv() => next,
                next = self.standing.recv() => next,
            },
            None => self.standing.recv().await,
        };
        let said = match (next, &mut self.transport) {
            (Some(next), _) => return next,
            (None, Transport::Stdio { process, .. }) => process.parting_words().await,
            (None, Transport::Http(_)) => None,
        };
        Err(failed(said.unwrap_or_else(|| "the server left before it answered".into())))
    }

    /// Opens the GET stream on which a legacy Streamable HTTP server may send requests, if it has one.
    pub async fn listen(&mut self, headers: Headers<'_>) {
        let Transport::Http(http @ Http { is_legacy_sse: false, .. }) = &self.transport else { return };
        let (get, sender) = (http.request(Method::GET, headers), http.standing.clone());
        let (opened, is_open) = oneshot::channel::<()>();
        self.readers.spawn(async move {
            let response = get.send().await;
            drop(opened);
            if let Some(stream) = response.ok().filter(|it| it.status().is_success()) {
                let _ = read_body(stream, &sender, None).await;
            }
        });
        // Some servers send no head until they have an event.
        let _ = timeout(PARTING_LIMIT, is_open).await;
    }

    /// Changes to the HTTP+SSE transport of 2024-11-05. False if the server does not offer it.
    pub async fn fall_back_to_sse(&mut self) -> bool {
        let Transport::Http(http) = &mut self.transport else { return false };
        let (get, sender) = (http.request(Method::GET, &[]), http.standing.clone());
        let (named, endpoint) = oneshot::channel();
        self.readers.spawn(async move {
            let Some(stream) =
                get.send().await.ok().filter(|it| it.status().is_success() && is_event_stream(it.headers()))
            else {
                return;
            };
            let ending = read_body(stream, &sender, Some(named)).await;
            let _ = sender.send(ending.and(Err(failed("the server closed its stream")))).await;
        });
        let endpoint = timeout(10 * PARTING_LIMIT, endpoint).await.ok().and_then(Result::ok);
        // Another origin would be given the headers.
        let Some(url) =
            endpoint.and_then(|it| http.url.join(&it).ok()).filter(|it| it.origin() == http.url.origin())
        else {
            return false;
        };
        (http.url, http.is_legacy_sse, self.current) = (url, true, None);
        true
    }

    /// Closes the server's stdin or its HTTP session, and gives it a moment to end by itself.
    pub async fn close(self, headers: Headers<'_>) {
        match self.transport {
            Transport::Stdio { mut process, stdin } => {
                drop(stdin);
                let _ = timeout(PARTING_LIMIT, process.child.wait()).await;
            }
            Transport::Http(http) if http.session.get().is_some() => {
                let _ = timeout(PARTING_LIMIT, http.request(Method::DELETE, headers).send()).await;
            }
            Transport::Http(_) => {}
        }
    }
}

impl Http {
    fn request(&self, method: Method, headers: Headers<'_>) -> RequestBuilder {
        let mut request = self
            .client
            .request(method, self.url.clone())
            .header(ACCEPT, "application/json, text/event-stream");
        if let Some(session) = self.session.get() {
            request = request.header(SESSION_HEADER, session);
        }
        headers.iter().fold(request, |request, (name, value)| request.header(name, encoded(value)))
    }

    fn post(&self, message: &str, headers: Headers<'_>) -> RequestBuilder {
        self.request(Method::POST, headers).header(CONTENT_TYPE, "application/json").body(message.to_owned())
    }
}

/// As *Streamable HTTP › Value Encoding* has it.
fn encoded(value: &str) -> String {
    let is_plain = value.bytes().all(|it| matches!(it, b' '..=b'~')) && value.trim() == value;
    if is_plain && !(value.starts_with("=?base64?") && value.ends_with("?=")) {
        return value.into();
    }
    format!("=?base64?{}?=", BASE64_STANDARD.encode(value))
}

async fn read_lines(stdout: ChildStdout, sender: Sender<Incoming>) {
    let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
    while let Ok(length @ 1..) = (&mut stdout).take(MAX_FRAME_BYTES as u64).read_until(b'\n', &mut line).await
    {
        let text = if length < MAX_FRAME_BYTES { Ok(text_of(&line)) } else { Err(too_large()) };
        line.clear();
        if sender.send(text).await.is_err() {
            break;
        }
    }
}

async fn read_body(
    mut response: Response,
    sender: &Sender<Incoming>,
    mut endpoint: Option<oneshot::Sender<String>>,
) -> Result<(), ClientError> {
    let (status, is_stream) = (response.status(), is_event_stream(response.headers()));
    let (mut events, mut body) = (SseParser::default(), Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        let mut rest = &chunk[..];
        while is_stream && let Some(event) = events.next_event(&mut rest) {
            let text = text_of(event.data.kept());
            if event.data.size() > MAX_FRAME_BYTES as u64 {
                return Err(too_large());
            } else if let Some(named) = endpoint.take_if(|_| event.kind == b"endpoint") {
                let _ = named.send(text);
            } else {
                let _ = sender.send(Ok(text)).await;
            }
        }
        body.extend_from_slice(rest);
        if body.len() > MAX_FRAME_BYTES {
            return Err(too_large());
        }
    }
    let text = text_of(&body);
    // A modern error rides on a 400 or a 404.
    if status != StatusCode::OK && Message::parse(&text).is_none_or(|it| it.id.is_none()) {
        let shown = text[..text.floor_char_boundary(SHOWN_BODY_BYTES)].trim();
        return Err(failed(format!("the server answered HTTP {status} {shown}").trim_end()));
    }
    let _ = sender.send(Ok(text)).await;
    Ok(())
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').into()
}

fn unreachable(error: reqwest::Error) -> ClientError {
    failed(format!("could not reach the server: {}", root_cause(&error.without_url())))
}

fn too_large() -> ClientError {
    failed(format!("the server sent a message of more than {} MiB", MAX_FRAME_BYTES >> 20))
}
