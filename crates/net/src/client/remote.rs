//! A server at a URL, over Streamable HTTP or the HTTP+SSE of 2024-11-05.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use oriel_wire::{MAX_FRAME_BYTES, SESSION_HEADER, SseParser, VERSION_HEADER};
use reqwest::{RequestBuilder, Response};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use url::Url;

use super::inbox::Inbox;
use super::rejection::Rejection;
use super::{ClientError, PARTING_LIMIT, failed, too_large};
use crate::fetch::{http_client, root_cause};
use crate::{Upstream, is_event_stream};

const ENDPOINT_LIMIT: Duration = Duration::from_secs(5);
const DEFAULT_RETRY_MS: u64 = 1000;
const MIN_RETRY_MS: u64 = 50;

pub(super) struct Remote {
    client: reqwest::Client,
    url: Url,
    inbox: Arc<Inbox>,
    session: OnceLock<HeaderValue>,
    /// Where HTTP+SSE takes messages. Every reply then comes on the GET stream.
    endpoint: OnceLock<Url>,
    /// What `initialize` agreed on.
    pub version: OnceLock<String>,
    /// The first, which tells what else to try if it was of `initialize`.
    pub rejection: OnceLock<Rejection>,
}

/// Where a stream that the server has closed is taken up again.
#[derive(Default)]
struct Resumption {
    last_id: Option<Vec<u8>>,
    retry_ms: Option<u64>,
}

/// Whose replies a body holds.
enum Stream {
    /// Those to the message that was posted.
    Own,
    /// Nobody's: it is the GET stream of Streamable HTTP.
    Standing,
    /// Everybody's, as in HTTP+SSE. It first names the endpoint.
    Shared(Option<oneshot::Sender<String>>),
}

impl Remote {
    pub fn new(upstream: &Upstream, inbox: Arc<Inbox>) -> Result<Self, ClientError> {
        let (session, endpoint, version, rejection) = Default::default();
        Ok(Self {
            client: http_client(upstream)?,
            url: upstream.url().clone(),
            inbox,
            session,
            endpoint,
            version,
            rejection,
        })
    }

    /// Sends a request, and reads its response into the inbox. It ends once no reply can come any more, or
    /// with an error that has no id, which in this response can only be about this request.
    pub async fn ask(&self, message: String, modern: Vec<(String, String)>) -> Result<String, ClientError> {
        if self.speaks_sse() {
            self.tell(message).await?;
            return std::future::pending().await;
        }
        let can_resume = modern.is_empty();
        let mut request =
            modern.into_iter().fold(self.post(message), |it, (name, value)| it.header(name, value));
        let mut resumption = Resumption::default();
        loop {
            let response = request.send().await.map_err(unreachable)?;
            if let Some(id) = response.headers().get(SESSION_HEADER) {
                self.session.get_or_init(|| id.clone());
            }
            let is_stream = response.status().is_success() && is_event_stream(response.headers());
            let ending = self.read_body(response, &mut resumption, Stream::Own).await;
            let last_id = resumption.last_id.as_deref().filter(|_| can_resume && is_stream);
            let last_id = match (ending, last_id) {
                (Ok(Some(error)), _) => return Ok(error),
                (_, Some(last_id)) => last_id,
                (ending, None) => {
                    return ending.and(Err(failed("the server ended its response without a reply")));
                }
            };
            sleep(Duration::from_millis(resumption.retry_ms.unwrap_or(DEFAULT_RETRY_MS).max(MIN_RETRY_MS)))
                .await;
            request = self.request(Method::GET).header("last-event-id", last_id);
        }
    }

    /// Sends a notification or a response.
    pub async fn tell(&self, message: String) -> Result<(), ClientError> {
        let response = self.post(message).send().await.map_err(unreachable)?;
        if !response.status().is_success() {
            self.read_body(response, &mut Resumption::default(), Stream::Own).await?;
        }
        Ok(())
    }

    pub async fn tell_all(self: Arc<Self>, mut outgoing: UnboundedReceiver<String>) {
        while let Some(message) = outgoing.recv().await {
            if let Err(error) = self.tell(message).await {
                self.inbox.fail_all(&error);
            }
        }
    }

    /// Opens the GET stream on which a Streamable HTTP server may send requests, if it has one.
    pub async fn listen(self: &Arc<Self>, tasks: &mut JoinSet<()>) {
        if self.speaks_sse() {
            return;
        }
        let (own, (opened, is_open)) = (self.clone(), oneshot::channel::<()>());
        tasks.spawn(async move {
            let stream = own.open_stream().await;
            drop(opened);
            if let Ok(Some(stream)) = stream {
                let _ = own.read_body(stream, &mut Resumption::default(), Stream::Standing).await;
            }
        });
        // Some servers send no head until they have an event.
        let _ = timeout(PARTING_LIMIT, is_open).await;
    }

