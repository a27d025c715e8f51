//! What every page's probe must know before its app boots, such as HTTP rules and the size of recordings.
//!
//! Settings belong to this process and end with it. Tabs that an `oriel serve` holds have that server's.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use futures_util::future::join_all;
use oriel_tool::Context;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value, json};

use crate::page::{Page, Way};
use crate::pages::Pages;

const PROBE: &str = include_str!("../bundle/probe.js");

/// The probe's second part, which defines `ORIEL_ANSWERS`, and what runs at boot.
pub(crate) static PARTS: LazyLock<(&str, &str)> =
    LazyLock::new(|| PROBE.split_once("\n// boot\n").unwrap_or(("", PROBE)));

pub(crate) struct Settings(Mutex<Value>);

impl Settings {
    pub fn of(context: &Context) -> Result<Arc<Self>> {
        let (limits, names) = (&context.config().limits().recordings, context.masker().added_names());
        context.service(|| Ok(Self(Mutex::new(json!({ "limits": limits, "secretNames": names })))))
    }

    pub fn now(&self) -> Value {
        self.all().clone()
    }

    /// The probe, with the settings as they are now.
    pub fn probe(&self) -> String {
        format!("((ORIEL_SETTINGS) => {{{PROBE}\n}})({});", self.all())
    }

    /// For Oriel's browser, which sends the second part with a document's first question. What a page has `kept`
    /// may be a recording, which needs that part at boot.
    pub fn driven_probe(&self, kept: &Map<String, Value>) -> String {
        let code = if kept.is_empty() { PARTS.1 } else { PROBE };
        format!("((ORIEL_SETTINGS, ORIEL_KEPT) => {{{code}\n}})({}, {});", self.all(), json!(kept))
    }

    fn all(&self) -> MutexGuard<'_, Value> {
        self.0.lock()
    }
}

/// Sets `settings[key]` in every page, now and in each later document. Returns the ids of the pages that did not
/// confirm it.
pub(crate) async fn share(context: &Context, key: &str, value: Value) -> Result<Vec<String>> {
    let settings = Settings::of(context)?;
    settings.all()[key] = value;
    let tell = async |page: Page| {
        let told = async {
            if let Way::Driven(driven) = &page.way {
                driven.install_probe().await?;
            }
            page.ask("settings", settings.now()).await
        };
        told.await.is_err().then(|| page.id.clone())
    };
    Ok(join_all(Pages::of(context)?.present().into_iter().map(tell)).await.into_iter().flatten().collect())
}
