//! The specification's double iframe, in a page of its own.
//!
//! The two origins are of one site, so that host and sandbox share a process: that is one process less to start,
//! and a screenshot never misses a frame. No port is opened; the browser's requests are answered over the pipe.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use oriel_browser::{Browser, Input, Miss, Page, PageEvent, PausedRequest, World};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{Order, SANDBOX_ORIGIN, Sighting, Sightings};
use crate::host::Host;
use crate::request::Viewport;
use crate::source::dev_server::DevServer;
use crate::{SANDBOX_PAGE, Scene};

const HOST_ORIGIN: &str = "https://host.oriel.localhost";
const HOST_PAGE: &str = concat!(
    "<!doctype html><link rel=icon href=data:,><body><script>",
    include_str!("../../bundle/stage.js"),
    "</script>"
);
const START_LIMIT: Duration = Duration::from_secs(60);
const ANSWER_LIMIT: Duration = Duration::from_secs(5);
const MAX_SHOT_HEIGHT: u32 = 16_000;

/// A page whose sandbox waits for a panel.
pub struct Spare {
    page: Page,
    host_page: World,
    ready_frames: mpsc::UnboundedReceiver<World>,
    sightings: Sightings,
    dev_server: Arc<OnceLock<DevServer>>,
}

pub struct Chromium {
    pub page: Page,
    host_page: World,
    sandbox: World,
}

impl Spare {
    pub async fn prepare(browser: Arc<Browser>) -> Result<Self> {
        let (page, events) = Page::open(browser).await?;
        let (ready, mut ready_frames) = mpsc::unbounded_channel();
        let (sighted, sightings) = mpsc::unbounded_channel();
        let dev_server = Arc::default();
        tokio::spawn(Relay { ready, sighted, dev_server: Arc::clone(&dev_server) }.run(events));
        let Viewport { width, height } = Viewport::default();
        page.set_viewport(width, height);
        page.add_binding("orielReport");
        page.intercept(&[HOST_ORIGIN, SANDBOX_ORIGIN]);
        page.navigate(&format!("{HOST_ORIGIN}/#{SANDBOX_ORIGIN}/")).await?;
        let host_page = next_ready(&mut ready_frames).await?;
        Ok(Self { page, host_page, ready_frames, sightings, dev_server })
    }

    /// Also proves that the page is alive.
    pub async fn answers(&self) -> bool {
        matches!(tokio::time::timeout(ANSWER_LIMIT, self.host_page.run("")).await, Ok(Ok(())))
    }

    pub async fn load(mut self, scene: &Scene, host: &Host) -> Result<(Chromium, Sightings)> {
        if let Some(server) = &scene.dev_server {
            self.page.intercept(&[HOST_ORIGIN, SANDBOX_ORIGIN, &server.origin]);
            self.dev_server.get_or_init(|| server.clone());
        }
        let session = self.page.session();
        session.send("Emulation.setTimezoneOverride", json!({ "timezoneId": host.context()["timeZone"] }));
        session.send("Emulation.setLocaleOverride", json!({ "locale": host.context()["locale"] }));
        let Self { page, host_page, .. } = self;
        let mut stage = Chromium { page, sandbox: host_page.clone(), host_page };
        stage.order(&Order::Layout(&host.layout()));
        stage.order(&scene.load_order());
        stage.sandbox = next_ready(&mut self.ready_frames).await?;
        Ok((stage, self.sightings))
    }
}

async fn next_ready(frames: &mut mpsc::UnboundedReceiver<World>) -> Result<World> {
    let next = tokio::time::timeout(START_LIMIT, frames.recv()).await;
    Ok(next.context("the browser did not load the sandbox in time")?.ok_or(oriel_browser::Error::Closed)?)
}

impl Chromium {
    pub fn order(&self, order: &Order<'_>) {
        if let Order::Layout(layout) = order {
            // The page grows with its frame, since what lies outside it is neither drawn nor clickable.
            let height = layout.viewport.height.max(layout.height.min(MAX_SHOT_HEIGHT));
            self.page.set_viewport(layout.viewport.width.max(layout.width), height);
            self.page.set_color_scheme(&layout.theme);
        }
        drop(self.host_page.call::<Value>("orielStage", "obey", json!([order])));
    }

