//! A reverse proxy that passes each chunk on as it comes, and shows a copy to an observer.

mod body;
mod endpoint;
mod exchange;

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, EXPECT, HOST, TE, TRANSFER_ENCODING, UPGRADE};
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response, StatusCode, Version};
use http_body_util::{Either, Full};
use hyper::body::{Body, Incoming};
use hyper::upgrade::OnUpgrade;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::TcpListener;

use self::body::{RequestBody, ResponseBody};
use self::endpoint::EndpointRewriter;
pub use self::exchange::{Closure, Event, Observer};
use self::exchange::{Exchange, describe};
use crate::dial::Dialler;
use crate::{Error, Guard, Refusal, Upstream, tls};

/// Node and uvicorn close an unused connection after 5 s, and a request sent at that moment is lost.
const POOL_IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// Accepting fails while file descriptors are used up; open exchanges will free some.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

type BoxError = Box<dyn std::error::Error + Send + Sync>;
type Reply = Response<Either<ResponseBody, Full<Bytes>>>;

/// Forwards the requests that its guard allows to one server, over pooled HTTP/1.1 connections.
pub struct ReverseProxy {
    upstream: Upstream,
    guard: Guard,
    client: Client<HttpsConnector<Dialler>, RequestBody>,
    exchanges: AtomicU64,
}

impl ReverseProxy {
    /// Connects to nothing yet. Fails if TLS cannot be set up.
    pub fn new(upstream: Upstream, guard: Guard) -> Result<Self, Error> {
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(tls::client_config(&upstream)?)
            .https_or_http()
            .enable_http1()
            .wrap_connector(Dialler::to(&upstream)?);
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(POOL_IDLE_TIMEOUT)
            .build(connector);
        Ok(Self { upstream, guard, client, exchanges: AtomicU64::new(1) })
    }

    /// Accepts connections until the future is dropped.
    pub async fn serve(self, listener: TcpListener, observer: Arc<dyn Observer>) -> Infallible {
        let proxy = Arc::new(self);
        accept(listener, move |request| {
            let (proxy, observer) = (proxy.clone(), observer.clone());
            async move { proxy.forward(request, &observer).await }
        })
        .await
    }

    /// Forwards one request, unobserved, for a front that answers or changes some itself.
    pub async fn pass(
        &self,
        request: Request<Incoming>,
    ) -> Response<impl Body<Data = Bytes, Error = BoxError> + Send + use<>> {
        self.forward(request, &(Arc::new(Unobserved) as Arc<dyn Observer>)).await
    }

    async fn forward(&self, request: Request<Incoming>, observer: &Arc<dyn Observer>) -> Reply {
        if let Err(refusal) = self.guard.check(request.headers()) {
            observer.refused(&refusal);
            return own_reply(StatusCode::FORBIDDEN, &refusal.to_string());
        }
        let (mut head, body) = request.into_parts();
        let dialled = head.headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let own_origin = format!("http://{dialled}");
        let client_upgrade = head.extensions.remove::<OnUpgrade>();
        head.version = Version::HTTP_11;
        remove_hop_headers(&mut head.headers);
        if let Err(error) = self.upstream.address(&mut head, &own_origin) {
            return own_reply(StatusCode::BAD_REQUEST, &format!("cannot forward this request: {error}"));
        }

        let exchange =
            Exchange::open(self.exchanges.fetch_add(1, Ordering::Relaxed), observer.clone(), &head);
        let method = head.method.clone();
        let request = Request::from_parts(head, RequestBody::new(body, exchange.clone()));
        let (mut head, body) = match self.client.request(request).await {
            Ok(response) => response.into_parts(),
            Err(error) => {
                let what = if error.is_connect() { "cannot connect to" } else { "no response from" };
                let cause = format!("{what} {}: {}", self.upstream.origin(), describe(&error));
                let reply = own_reply(StatusCode::BAD_GATEWAY, &cause);
                exchange.close(Closure::NoResponse(cause));
                return reply;
            }
        };
        exchange.report(Event::Response(&head));
        if let (Some(client), Some(server)) = (client_upgrade, head.extensions.remove::<OnUpgrade>()) {
            tokio::spawn(tunnel(client, server, exchange.clone()));
        }
        head.version = Version::HTTP_11;
        remove_hop_headers(&mut head.headers);
        self.upstream.keep_redirect_on(&own_origin, &mut head.headers);
        let rewriter = EndpointRewriter::for_response(&method, &mut head.headers, own_origin);
        Response::from_parts(head, Either::Left(ResponseBody::new(body, exchange, rewriter)))
    }
}