    /// False if the server does not offer HTTP+SSE, or its answer to the POST rules that out.
    pub async fn fall_back_to_sse(self: &Arc<Self>, tasks: &mut JoinSet<()>) -> Result<bool, ClientError> {
        if !self.rejection.get().is_some_and(Rejection::suggests_sse) {
            return Ok(false);
        }
        let Some(stream) = timeout(ENDPOINT_LIMIT, self.open_stream()).await.unwrap_or(Ok(None))? else {
            return Ok(false);
        };
        let (own, (named, endpoint)) = (self.clone(), oneshot::channel());
        tasks.spawn(async move {
            let ending = own.read_body(stream, &mut Resumption::default(), Stream::Shared(Some(named))).await;
            own.inbox.fail_all(&ending.err().unwrap_or_else(|| failed("the server closed its stream")));
            own.inbox.close();
        });
        let Ok(Ok(endpoint)) = timeout(ENDPOINT_LIMIT, endpoint).await else { return Ok(false) };
        // Another origin would be given the headers.
        let url = self.url.join(&endpoint).ok().filter(|it| it.origin() == self.url.origin());
        let url =
            url.ok_or_else(|| failed("the server's event stream names an endpoint on another origin"))?;
        Ok(self.endpoint.set(url).is_ok())
    }

    pub fn speaks_sse(&self) -> bool {
        self.endpoint.get().is_some()
    }

    pub async fn end_session(&self) {
        if self.session.get().is_some() {
            let _ = timeout(PARTING_LIMIT, self.request(Method::DELETE).send()).await;
        }
    }

    /// Fails only if the server wants credentials for it.
    async fn open_stream(&self) -> Result<Option<Response>, ClientError> {
        let Ok(response) = self.request(Method::GET).send().await else { return Ok(None) };
        match response.status() {
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                Err(Rejection::new(status, response.headers(), b"").error())
            }
            status => Ok((status.is_success() && is_event_stream(response.headers())).then_some(response)),
        }
    }

    fn request(&self, method: Method) -> RequestBuilder {
        let url = self.endpoint.get().unwrap_or(&self.url).clone();
        let mut request =
            self.client.request(method, url).header(ACCEPT, "application/json, text/event-stream");
        if let Some(session) = self.session.get() {
            request = request.header(SESSION_HEADER, session);
        }
        if let Some(version) = self.version.get() {
            request = request.header(VERSION_HEADER, version);
        }
        request
    }

    fn post(&self, message: String) -> RequestBuilder {
        self.request(Method::POST).header(CONTENT_TYPE, "application/json").body(message)
    }

    /// Of [`Stream::Own`], it gives an error that has no id.
    async fn read_body(
        &self,
        mut response: Response,
        resumption: &mut Resumption,
        mut stream: Stream,
    ) -> Result<Option<String>, ClientError> {
        let (status, is_stream) = (response.status(), is_event_stream(response.headers()));
        let (mut events, mut body) = (SseParser::default(), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            let mut rest = &chunk[..];
            while is_stream && let Some(event) = events.next_event(&mut rest) {
                resumption.last_id = event.id.map(Vec::from).or(resumption.last_id.take());
                if event.data.size() > MAX_FRAME_BYTES as u64 {
                    self.inbox.fail_all(&too_large());
                } else if let Stream::Shared(endpoint) = &mut stream
                    && let Some(named) = endpoint.take_if(|_| event.kind == b"endpoint")
                {
                    let _ = named.send(String::from_utf8_lossy(event.data.kept()).into());
                } else if let Some(error) = self.inbox.take(event.data.kept()) {
                    match stream {
                        Stream::Own if status.is_success() => return Ok(Some(error)),
                        Stream::Shared(_) => self.inbox.blame(error),
                        _ => {}
                    }
                }
            }
            body.extend_from_slice(rest);
            if body.len() > MAX_FRAME_BYTES {
                return Err(too_large());
            }
        }
        resumption.retry_ms = events.retry_ms().or(resumption.retry_ms);
        // Whatever the status: a modern error rides on a 400 or a 404.
        let nameless = self.inbox.take(&body);
        if status == StatusCode::OK && !body.trim_ascii_start().starts_with(b"<") {
            return Ok(nameless);
        }
        let rejection = Rejection::new(status, response.headers(), &body);
        let error = rejection.error();
        let _ = self.rejection.set(rejection);
        Err(error)
    }
}

fn unreachable(error: reqwest::Error) -> ClientError {
    failed(format!("could not reach the server: {}", root_cause(&error.without_url())))
}