    pub async fn inspect<T: DeserializeOwned>(&self, method: &str, args: Value) -> Result<T> {
        Ok(self.sandbox.call("orielInspector", method, args).await?)
    }

    pub async fn input(
        &self,
        selector: Option<&str>,
        input: &Input,
        patience: Duration,
    ) -> Result<Option<Miss>> {
        let host_page = self.page.main_frame().await?;
        let view = host_page.children.first().and_then(|sandbox| sandbox.children.first());
        Ok(self
            .page
            .input(view.context("the panel's frame is gone")?, selector, input, patience)
            .await?
            .err())
    }
}

/// Serves the page's requests, and turns its events into sightings.
struct Relay {
    ready: mpsc::UnboundedSender<World>,
    sighted: mpsc::UnboundedSender<Sighting>,
    dev_server: Arc<OnceLock<DevServer>>,
}

impl Relay {
    async fn run(self, mut events: mpsc::UnboundedReceiver<PageEvent>) {
        while let Some(event) = events.recv().await {
            if let Some(sighting) = self.sight(event) {
                let _ = self.sighted.send(sighting);
            }
        }
    }

    fn sight(&self, event: PageEvent) -> Option<Sighting> {
        match event {
            PageEvent::Binding { payload, caller } => match oriel_wire::raw::parse(&payload).ok()? {
                Sighting::Ready => self.ready.send(caller).ok().and(None),
                other => Some(other),
            },
            PageEvent::Request(request) => self.serve(request),
            PageEvent::Console { level, text } => Some(Sighting::Console { level: level.into(), text }),
            PageEvent::Exception(text) => Some(Sighting::Error { text }),
            PageEvent::Log { is_error: true, text, url: Some(url), source } if source == "network" => {
                Some(Sighting::Error { text: format!("{text}: {url}") })
            }
            PageEvent::Log { is_error: true, text, .. } => Some(Sighting::Error { text }),
            PageEvent::Log { text, .. } if is_about_the_stage(&text) => None,
            PageEvent::Log { text, .. } => Some(Sighting::Console { level: "warn".into(), text }),
            PageEvent::Other { .. } => None,
        }
    }

    fn serve(&self, request: PausedRequest) -> Option<Sighting> {
        let html = [("content-type", "text/html; charset=utf-8"), ("origin-agent-cluster", "?0")];
        let url = request.url().to_owned();
        match (url.strip_prefix(HOST_ORIGIN), url.strip_prefix(SANDBOX_ORIGIN), self.dev_server.get()) {
            (Some("/"), ..) => {
                let only_the_sandbox = format!("frame-src {SANDBOX_ORIGIN}");
                request.answer(
                    200,
                    &[html[0], html[1], ("content-security-policy", &only_the_sandbox)],
                    HOST_PAGE,
                );
            }
            (_, Some("/"), _) => request.answer(200, &html, SANDBOX_PAGE),
            // To the dev server the panel is of another origin, and its modules need leave to load.
            (None, None, Some(_)) if request.is_answered() => {
                request.receive_with(&[("access-control-allow-origin", SANDBOX_ORIGIN)]);
            }
            (None, None, Some(server)) => {
                request.send_with(
                    &server.headers.iter().map(|(name, value)| (&**name, &**value)).collect::<Vec<_>>(),
                );
            }
            (_, path, _) => {
                request.answer(404, &[], "");
                return Some(Sighting::Missing { url: path?.into() });
            }
        }
        None
    }
}

/// Warnings that the sandbox's flags and software rendering cause, whatever the panel does.
fn is_about_the_stage(warning: &str) -> bool {
    ["both allow-scripts and allow-same-origin", "software WebGL", "GL Driver Message"]
        .iter()
        .any(|words| warning.contains(words))
}
