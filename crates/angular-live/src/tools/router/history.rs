//! The navigations that a page has recorded, and what follows from one or several of them.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context as _, Result};
use oriel_angular_scan::routes::path_of;
use oriel_tool::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::parameters::query_of;
use super::text;
use super::tree::LiveRoutes;
use crate::page::Page;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct History {
    pub dropped: Option<u64>,
    pub records_guards: Option<bool>,
    /// Oldest first.
    pub navigations: Vec<Navigation>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Outcome {
    Pending,
    Succeeded,
    /// Where `probe_route` stops.
    Matched,
    Redirected,
    Superseded,
    Rejected,
    NoData,
    Aborted,
    Cancelled,
    Failed,
    Skipped,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Navigation {
    pub id: u64,
    pub url: String,
    pub from: Option<String>,
    pub final_url: Option<String>,
    pub outcome: Outcome,
    pub ms: Option<i64>,
    /// The navigation that redirected or superseded it.
    pub next: Option<u64>,
    #[serde(default)]
    pub initiator: Value,
    /// Milliseconds from its start.
    pub marks: BTreeMap<String, i64>,
    /// Of guards and resolvers, in the order in which they were called.
    pub runs: Vec<Value>,
    pub loads: Vec<Value>,
    #[serde(default)]
    pub routes: Vec<Value>,
    pub calls: Vec<Call>,
    #[serde(default)]
    pub error: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Call {
    pub method: String,
    pub url: String,
    status: Option<u16>,
    start_ms: i64,
    ms: i64,
}

impl Call {
    /// Its ends may share a millisecond with the phase before or after.
    pub fn middle_ms(&self) -> i64 {
        self.start_ms.saturating_add((self.ms + 1) / 2)
    }
}

impl History {
    pub async fn read(context: &Context, page: &Page, app: Option<u32>) -> Result<(Self, LiveRoutes)> {
        Self::of(context, page, app, page.ask("navigations", json!({ "app": app })).await?).await
    }

    /// The routes are read after the navigations, which may have loaded some.
    pub async fn of(
        context: &Context,
        page: &Page,
        app: Option<u32>,
        facts: Value,
    ) -> Result<(Self, LiveRoutes)> {
        let routes = LiveRoutes::read(context, page, app).await?;
        let history = serde_json::from_value(routes.complete(context, facts));
        Ok((history.context("the page's navigations are not usable")?, routes))
    }

    pub fn get(&self, id: u64) -> Result<&Navigation> {
        self.navigations.iter().find(|it| it.id == id).with_context(|| match self.navigations.as_slice() {
            [] => format!("there is no navigation {id}: none is recorded"),
            [first, .., last] => format!("there is no navigation {id}; {} to {} are kept", first.id, last.id),
            [only] => format!("there is no navigation {id}; only {} is kept", only.id),
        })
    }

    /// Where the app itself sent it next. A person's next click is no redirect.
    pub fn after(&self, navigation: &Navigation) -> Option<&Navigation> {
        let next = self.get(navigation.next.filter(|next| *next > navigation.id)?).ok()?;
        let event = &next.initiator["event"];
        let is_from_code =
            next.initiator["kind"] == "code" && (event.is_null() || *event == navigation.initiator["event"]);
        let is_by_guard = navigation.runs.iter().any(|it| it["navigatedTo"].is_string());
        (navigation.outcome == Outcome::Redirected || is_from_code || is_by_guard).then_some(next)
    }

    pub fn before(&self, navigation: &Navigation) -> Option<&Navigation> {
        self.navigations
            .iter()
            .find(|it| it.next == Some(navigation.id))
            .filter(|it| self.after(it).is_some())
    }

    /// The whole run of redirects that it is a part of.
    pub fn chain<'h>(&'h self, navigation: &'h Navigation) -> Vec<&'h Navigation> {
        let first = std::iter::successors(Some(navigation), |it| self.before(it)).last();
        std::iter::successors(first, |it| self.after(it)).collect()
    }

    /// The name and value of the query parameter that named its target.
    pub fn target_from_query(&self, navigation: &Navigation) -> Option<(String, String)> {
        let target = path_of(&navigation.url).trim_start_matches('/');
        if target.is_empty() || !matches!(text(&navigation.initiator["kind"]), "code" | "redirect") {
            return None;
        }
        let earlier = self.before(navigation).map(|it| &it.url).into_iter().chain(&navigation.from);
        earlier.flat_map(|url| query_of(url)).find(|(_, value)| match is_external(value) {
            true => value.trim_start_matches('/').starts_with(target),
            false => value.starts_with('/') && path_of(value).trim_start_matches('/') == target,
        })
    }
}

pub(super) fn is_external(url: &str) -> bool {
    url.starts_with("//") || url.starts_with("http://") || url.starts_with("https://")
}

/// The URL that a chain of redirects asked for most often, if more than once.
pub(super) fn repeated<'h>(chain: &[&'h Navigation]) -> Option<(&'h Navigation, usize)> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    chain.iter().for_each(|it| *counts.entry(&it.url).or_default() += 1);
    chain.iter().rev().map(|it| (*it, counts[it.url.as_str()])).max_by_key(|it| it.1).filter(|it| it.1 > 1)
}

impl Navigation {
    /// The guard or resolver that ended it.
    pub fn decided_by(&self) -> Option<&Value> {
        let with = |verdict: &str| {
            let mut runs = self.runs.iter().filter(|it| it["verdict"] == verdict);
            // A `canMatch` that refuses only passes the URL on.
            runs.find(|it| verdict != "refused" || it["kind"] != "canMatch")
        };
        match self.outcome {
            Outcome::Redirected => with("redirected"),
            Outcome::Rejected => with("refused"),
            Outcome::NoData => with("empty"),
            Outcome::Failed => with("threw").or_else(|| with("empty")),
            // A guard that navigates after an `await` is off the stack by then, and refuses a moment later.
            Outcome::Superseded => {
                self.runs.iter().find(|it| it["navigatedTo"].is_string()).or_else(|| with("refused"))
            }
            _ => None,
        }
    }

    /// Milliseconds in each phase that it finished.
    pub fn phases(&self) -> Value {
        let mark = |name: &str| self.marks.get(name).copied();
        let span = |start: Option<i64>, end: Option<i64>| Some(end?.saturating_sub(start?));
        super::compact(json!({
            "recognize": mark("recognized").or(self.ms),
            "guards": span(mark("guardsStart"), mark("guardsEnd").or(self.ms)),
            "resolve": span(mark("resolveStart"), mark("resolveEnd").or(self.ms)),
            "activate": span(mark("resolveEnd").or(mark("guardsEnd")), self.ms.filter(|_| self.outcome == Outcome::Succeeded)),
        }))
    }
}
