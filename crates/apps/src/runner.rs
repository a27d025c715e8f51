//! The two places where a panel can run, behind one interface. The types mirror those in `web/host/src`.

mod chromium;
mod jsdom;
mod spares;

use std::time::Duration;

use anyhow::Result;
use oriel_browser::{Input, Miss};
use oriel_tool::Context;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc;

use self::chromium::Chromium;
use self::jsdom::Jsdom;
pub(crate) use self::spares::Spares;
use crate::Scene;
use crate::host::Layout;
use crate::request::Runner;

/// The panel's own origin. Browsers treat `.localhost` as secure, and Vite lets it read its modules.
pub(crate) const SANDBOX_ORIGIN: &str = "https://sandbox.oriel.localhost";

/// What the page that frames a panel is told.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Order<'a> {
    Load { html: &'a str, policy: Option<String>, allow: &'a str },
    Layout(&'a Layout),
    Post { message: &'a Value },
}

/// What a stage tells unasked. The stream ends if it crashes.
#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Sighting {
    Message {
        #[serde(default)]
        message: Value,
    },
    Console {
        level: String,
        text: String,
    },
    Error {
        text: String,
    },
    Violation(Violation),
    /// A URL that jsdom would not fetch.
    Load(Violation),
    /// A relative URL, which leads nowhere in a sandbox.
    Missing {
        url: String,
    },
    /// A form's field failed the browser's own validation.
    Invalid {
        field: String,
        reason: String,
    },
    /// What a password field now holds.
    Password {
        value: String,
    },
    Openai,
    /// Everything from before the flush has been told.
    Flushed,
    Ready,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Violation {
    pub directive: String,
    /// A URL, a scheme, `eval` or `wasm-eval`.
    pub blocked: String,
    /// The start of the code.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub sample: String,
}

pub(crate) type Sightings = mpsc::UnboundedReceiver<Sighting>;

#[derive(Debug, Deserialize)]
pub(crate) struct Quiet {
    pub delivered: u64,
    pub sent: u64,
    pub busy: Vec<String>,
    pub ignored: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Snapshot {
    pub dom: String,
    pub text: String,
    pub has_graphics: bool,
    pub dark_text: Option<f64>,
    #[serde(default)]
    pub faint_text: Vec<String>,
    pub overflow: Option<Overflow>,
    /// Each is a selector.
    pub cut_off: Option<String>,
    pub collapsed: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Overflow {
    pub width: u32,
    pub element: String,
}

/// Dropping it ends the panel.
pub(crate) enum Stage {
    Chromium(Box<Chromium>),
    Jsdom(Box<Jsdom>),
}

impl Stage {
    /// Returns once the panel has begun to load.
    pub async fn open(
        context: &Context,
        scene: &Scene,
        host: &crate::host::Host,
    ) -> Result<(Self, Sightings)> {
        Ok(match scene.runner {
            Runner::Chromium => {
                let spare = Spares::of(context)?.take(scene.csp.reach()).await?;
                let (chromium, sightings) = spare.load(scene, host).await?;
                (Self::Chromium(Box::new(chromium)), sightings)
            }
            Runner::Jsdom => {
                let (jsdom, sightings) = Jsdom::start(&[&scene.cwd, context.root()]).await?;
                jsdom.order(&Order::Layout(&host.layout()));
                jsdom.order(&scene.load_order());
                (Self::Jsdom(Box::new(jsdom)), sightings)
            }
        })
    }

    pub fn order(&self, order: &Order<'_>) {
        match self {
            Self::Chromium(chromium) => chromium.order(order),
            Self::Jsdom(jsdom) => jsdom.order(order),
        }
    }

    /// Calls a method of the inspector.
    pub async fn inspect<T: DeserializeOwned>(&self, method: &str, args: Value) -> Result<T> {
        match self {
            Self::Chromium(chromium) => chromium.inspect(method, args).await,
            Self::Jsdom(jsdom) => jsdom.call(method, args).await,
        }
    }

    pub async fn input(
        &self,
        selector: Option<&str>,
        input: &Input,
        patience: Duration,
    ) -> Result<Option<Miss>> {
        match self {
            Self::Chromium(chromium) => chromium.input(selector, input, patience).await,
            Self::Jsdom(jsdom) => {
                jsdom.call("input", serde_json::json!([selector, input, patience.as_millis()])).await
            }
        }
    }

    /// What only a browser has.
    pub fn page(&self) -> Option<&oriel_browser::Page> {
        match self {
            Self::Chromium(chromium) => Some(&chromium.page),
            Self::Jsdom(_) => None,
        }
    }
}
