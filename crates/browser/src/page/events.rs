//! Turns the protocol's events into a page's.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

use super::{PausedRequest, World, console};
use crate::Session;
use crate::cdp::Event;

/// The stream of these ends when the page or its browser closes or crashes.
pub enum PageEvent {
    /// A call of `console.log` or the like. `level` is `log`, `info`, `warn`, `error` or `debug`.
    Console {
        level: &'static str,
        text: String,
    },
    /// An uncaught exception or rejection, with its stack.
    Exception(String),
    /// What the browser itself logs: blocked and failed loads, refused forms, deprecations.
    Log {
        is_error: bool,
        source: String,
        text: String,
        url: Option<String>,
    },
    Binding {
        payload: String,
        caller: World,
    },
    Request(PausedRequest),
    /// Any other event, as the protocol names it.
    Other {
        method: String,
        params: Value,
    },
}

/// URLs by request id.
pub(super) type Loads = BTreeMap<String, String>;

pub(super) struct Watcher {
    page: Session,
    loads: watch::Sender<Loads>,
}

impl Watcher {
    pub fn start(
        page: Session,
        mut raw_events: mpsc::UnboundedReceiver<Event>,
    ) -> (watch::Receiver<Loads>, mpsc::UnboundedReceiver<PageEvent>) {
        let (loads, watched_loads) = watch::channel(Loads::new());
        let (sender, events) = mpsc::unbounded_channel();
        listen(&page);
        page.send("Network.enable", json!({ "maxTotalBufferSize": 0, "maxResourceBufferSize": 0 }));
        let watcher = Self { page, loads };
        tokio::spawn(async move {
            while let Some(raw) = raw_events.recv().await {
                if let Some(event) = watcher.translate(raw) {
                    let _ = sender.send(event);
                }
            }
        });
        (watched_loads, events)
    }

    fn translate(&self, Event { session, method, mut params }: Event) -> Option<PageEvent> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match method.as_str() {
            "Runtime.consoleAPICalled" => return console::message(&params),
            "Runtime.exceptionThrown" => {
                return Some(PageEvent::Exception(console::exception(&params["exceptionDetails"])));
            }
            "Log.entryAdded" => {
                let entry = &params["entry"];
                return Some(PageEvent::Log {
                    is_error: entry["level"] == "error",
                    source: text(&entry["source"]),
                    text: text(&entry["text"]),
                    url: entry.get("url").map(text),
                });
            }
            "Runtime.bindingCalled" => {
                let caller = World { session, id: params["executionContextId"].take() };
                return Some(PageEvent::Binding { payload: text(&params["payload"]), caller });
            }
            "Fetch.requestPaused" => return Some(PageEvent::Request(PausedRequest::new(session, params))),
            "Target.attachedToTarget" => {
                // A worker's script, or another site's document, finishes loading in its own session.
                self.loads.send_modify(|loads| loads.retain(|_, url| params["targetInfo"]["url"] != **url));
                listen(&session);
                session.send("Runtime.runIfWaitingForDebugger", json!({}));
            }
            "Inspector.targetCrashed" if session.is(&self.page) => self.page.detach(),
            "Network.requestWillBeSent" if params["type"] != "EventSource" => {
                let (id, url) = (text(&params["requestId"]), text(&params["request"]["url"]));
                self.loads.send_modify(|loads| drop(loads.insert(id, url)));
            }
            "Network.responseReceived" if !is_as_good_as_loaded(&params) => {}
            "Network.responseReceived" | "Network.loadingFinished" | "Network.loadingFailed" => {
                self.loads.send_if_modified(|loads| loads.remove(&text(&params["requestId"])).is_some());
            }
            _ => return Some(PageEvent::Other { method, params }),
        }
        None
    }
}

/// Streams and media need never finish, and a document may finish in another process.
fn is_as_good_as_loaded(received: &Value) -> bool {
    received["response"]["mimeType"] == "text/event-stream"
        || matches!(received["type"].as_str(), Some("Media" | "Document"))
}

/// Without this on every session, errors in workers and in other sites' frames go unseen.
fn listen(session: &Session) {
    session.send("Runtime.enable", json!({}));
    session.send("Log.enable", json!({}));
    let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
    session.send("Target.setAutoAttach", attach);
}
