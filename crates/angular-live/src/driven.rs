//! A page in a browser that Oriel controls: its own, or one that a person started for debugging.

mod login;

use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use oriel_browser::{Browser, Browsers, Error, Launch, PageEvent};
use oriel_net::{Upstream, fetch_text};
use oriel_tool::Context;
use serde_json::{Map, Value, json};
use tokio::sync::{Mutex, mpsc, watch};
use tokio::time::timeout;
use url::Url;

pub(crate) use self::login::{Login, Profile};
use crate::config;
use crate::page::{Interrupted, Page, PageState, Way};
use crate::pages::Pages;
use crate::settings::{PARTS, Settings};

const MAX_PAGES: usize = 32;
const LOAD_LIMIT: Duration = Duration::from_secs(30);
const ATTACH_LIMIT: Duration = Duration::from_secs(5);
const SAVE_EVERY: Duration = Duration::from_secs(1);
const VIEWPORT: (u32, u32) = (1280, 800);

pub(crate) struct Driven {
    pub page: oriel_browser::Page,
    /// Held while secrets are covered for a screenshot.
    pub camera: Mutex<()>,
    /// Held while the heap is examined.
    pub heap_turn: Mutex<()>,
    /// Where the text of a heap snapshot goes.
    pub heap_chunks: watch::Sender<Option<mpsc::UnboundedSender<String>>>,
    /// The only one whose documents get the probe.
    origin: String,
    settings: Arc<Settings>,
    script: Mutex<Script>,
    dialog: watch::Sender<Option<String>>,
    profile: Option<Profile>,
}

/// What puts the probe into each document.
#[derive(Default)]
struct Script {
    id: Option<Value>,
    /// What the probe wants to know in the next document, such as which recordings are on.
    kept: Map<String, Value>,
}

pub(crate) enum Window {
    Headless,
    Visible,
    /// The debugging address of a person's browser.
    Attached(Url),
}

/// Something that stands between Oriel and the app, and is no fault.
#[derive(Debug)]
pub(crate) enum Obstacle {
    Dialog(String),
    /// The page is at this address, outside the app.
    Away(String),
}

/// Returns once the document has begun to load.
pub(crate) async fn open(context: &Context, url: &Url, window: Window, login: Login) -> Result<Page> {
    let pages = Pages::of(context)?;
    let open_count = pages.present().iter().filter(|it| matches!(it.way, Way::Driven(_))).count();
    ensure!(open_count < MAX_PAGES, "{MAX_PAGES} pages are open; close some with page_action");
    let (page, mut events) = oriel_browser::Page::open(browser(context, &window).await?).await?;
    if matches!(window, Window::Headless) {
        page.set_viewport(VIEWPORT.0, VIEWPORT.1);
    }
    timeout(LOAD_LIMIT, login.state.restore(&page, &mut events))
        .await
        .context("cannot restore the login")??;
    let origin = url.origin().ascii_serialization();
    let driven = Driven {
        page,
        camera: Mutex::default(),
        heap_turn: Mutex::default(),
        heap_chunks: watch::Sender::new(None),
        origin,
        settings: Settings::of(context)?,
        script: Mutex::default(),
        dialog: watch::Sender::new(None),
        profile: login.profile,
    };
    // Awaited, since a navigation that is sent with it may get ahead of it.
    driven.install_probe().await?;
    let shown = oriel_mask::scrub_url(url.as_str());
    match timeout(LOAD_LIMIT, driven.page.navigate(url.as_str())).await {
        Ok(Err(Error::Refused { message, .. })) if message.contains("CONNECTION_REFUSED") => {
            bail!(
                "nothing answers at {shown}, or where it redirects; start the app's dev server, such as `ng serve`"
            )
        }
        Ok(Err(Error::Refused { message, .. })) => bail!("cannot open {shown}: {message}"),
        Ok(navigated) => navigated?,
        Err(_) => bail!("{shown} gave no answer in {} s", LOAD_LIMIT.as_secs()),
    }
    let page = PageState::new(
        format!("p{:05x}", getrandom::u32()? >> 12),
        Way::Driven(Box::new(driven)),
        &pages.masker,
    );
    pages.add(page.clone());
    tokio::spawn(follow(Arc::downgrade(&pages), page.id.clone(), events));
    tokio::spawn(keep_saving(Arc::downgrade(&page)));
    Ok(page)
}

