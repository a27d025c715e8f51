//! Bodies that show each chunk to the observer on its way through.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, Incoming, SizeHint};

use super::endpoint::EndpointRewriter;
use super::exchange::{Closure, Event, Exchange, describe};

type Polled = Poll<Option<hyper::Result<Frame<Bytes>>>>;

pub(super) struct RequestBody {
    /// `None` once it has ended.
    source: Option<(Incoming, Arc<Exchange>)>,
    is_draining: bool,
}

impl RequestBody {
    pub fn new(body: Incoming, exchange: Arc<Exchange>) -> Self {
        let is_empty = body.is_end_stream();
        if is_empty {
            exchange.report(Event::RequestEnd);
        }
        Self { source: (!is_empty).then_some((body, exchange)), is_draining: false }
    }
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        let Some((body, exchange)) = &mut self.source else { return Poll::Ready(None) };
        let polled = ready!(Pin::new(&mut *body).poll_frame(context));
        match &polled {
            Some(Ok(frame)) => frame.data_ref().map_or((), |data| exchange.report(Event::RequestChunk(data))),
            Some(Err(_)) => exchange.close(Closure::ClientLeft),
            None => {}
        }
        if !matches!(polled, Some(Ok(_))) || body.is_end_stream() {
            exchange.report(Event::RequestEnd);
            self.source = None;
        }
        Poll::Ready(polled)
    }

    fn is_end_stream(&self) -> bool {
        self.source.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        self.source.as_ref().map_or(SizeHint::with_exact(0), |(body, _)| body.size_hint())
    }
}

/// The observer gets the whole request even when the server is not there to take it.
impl Drop for RequestBody {
    fn drop(&mut self) {
        if self.source.is_some()
            && !self.is_draining
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let mut rest = Self { source: self.source.take(), is_draining: true };
            runtime.spawn(async move { while rest.frame().await.is_some() {} });
        }
    }
}

pub(super) struct ResponseBody {
    body: Incoming,
    exchange: Arc<Exchange>,
    rewriter: Option<EndpointRewriter>,
    /// What ended the server's body, kept until all that came before it is on its way.
    ending: Option<Option<hyper::Error>>,
    has_paused: bool,
}

impl ResponseBody {
    pub fn new(body: Incoming, exchange: Arc<Exchange>, rewriter: Option<EndpointRewriter>) -> Self {
        if body.is_end_stream() {
            exchange.close(Closure::Finished);
        }
        Self { body, exchange, rewriter, ending: None, has_paused: false }
    }

    fn pass(&mut self, chunk: Bytes) -> Bytes {
        self.exchange.report(Event::ResponseChunk(&chunk));
        // hyper does not ask again once it has written a known length.
        if self.body.is_end_stream() {
            self.exchange.close(Closure::Finished);
        }
        match &mut self.rewriter {
            Some(rewriter) => rewriter.pass(chunk),
            None => chunk,
        }
    }
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        if self.ending.is_none() {
            let error = match ready!(Pin::new(&mut self.body).poll_frame(context)) {
                Some(Ok(frame)) => return Poll::Ready(Some(Ok(frame.map_data(|chunk| self.pass(chunk))))),
                Some(Err(error)) => Some(error),
                None => None,
            };
            let cause = error.as_ref().map(|error| format!("the response broke off: {}", describe(error)));
            self.exchange.close(cause.map_or(Closure::Finished, Closure::Broken));
            self.ending = Some(error);
        }
        if let Some(held) = self.rewriter.take().and_then(EndpointRewriter::into_held) {
            return Poll::Ready(Some(Ok(Frame::data(held))));
        }
        // hyper drops what it has not flushed when a body fails, and flushes when a body pauses.
        if matches!(self.ending, Some(Some(_))) && !std::mem::replace(&mut self.has_paused, true) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(self.ending.as_mut().and_then(Option::take).map(Err))
    }

    fn is_end_stream(&self) -> bool {
        self.rewriter.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        if self.rewriter.is_some() { SizeHint::default() } else { self.body.size_hint() }
    }
}
