//! A page in a browser context of its own, which shares no storage, cache or process with any other.

mod console;
mod events;
mod request;

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

pub use self::events::PageEvent;
use self::events::{Loads, Watcher};
pub use self::request::PausedRequest;
use crate::{Browser, Error, Result, Session};

const CALL_METHOD: &str = "function (object, method, args) { return globalThis[object][method](...args); }";

/// Dropping it closes the page, even one that is stuck in a loop.
pub struct Page {
    session: Session,
    loads: watch::Receiver<Loads>,
    context: Context,
}

struct Context {
    browser: Arc<Browser>,
    id: Value,
    /// In an attached browser, a page is only a tab.
    tab: Value,
}

/// A frame in the page's own process: the main one, or one of the same site.
#[derive(Debug, Clone)]
pub struct Frame {
    pub id: String,
    pub children: Vec<Frame>,
}

/// A JavaScript global in which to run code.
#[derive(Clone)]
pub struct World {
    session: Session,
    id: Value,
}

impl Page {
    /// A blank page, and what happens in it, its frames and its workers from now on.
    pub async fn open(browser: Arc<Browser>) -> Result<(Self, mpsc::UnboundedReceiver<PageEvent>)> {
        let root = browser.session().clone();
        let mut context = Context { browser, id: Value::Null, tab: Value::Null };
        let target = if context.browser.is_attached() {
            let target = root.call("Target.createTarget", json!({ "url": "about:blank" })).await?;
            context.tab = target["targetId"].clone();
            target
        } else {
            context.id =
                root.call("Target.createBrowserContext", json!({})).await?["browserContextId"].take();
            root.send(
                "Browser.setDownloadBehavior",
                json!({ "behavior": "deny", "browserContextId": context.id }),
            );
            root.call("Target.createTarget", json!({ "url": "about:blank", "browserContextId": context.id }))
                .await?
        };
        let attached = root
            .call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }))
            .await?;
        let (listener, raw_events) = mpsc::unbounded_channel();
        let session = root.attached(attached["sessionId"].as_str().unwrap_or_default(), listener);
        let (loads, events) = Watcher::start(session.clone(), raw_events);
        session.send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        let page = Self { session, loads, context };
        // Its process must be up first: a navigation that overtakes it can crash the browser.
        page.session.call("Page.enable", json!({})).await?;
        Ok((page, events))
    }

    /// For the parts of the protocol that have no method here.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The browser that the page is in, which it keeps running.
    pub fn browser(&self) -> &Arc<Browser> {
        &self.context.browser
    }

    /// Of every site that the page has been to, as the protocol's `Network.Cookie`s.
    pub async fn cookies(&self) -> Result<Value> {
        let params = json!({ "browserContextId": self.context.id });
        Ok(self.browser().session().call("Storage.getCookies", params).await?["cookies"].take())
    }

    /// Returns once the new document has begun to load.
    pub async fn navigate(&self, url: &str) -> Result<()> {
        match self.session.call("Page.navigate", json!({ "url": url })).await?["errorText"].as_str() {
            Some(cause) => Err(Error::Refused { method: "Page.navigate", message: cause.to_owned() }),
            None => Ok(()),
        }
    }

    /// Gives every frame a global function of one string, whose calls arrive as [`PageEvent::Binding`].
    pub fn add_binding(&self, name: &str) {
        self.session.send("Runtime.addBinding", json!({ "name": name }));
    }

    /// In CSS pixels, at a scale of 1. It does not wait for the browser to apply it.
    pub fn set_viewport(&self, width: u32, height: u32) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.session.send("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// `light` or `dark`.
    pub fn set_color_scheme(&self, scheme: &str) {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.session.send("Emulation.setEmulatedMedia", json!({ "features": features }));
    }

    /// The viewport as a PNG, in base64.
    pub fn screenshot(&self) -> impl Future<Output = Result<String>> + use<> {
        let shot = self.session.call("Page.captureScreenshot", json!({ "optimizeForSpeed": true }));
        async { read(shot.await?["data"].take()) }
    }

    /// Ends a script that is in an endless loop, and lets no other of the page's start.
    pub fn stop_scripts(&self) {
        self.session.send("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
        self.session.send("Runtime.terminateExecution", json!({}));
    }

    /// The URLs that are being fetched, apart from event streams.
    pub fn loading(&self) -> Vec<String> {
        self.loads.borrow().values().cloned().collect()
    }

    /// Waits, with no time limit, until no request is waiting for its response.
    pub async fn loaded(&self) {
        let _ = self.loads.clone().wait_for(Loads::is_empty).await;
    }

    /// The top frame with all those inside it, as they are now.
    pub async fn main_frame(&self) -> Result<Frame> {
        fn frame(tree: &Value) -> Frame {
            Frame {
                id: tree["frame"]["id"].as_str().unwrap_or_default().to_owned(),
                children: tree["childFrames"].as_array().into_iter().flatten().map(frame).collect(),
            }
        }
        Ok(frame(&self.session.call("Page.getFrameTree", json!({})).await?["frameTree"]))
    }

    /// A global that shares the frame's DOM and none of its scripts' variables.
    pub async fn isolated_world(&self, frame: &Frame) -> Result<World> {
        let params = json!({ "frameId": frame.id, "worldName": "oriel" });
        let id = self.session.call("Page.createIsolatedWorld", params).await?["executionContextId"].take();
        Ok(World { session: self.session.clone(), id })
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.session.detach();
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let root = self.browser.session();
        if self.browser.is_attached() {
            root.send("Target.closeTarget", json!({ "targetId": self.tab }));
        } else {
            root.send("Target.disposeBrowserContext", json!({ "browserContextId": self.id }));
        }
    }
}

impl World {
    /// Runs a script for its effects. Fails if it throws; a promise is not waited for.
    pub async fn run(&self, script: &str) -> Result<()> {
        let params = json!({ "expression": script, "contextId": self.id });
        returned(self.session.call("Runtime.evaluate", params).await?).map(drop)
    }

    /// Calls a method of a global object with an array of arguments. Like [`Session::call`], it starts at once.
    pub fn call<T: DeserializeOwned>(
        &self,
        object: &str,
        method: &str,
        args: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let mut params = json!({
            "functionDeclaration": CALL_METHOD,
            "executionContextId": self.id,
            "arguments": [{ "value": object }, { "value": method }, {}],
            "awaitPromise": true,
            "returnByValue": true,
        });
        params["arguments"][2]["value"] = args;
        let outcome = self.session.call("Runtime.callFunctionOn", params);
        async { read(returned(outcome.await?)?) }
    }
}

fn returned(mut outcome: Value) -> Result<Value> {
    match outcome.get("exceptionDetails") {
        Some(details) => Err(Error::Script(console::exception(details))),
        None => Ok(outcome["result"]["value"].take()),
    }
}

fn read<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| Error::Script(error.to_string()))
}