async fn browser(context: &Context, window: &Window) -> Result<Arc<Browser>> {
    let Window::Attached(address) = window else {
        let launch = Launch { reach: config::reach(context), is_visible: matches!(window, Window::Visible) };
        return Ok(context.service(|| Ok(Browsers::default()))?.get(&launch).await?);
    };
    let attach = async {
        let about = Upstream::new(address.join("/json/version")?.as_str(), [])?;
        let about: Value = serde_json::from_str(&fetch_text(&about, ATTACH_LIMIT, 1 << 20).await?.1)?;
        let socket = Url::parse(about["webSocketDebuggerUrl"].as_str().unwrap_or_default())?;
        // Only the path is taken from the answer, which must not send Oriel elsewhere.
        let socket = format!("ws://{}{}", address.authority(), socket.path());
        anyhow::Ok(Arc::new(timeout(ATTACH_LIMIT, Browser::attach(&socket)).await??))
    };
    attach.await.with_context(|| {
        format!(
            "no browser can be debugged at {}; start Chrome with --remote-debugging-port=9222 and a --user-data-dir",
            address.origin().ascii_serialization()
        )
    })
}

/// Notes dialogs, hands on heap snapshots, and takes the page off the list when it closes or crashes.
async fn follow(pages: Weak<Pages>, id: String, mut events: mpsc::UnboundedReceiver<PageEvent>) {
    while let Some(event) = events.recv().await {
        let PageEvent::Other { method, params } = event else { continue };
        let Some(page) = pages.upgrade().and_then(|pages| pages.get(&id)) else { continue };
        let Way::Driven(driven) = &page.way else { continue };
        let text = |key: &str| params[key].as_str().map(str::to_owned);
        match method.as_str() {
            // Its text stays in the page: only the probe knows what to blank in it, and it cannot run now.
            "Page.javascriptDialogOpening" => drop(driven.dialog.send_replace(text("type"))),
            "Page.javascriptDialogClosed" => drop(driven.dialog.send_replace(None)),
            "HeapProfiler.addHeapSnapshotChunk" => {
                if let Some((reader, chunk)) = driven.heap_chunks.borrow().as_ref().zip(text("chunk")) {
                    let _ = reader.send(chunk);
                }
            }
            _ => {}
        }
    }
    if let Some(pages) = pages.upgrade() {
        pages.remove(&id);
    }
}

/// A person may sign in and close the window without any call in between.
async fn keep_saving(page: Weak<PageState>) {
    loop {
        tokio::time::sleep(SAVE_EVERY).await;
        let Some(page) = page.upgrade() else { return };
        match &page.way {
            Way::Driven(driven) if driven.profile.is_some() => drop(driven.save_profile().await),
            _ => return,
        }
    }
}

