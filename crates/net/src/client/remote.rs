//! A server at a URL, over Streamable HTTP or the HTTP+SSE of 2024-11-05.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use oriel_wire::{MAX_FRAME_BYTES, SESSION_HEADER, SseParser};
use reqwest::{RequestBuilder, Response};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use url::Url;

use super::inbox::Inbox;
use super::{ClientError, PARTING_LIMIT, failed, headers, too_large};
use crate::fetch::{http_client, root_cause};
use crate::{Upstream, is_event_stream};

const SHOWN_BODY_BYTES: usize = 16 << 10;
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
}

/// Where a stream that the server has closed is taken up again.
#[derive(Default)]
struct Resumption {
    last_id: Option<Vec<u8>>,
    retry_ms: Option<u64>,
}

impl Remote {
    pub fn new(upstream: &Upstream, inbox: Arc<Inbox>) -> Result<Self, ClientError> {
        let (session, endpoint, version) = Default::default();
        Ok(Self {
            client: http_client(upstream)?,
            url: upstream.url().clone(),
            inbox,
            session,
            endpoint,
            version,
        })
    }

    /// Sends a request, and reads its response into the inbox. It ends once no reply can come any more.
    pub async fn ask(&self, message: String, modern: Vec<(String, String)>) -> Result<(), ClientError> {
        if self.endpoint.get().is_some() {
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
            let ending = self.read_body(response, &mut resumption, None).await;
            let last_id = resumption.last_id.as_deref().filter(|_| can_resume && is_stream);
            let Some(last_id) = last_id else { return ending };
            sleep(Duration::from_millis(resumption.retry_ms.unwrap_or(DEFAULT_RETRY_MS).max(MIN_RETRY_MS)))
                .await;
            request = self.request(Method::GET).header("last-event-id", last_id);
        }
    }

    /// Sends a notification or a response.
    pub async fn tell(&self, message: String) -> Result<(), ClientError> {
        let status = self.post(message).send().await.map_err(unreachable)?.status();
        if status.is_success() { Ok(()) } else { Err(failed(format!("the server answered HTTP {status}"))) }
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
        if self.endpoint.get().is_some() {
            return;
        }
        let (own, (opened, is_open)) = (self.clone(), oneshot::channel::<()>());
        tasks.spawn(async move {
            let stream = own.open_stream().await;
            drop(opened);
            if let Some(stream) = stream {
                let _ = own.read_body(stream, &mut Resumption::default(), None).await;
            }
        });
        // Some servers send no head until they have an event.
        let _ = timeout(PARTING_LIMIT, is_open).await;
    }

    /// False if the server does not offer HTTP+SSE.
    pub async fn fall_back_to_sse(self: &Arc<Self>, tasks: &mut JoinSet<()>) -> bool {
        let (own, (named, endpoint)) = (self.clone(), oneshot::channel());
        tasks.spawn(async move {
            let Some(stream) = own.open_stream().await else { return };
            let ending = own.read_body(stream, &mut Resumption::default(), Some(named)).await;
            own.inbox.fail_all(&ending.err().unwrap_or_else(|| failed("the server closed its stream")));
            own.inbox.close();
        });
        let endpoint = timeout(10 * PARTING_LIMIT, endpoint).await.ok().and_then(Result::ok);
        // Another origin would be given the headers.
        let url =
            endpoint.and_then(|it| self.url.join(&it).ok()).filter(|it| it.origin() == self.url.origin());
        url.is_some_and(|url| self.endpoint.set(url).is_ok())
    }

    pub async fn end_session(&self) {
        if self.session.get().is_some() {
            let _ = timeout(PARTING_LIMIT, self.request(Method::DELETE).send()).await;
        }
    }

    async fn open_stream(&self) -> Option<Response> {
        let response = self.request(Method::GET).send().await.ok();
        response.filter(|it| it.status().is_success() && is_event_stream(it.headers()))
    }

    fn request(&self, method: Method) -> RequestBuilder {
        let url = self.endpoint.get().unwrap_or(&self.url).clone();
        let mut request =
            self.client.request(method, url).header(ACCEPT, "application/json, text/event-stream");
        if let Some(session) = self.session.get() {
            request = request.header(SESSION_HEADER, session);
        }
        if let Some(version) = self.version.get() {
            request = request.header(headers::VERSION, version);
        }
        request
    }

    fn post(&self, message: String) -> RequestBuilder {
        self.request(Method::POST).header(CONTENT_TYPE, "application/json").body(message)
    }

    async fn read_body(
        &self,
        mut response: Response,
        resumption: &mut Resumption,
        mut endpoint: Option<oneshot::Sender<String>>,
    ) -> Result<(), ClientError> {
        let (status, is_stream) = (response.status(), is_event_stream(response.headers()));
        let (mut events, mut body) = (SseParser::default(), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            let mut rest = &chunk[..];
            while is_stream && let Some(event) = events.next_event(&mut rest) {
                resumption.last_id = event.id.map(Vec::from).or(resumption.last_id.take());
                if event.data.size() > MAX_FRAME_BYTES as u64 {
                    self.inbox.fail_all(&too_large());
                } else if let Some(named) = endpoint.take_if(|_| event.kind == b"endpoint") {
                    let _ = named.send(String::from_utf8_lossy(event.data.kept()).into());
                } else {
                    self.inbox.take(event.data.kept());
                }
            }
            body.extend_from_slice(rest);
            if body.len() > MAX_FRAME_BYTES {
                return Err(too_large());
            }
        }
        resumption.retry_ms = events.retry_ms().or(resumption.retry_ms);
        // Whatever the status: a modern error rides on a 400 or a 404.
        self.inbox.take(&body);
        if status == StatusCode::OK {
            return Ok(());
        }
        let shown = String::from_utf8_lossy(&body[..body.len().min(SHOWN_BODY_BYTES)]);
        Err(failed(format!("the server answered HTTP {status} {}", shown.trim()).trim_end()))
    }
}

fn unreachable(error: reqwest::Error) -> ClientError {
    failed(format!("could not reach the server: {}", root_cause(&error.without_url())))
}
