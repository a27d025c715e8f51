//! `find_leaks`: what outlives its component.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use oriel_angular_scan::lint::Severity::Warning;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::heap::Snapshot;
use super::{Finding, Place, counted, how_to_start, typed};
use crate::driven::Driven;
use crate::page::{Page, Way};

const HEAP_LIMIT: Duration = Duration::from_secs(60);
const MAX_HEAP_MB: f64 = 500.0;
/// Where no collection can be forced, an instance that was destroyed more recently is not even a suspect.
const GRACE_MS: u64 = 10_000;

/// Destroyed components that the live page still holds, and what holds them; subscriptions that outlive their
/// component; root effects. In a page from open_page it collects garbage first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Find {
    /// A part of its name
    component: Option<String>,
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
}

#[derive(Deserialize)]
struct Facts {
    kinds: Vec<Kind>,
    /// Each one's kind, and how long ago it was destroyed.
    suspects: Vec<(usize, u64)>,
    tracking: bool,
    subscriptions: Option<Vec<Site>>,
    effects: Vec<Effect>,
    dropped: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Kind {
    name: String,
    #[serde(flatten)]
    place: Place,
    #[serde(default)]
    count: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    held_by: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Site {
    #[serde(skip_serializing_if = "Option::is_none")]
    component: Option<String>,
    #[serde(flatten)]
    place: Place,
    open: u64,
    outlived: u64,
}

#[derive(Serialize, Deserialize)]
struct Effect {
    count: u64,
    #[serde(flatten)]
    place: Place,
}

type Holders = HashMap<usize, Vec<String>>;

pub(super) async fn find(context: Context, page: Page, Find { component, limit }: Find) -> Result<Value> {
    let (facts, holders) = examine(&page).await?;
    let Facts { mut kinds, suspects, tracking, subscriptions, mut effects, dropped } = facts;
    for (index, (kind, age)) in suspects.into_iter().enumerate() {
        let Some(kind) = kinds.get_mut(kind) else { continue };
        match &holders {
            Ok(holders) => {
                let Some(chain) = holders.get(&index) else { continue };
                kind.held_by.clone_from(chain);
            }
            Err(_) if age < GRACE_MS => continue,
            Err(_) => {}
        }
        kind.count += 1;
    }
    let wanted = component.unwrap_or_default().to_lowercase();
    let is_wanted = |name: &str| name.to_lowercase().contains(&wanted);
    kinds.retain(|it| it.count > 0 && is_wanted(&it.name));
    // The app's own classes first: a library's directives are mostly held along with them.
    kinds.sort_by_key(|it| (it.place == Place::default(), std::cmp::Reverse(it.count)));
    let is_tracked = subscriptions.is_some();
    let mut sites = merged(subscriptions.unwrap_or_default());
    sites.retain(|it| is_wanted(it.component.as_deref().unwrap_or_default()));
    effects.retain(|it| it.place.at.is_some());
    effects.sort_by_key(|it| std::cmp::Reverse(it.count));

    let mut findings: Vec<Finding> = sites.iter().filter(|it| it.outlived > 0).map(outliving).collect();
    if holders.is_ok() {
        findings.extend(kinds.iter().map(retained));
    }
    let limit = limit.unwrap_or(20);
    let mut answer = json!({ "collected": holders.is_ok(), "tracking": tracking, "dropped": dropped });
    let mut list = |key: &str, mut rows: Value| {
        if let Some(rows) = rows.as_array_mut().filter(|rows| rows.len() > limit) {
            answer["more"][key] = rows.split_off(limit).len().into();
        }
        answer[key] = rows;
    };
    list("findings", json!(findings));
    list(if holders.is_ok() { "retained" } else { "uncollected" }, json!(kinds));
    list("rootEffects", json!(effects));
    if is_tracked {
        list("subscriptions", json!(sites));
    } else {
        let start = how_to_start(&context, "track_subscriptions", json!({ "action": "start" }));
        answer["skipped"]["subscriptions"] =
            format!("not tracked; {start}, then enter and leave the view").into();
    }
    if let Err(why) = holders {
        answer["skipped"]["retained"] =
            format!("{why:#}. `uncollected` has what was destroyed over 10 s ago, which may be mere garbage")
                .into();
    }
    Ok(answer)
}

/// The inner error says why it is not known which suspects the app holds.
async fn examine(page: &Page) -> Result<(Facts, Result<Holders>)> {
    let ask = async || typed::<Facts>(page.ask("leaks", ()).await?);
    let Way::Driven(driven) = &page.way else {
        let why = anyhow::anyhow!("no garbage collection can be forced in a person's tab; use open_page");
        return Ok((ask().await?, Err(why)));
    };
    // Held throughout, since each question replaces the probe's list of suspects.
    let _turn = driven.heap_turn.lock().await;
    let collect = async { Ok(driven.page.session().call("HeapProfiler.collectGarbage", json!({})).await?) };
    timeout(HEAP_LIMIT, driven.unless_dialog(collect)).await.map_err(|_| page.silence(HEAP_LIMIT))??;
    let facts = ask().await?;
    if facts.suspects.is_empty() {
        return Ok((facts, Ok(Holders::new())));
    }
    let holders = timeout(HEAP_LIMIT, holders(driven)).await.context("the heap snapshot took over a minute");
    Ok((facts, holders.flatten()))
}

async fn holders(driven: &Driven) -> Result<Holders> {
    let session = driven.page.session();
    let used =
        session.call("Runtime.getHeapUsage", json!({})).await?["usedSize"].as_f64().unwrap_or(0.0) / 1e6;
    ensure!(
        used <= MAX_HEAP_MB,
        "the page's heap of {used:.0} MB is over the {MAX_HEAP_MB} MB that Oriel reads"
    );
    let (sender, mut chunks) = mpsc::unbounded_channel();
    driven.heap_chunks.send_replace(Some(sender));
    session.call("HeapProfiler.takeHeapSnapshot", json!({})).await?;
    session.send("HeapProfiler.disable", json!({}));
    // The reply may overtake the last chunks, so the text itself must say where it ends.
    let mut text = String::new();
    while let Some(chunk) = chunks.recv().await {
        text += &chunk;
        if !chunks.is_empty() || !text.trim_end().ends_with("]}") {
            continue;
        }
        let read = move || (serde_json::from_str::<Snapshot>(&text).map(|it| it.holders()), text);
        match tokio::task::spawn_blocking(read).await? {
            (Err(error), so_far) if error.is_eof() => text = so_far,
            (outcome, _) => return outcome.context("the heap snapshot is not usable")?,
        }
    }
    bail!("the page closed")
}

/// By line of the app's. One that a library made, under a line that only renders or boots, is its own business.
fn merged(all: Vec<Site>) -> Vec<Site> {
    let mut sites: Vec<Site> = Vec::new();
    for site in all.into_iter().filter(|it| {
        it.outlived > 0 || it.place.code.as_deref().is_some_and(|code| code.contains("subscribe"))
    }) {
        match sites.iter_mut().find(|it| it.component == site.component && it.place == site.place) {
            Some(known) => {
                known.open += site.open;
                known.outlived += site.outlived;
            }
            None => sites.push(site),
        }
    }
    sites.sort_by_key(|it| std::cmp::Reverse((it.outlived, it.open)));
    sites
}

fn outliving(site: &Site) -> Finding {
    let name = site.component.as_deref().unwrap_or_default();
    Finding {
        rule: "subscription-outlives-component",
        severity: Warning,
        message: format!("{name} was destroyed and left {} open.", counted(site.outlived, "subscription")),
        fix: "Add takeUntilDestroyed() before subscribe, or use toSignal() or the async pipe.",
        component: site.component.clone(),
        place: site.place.clone(),
    }
}

fn retained(kind: &Kind) -> Finding {
    Finding {
        rule: "destroyed-component-retained",
        severity: Warning,
        message: format!(
            "The page still holds {} of {}.",
            counted(kind.count, "destroyed instance"),
            kind.name
        ),
        fix: "Let go of it when it is destroyed. Its heldBy in find_leaks leads from what holds it to the instance.",
        component: Some(kind.name.clone()),
        place: kind.place.clone(),
    }
}