impl Driven {
    /// For the documents to come.
    pub async fn install_probe(&self) -> Result<()> {
        let mut script = self.script.lock().await;
        if let Some(old) = script.id.take() {
            self.page.session().send("Page.removeScriptToEvaluateOnNewDocument", old);
        }
        let probe = self.settings.driven_probe(&script.kept);
        let source = format!("if (self === top && location.origin === {}) {probe}", json!(self.origin));
        let add =
            self.page.session().call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source }));
        script.id = Some(timeout(LOAD_LIMIT, add).await.context("the page is frozen")??);
        Ok(())
    }

    pub async fn keep(&self, kept: Map<String, Value>) -> Result<()> {
        let before = std::mem::replace(&mut self.script.lock().await.kept, kept.clone());
        if before == kept { Ok(()) } else { self.install_probe().await }
    }

    pub async fn ask(&self, question: &str, arguments: &Value) -> Result<String> {
        let call = format!("__orielProbe({}, JSON.parse({}))", json!(question), json!(arguments.to_string()));
        let attempt = async |first: &str| {
            let origin = json!(self.origin);
            let expression = format!(
                "if (location.origin === {origin}) {{ {first}{call} }} else [location.origin, location.pathname]"
            );
            self.unless_dialog(self.evaluate(&expression)).await
        };
        let mut outcome = attempt("").await?;
        if outcome.is_null() {
            outcome = attempt(&format!("{}\n__orielProbe.loadAnswers(ORIEL_ANSWERS);", PARTS.0)).await?;
        }
        match outcome {
            Value::String(answer) => Ok(answer),
            Value::Array(place) if place.first().is_some_and(|origin| origin != "null") => {
                Err(Obstacle::Away(place.iter().filter_map(Value::as_str).collect()).into())
            }
            _ => {
                bail!("the page failed to load; check that its server runs, then reload it with page_action")
            }
        }
    }

    /// A dialog stops the page's scripts, and with them whatever waits on the page.
    pub async fn unless_dialog<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut dialogs = self.dialog.subscribe();
        let opened = async { dialogs.wait_for(Option::is_some).await.ok().and_then(|kind| kind.clone()) };
        tokio::select! {
            biased;
            Some(kind) = opened => Err(Obstacle::Dialog(kind).into()),
            outcome = work => outcome,
        }
    }

    pub async fn answer_dialog(&self, accept: bool, text: &str) -> Result<()> {
        ensure!(self.dialog.send_replace(None).is_some(), "no dialog is open");
        let answer = json!({ "accept": accept, "promptText": text });
        Ok(self.page.session().call("Page.handleJavaScriptDialog", answer).await.map(drop)?)
    }

    /// Also of a page that is frozen or shows a dialog.
    pub async fn reload(&self) -> Result<()> {
        let _ = self.answer_dialog(false, "").await;
        if timeout(Duration::from_secs(1), self.evaluate("0")).await.is_err() {
            self.page.session().send("Runtime.terminateExecution", json!({}));
        }
        let document = || self.evaluate("performance.timeOrigin");
        let old = document().await.ok();
        // A plain reload takes scripts from the cache, and would hide the edit that it is meant to show.
        self.page.session().send("Page.reload", json!({ "ignoreCache": true }));
        self.unless_dialog(async {
            while document().await.ok().is_none_or(|new| Some(new) == old) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            Ok(())
        })
        .await
    }

    pub async fn save_profile(&self) -> Result<()> {
        let Some(profile) = &self.profile else { return Ok(()) };
        let stored =
            timeout(SAVE_EVERY, self.evaluate("[location.origin, Object.entries(localStorage)]")).await;
        let stored = stored.ok().and_then(Result::ok).and_then(|it| serde_json::from_value(it).ok());
        profile.save(self.page.cookies().await?, stored).context("cannot save the profile")
    }

    async fn evaluate(&self, expression: &str) -> Result<Value> {
        let params = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        match self.page.session().call("Runtime.evaluate", params).await {
            Ok(outcome) if outcome.get("exceptionDetails").is_some() => {
                Err(anyhow!("the probe is not running in this page; reload it with page_action"))
            }
            Ok(mut outcome) => Ok(outcome["result"]["value"].take()),
            Err(Error::Refused { .. }) => Err(Interrupted.into()),
            Err(error) => Err(error.into()),
        }
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Dialog(kind) => write!(
                formatter,
                "the page shows a dialog ({kind}), which stops it. Answer it with page_action \
                 {{\"action\":{{\"type\":\"dialog\",\"value\":true}}}}, or false to dismiss it"
            ),
            Self::Away(address) => write!(
                formatter,
                "the page went to {address}, which is outside the app and is not inspected. If that is a login, \
                 there are three ways through, all with open_page: `profile` with `visible`, where a person \
                 signs in once; `storageState`, a Playwright file; or `attach`, the debugging address of a \
                 Chrome that is signed in"
            ),
        }
    }
}

impl std::error::Error for Obstacle {}