/// Answers the HTTP/1 requests of every connection, until the future is dropped.
pub async fn accept<F, B>(
    listener: TcpListener,
    answer: impl Fn(Request<Incoming>) -> F + Clone + Send + 'static,
) -> Infallible
where
    F: Future<Output = Response<B>> + Send + 'static,
    B: Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        // This fails only on a connection that is already gone.
        let _ = stream.set_nodelay(true);
        let answer = answer.clone();
        let service = hyper::service::service_fn(move |request| {
            let reply = answer(request);
            async { Ok::<_, Infallible>(reply.await) }
        });
        // When the client hangs up, hyper drops the reply, which closes the connection to the server. The
        // exchange has reported that by the time an error comes out here.
        let connection = hyper::server::conn::http1::Builder::new()
            .auto_date_header(false)
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades();
        tokio::spawn(connection);
    }
}

struct Unobserved;

impl Observer for Unobserved {
    fn observe(&self, _: u64, _: Event<'_>) {}
    fn refused(&self, _: &Refusal) {}
}

/// Whether `Content-Type` is `text/event-stream`, in any letter case and with any parameters.
pub fn is_event_stream(headers: &HeaderMap) -> bool {
    let media_type =
        headers.get(CONTENT_TYPE).and_then(|value| value.as_bytes().split(|&b| b == b';').next());
    media_type.is_some_and(|media_type| media_type.trim_ascii().eq_ignore_ascii_case(b"text/event-stream"))
}

/// Carries a WebSocket. The exchange stays open as long as it does.
async fn tunnel(client: OnUpgrade, server: OnUpgrade, _exchange: Arc<Exchange>) {
    if let (Ok(client), Ok(server)) = (client.await, server.await) {
        // Either side's error ends both, which is all there is to do about it.
        let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await;
    }
}

/// Removes what concerns one connection (RFC 9110, 7.6.1). Of upgrades only WebSocket goes on: Java clients
/// offer `h2c`, which would hide the rest of the conversation.
fn remove_hop_headers(headers: &mut HeaderMap) {
    // A chunked body's length is its chunks', whatever else the sender says (RFC 9112, 6.3).
    if headers.contains_key(TRANSFER_ENCODING) {
        headers.remove(CONTENT_LENGTH);
    }
    let websocket = headers.remove(UPGRADE).filter(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket"));
    let listed = headers.get_all(CONNECTION).iter().flat_map(|value| value.as_bytes().split(|&b| b == b','));
    let listed: Vec<_> = listed.filter_map(|name| HeaderName::from_bytes(name.trim_ascii()).ok()).collect();
    let unlisted = ["keep-alive", "proxy-connection"].map(HeaderName::from_static);
    for name in listed.into_iter().chain(unlisted).chain([CONNECTION, EXPECT, TE, TRANSFER_ENCODING]) {
        headers.remove(name);
    }
    if let Some(websocket) = websocket {
        headers.insert(CONNECTION, HeaderValue::from_static("upgrade"));
        headers.insert(UPGRADE, websocket);
    }
}

fn own_reply(status: StatusCode, message: &str) -> Reply {
    let mut reply = Response::new(Either::Right(format!("oriel proxy: {message}\n").into()));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    reply
}
