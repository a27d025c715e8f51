//! The protocol's transport: JSON messages ended by NUL, with flat sessions.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

const PULSE: Duration = Duration::from_secs(1);
/// Counted in pulses, not in time, so that it stands still while Oriel itself is stopped.
const FROZEN_AFTER_PULSES: u32 = 15;

pub(crate) struct Event {
    pub session: Session,
    pub method: String,
    pub params: Value,
}

/// Talks to the browser itself, or to one of its targets.
#[derive(Clone)]
pub struct Session {
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    routes: Arc<Mutex<Routes>>,
    id: Option<String>,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    replies: HashMap<u64, Waiting>,
    listeners: HashMap<String, mpsc::UnboundedSender<Event>>,
    /// Why no more answers will come.
    end: Option<Error>,
    /// Since the browser last said anything, while it had something to answer.
    silent_pulses: u32,
}

struct Waiting {
    session: Option<String>,
    reply: oneshot::Sender<Result<Value, String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming {
    id: Option<u64>,
    session_id: Option<String>,
    method: Option<String>,
    #[serde(default, alias = "result")]
    params: Value,
    error: Option<Value>,
}

impl Session {
    pub(crate) fn over(
        from_browser: impl AsyncRead + Unpin + Send + 'static,
        mut to_browser: impl AsyncWrite + Unpin + Send + 'static,
    ) -> Self {
        let (outgoing, mut queue) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await
                && to_browser.write_all(&message).await.is_ok()
            {}
        });
        let root = Self { outgoing, routes: Arc::default(), id: None };
        tokio::spawn(root.clone().read(from_browser));
        root
    }

    /// Sends at once, so calls arrive in the order they are made, whether or not they are awaited.
    pub fn call(&self, method: &'static str, params: Value) -> impl Future<Output = Result<Value>> + use<> {
        let (reply, replied) = oneshot::channel();
        let mut routes = self.routes();
        let is_attached = self.id.as_ref().is_none_or(|id| routes.listeners.contains_key(id));
        if routes.end.is_none() && is_attached {
            routes.last_id += 1;
            let id = routes.last_id;
            let mut message = json!({ "id": id, "method": method });
            message["params"] = params;
            if let Some(session) = &self.id {
                message["sessionId"] = session.as_str().into();
            }
            let mut bytes = message.to_string().into_bytes();
            bytes.push(0);
            if self.outgoing.send(bytes).is_ok() {
                routes.replies.insert(id, Waiting { session: self.id.clone(), reply });
            }
        }
        let routes = self.routes.clone();
        async move {
            let end = |_| routes.lock().end.clone().unwrap_or(Error::Closed);
            replied.await.map_err(end)?.map_err(|message| Error::Refused { method, message })
        }
    }

    /// A call whose outcome does not matter.
    pub fn send(&self, method: &'static str, params: Value) {
        drop(self.call(method, params));
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.routes().end.is_some()
    }

    /// Returns once the browser has closed, or has frozen and been given up on. A page may take as long as it
    /// likes: the browser's own process answers for it.
    pub(crate) async fn ended(&self) {
        while !self.is_closed() {
            tokio::time::sleep(PULSE).await;
            let silent_pulses = {
                let mut routes = self.routes();
                routes.silent_pulses += u32::from(!routes.replies.is_empty());
                routes.silent_pulses
            };
            match silent_pulses {
                2 => self.send("Browser.getVersion", json!({})),
                FROZEN_AFTER_PULSES.. => self.end(Error::Frozen),
                _ => {}
            }
        }
    }

    fn end(&self, cause: Error) {
        let mut routes = self.routes();
        *routes = Routes { end: routes.end.take().or(Some(cause)), ..Routes::default() };
    }

    /// The session with that id. Its events, and those of the targets it attaches, go to `listener`.
    pub(crate) fn attached(&self, id: &str, listener: mpsc::UnboundedSender<Event>) -> Self {
        self.routes().listeners.insert(id.to_owned(), listener);
        self.with_id(id)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.id == other.id
    }

    /// Fails this session's open and later calls: a crashed or closed target never answers them.
    pub(crate) fn detach(&self) {
        let mut routes = self.routes();
        let Some(listener) = self.id.as_ref().and_then(|id| routes.listeners.remove(id)) else { return };
        routes.listeners.retain(|_, other| !other.same_channel(&listener));
        routes.fail_detached();
    }

    fn with_id(&self, id: &str) -> Self {
        Self { outgoing: self.outgoing.clone(), routes: self.routes.clone(), id: Some(id.to_owned()) }
    }

    fn routes(&self) -> MutexGuard<'_, Routes> {
        self.routes.lock()
    }

    async fn read(self, from_browser: impl AsyncRead + Unpin) {
        let mut messages = BufReader::with_capacity(1 << 16, from_browser).split(0);
        while let Ok(Some(bytes)) = messages.next_segment().await {
            if let Ok(Ok(message)) = str::from_utf8(&bytes).map(oriel_wire::raw::parse) {
                self.route(message);
            }
        }
        self.end(Error::Closed);
    }

    fn route(&self, Incoming { id, session_id, method, params, error }: Incoming) {
        let mut routes = self.routes();
        routes.silent_pulses = 0;
        if let Some(waiting) = id.and_then(|id| routes.replies.remove(&id)) {
            let refusal = error.map(|error| error["message"].as_str().unwrap_or_default().to_owned());
            let _ = waiting.reply.send(refusal.map_or(Ok(params), Err));
            return;
        }
        let Some(method) = method else { return };
        let child = params["sessionId"].as_str();
        if let (Some(child), "Target.detachedFromTarget") = (child, method.as_str()) {
            routes.listeners.remove(child);
            routes.fail_detached();
        }
        let Some(id) = session_id else { return };
        let Some(listener) = routes.listeners.get(&id).cloned() else { return };
        if let (Some(child), "Target.attachedToTarget") = (child, method.as_str()) {
            routes.listeners.insert(child.to_owned(), listener.clone());
            let _ = listener.send(Event { session: self.with_id(child), method, params });
        } else {
            let _ = listener.send(Event { session: self.with_id(&id), method, params });
        }
    }
}

impl Routes {
    fn fail_detached(&mut self) {
        let Self { replies, listeners, .. } = self;
        replies.retain(|_, waiting| waiting.session.as_ref().is_none_or(|id| listeners.contains_key(id)));
    }
}
