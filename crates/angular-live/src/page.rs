//! A page that holds the probe, by either way in.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use oriel_mask::Masker;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::driven::Driven;
use crate::front::Tab;
use crate::notes::{spell_out, spelled_out};
use crate::sources::{self, SourceMaps};

/// How long a page may take over a question that waits for nothing.
pub(crate) const PATIENCE: Duration = Duration::from_secs(8);
const RETRY_AFTER: Duration = Duration::from_millis(10);

pub(crate) type Page = Arc<PageState>;

pub(crate) struct PageState {
    pub id: String,
    pub way: Way,
    pub maps: SourceMaps,
    masker: Masker,
    is_hidden: AtomicBool,
    /// When it was opened or last came to the front.
    shown_at: AtomicI64,
}

pub(crate) enum Way {
    Driven(Box<Driven>),
    Tab(Tab),
}

/// The document went away in mid-question. The next one may answer.
#[derive(Debug)]
pub(crate) struct Interrupted;

impl PageState {
    pub fn new(id: String, way: Way, masker: &Masker) -> Page {
        let shown_at = oriel_store::units::now().into();
        Arc::new(Self {
            id,
            way,
            maps: SourceMaps::default(),
            masker: masker.clone(),
            is_hidden: false.into(),
            shown_at,
        })
    }

    /// The answer of the probe's collector of that name, with each `$at` and `$stack` mapped to source.
    pub async fn ask(&self, question: &str, arguments: impl Serialize) -> Result<Value> {
        self.ask_within(PATIENCE, question, arguments).await
    }

    pub async fn ask_within(
        &self,
        limit: Duration,
        question: &str,
        arguments: impl Serialize,
    ) -> Result<Value> {
        let mut answer = self.ask_plainly(limit, question, serde_json::to_value(arguments)?).await?;
        for key in ["note", "whyNoApp"] {
            spell_out(answer.get_mut(key));
        }
        sources::resolve(self, &mut answer).await;
        Ok(answer)
    }

    /// Asks again after each reload, until `limit` has passed. Only for questions that change nothing.
    pub async fn ask_through_reloads(
        &self,
        limit: Duration,
        question: &str,
        arguments: Value,
    ) -> Result<Value> {
        let deadline = Instant::now() + limit;
        loop {
            match self.ask_within(limit, question, &arguments).await {
                Err(error) if error.is::<Interrupted>() && Instant::now() < deadline => {
                    sleep(RETRY_AFTER).await
                }
                outcome => return outcome,
            }
        }
    }

    /// What the page is, once the app is stable or `limit` has passed.
    pub async fn settle(&self, limit: Duration) -> Result<Value> {
        self.ask_through_reloads(limit + PATIENCE, "settle", json!({ "limitMs": limit.as_millis() })).await
    }

    pub(crate) async fn ask_plainly(
        &self,
        limit: Duration,
        question: &str,
        mut arguments: Value,
    ) -> Result<Value> {
        // The probe's defaults apply to what is absent. A `value` may be null on purpose.
        if let Some(members) = arguments.as_object_mut() {
            members.retain(|name, value| !value.is_null() || name == "value");
        }
        let asked = async {
            match &self.way {
                Way::Driven(driven) => driven.ask(question, &arguments).await,
                Way::Tab(tab) => tab.ask(question, &arguments).await,
            }
        };
        let text = timeout(limit, asked).await.map_err(|_| self.silence(limit))??;
        let mut reply =
            crate::masking::without_copies(&self.masker, &text).context("the page's answer is not usable")?;
        if let Some(error) = reply["error"].as_str() {
            bail!("{}", spelled_out(error));
        }
        if let (Way::Driven(driven), Some(Value::Object(kept))) =
            (&self.way, reply.get_mut("kept").map(Value::take))
        {
            driven.keep(kept).await?;
        }
        reply.get_mut("value").map(Value::take).context("the page's answer is not usable")
    }

    pub fn silence(&self, limit: Duration) -> anyhow::Error {
        let cause = match self.way {
            Way::Driven(_) => "it is frozen, or still loading. page_action can reload or close it",
            Way::Tab(_) => "it is frozen, paused in a debugger, or showing a dialog that a person must close",
        };
        anyhow!("the page gave no answer in {} s: {cause}", limit.as_secs())
    }

    pub fn note_visibility(&self, is_hidden: bool) {
        self.is_hidden.store(is_hidden, Ordering::Relaxed);
        if !is_hidden {
            self.shown_at.store(oriel_store::units::now(), Ordering::Relaxed);
        }
    }

    /// Pages in the foreground come first, and among them the newest.
    pub fn rank(&self) -> (bool, i64) {
        (self.is_hidden.load(Ordering::Relaxed), -self.shown_at.load(Ordering::Relaxed))
    }

    /// False for a tab between two documents.
    pub fn is_present(&self) -> bool {
        match &self.way {
            Way::Driven(_) => true,
            Way::Tab(tab) => tab.is_connected(),
        }
    }
}

impl std::fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("the page reloaded, left or closed before it answered; call again")
    }
}

impl std::error::Error for Interrupted {}
