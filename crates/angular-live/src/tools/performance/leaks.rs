//! `find_leaks`: what outlives its component.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use oriel_angular_scan::lint::Severity::{Info, Warning};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::heap::{Held, Snapshot};
use super::{Finding, Place, Rule, counted, how_to_start, reported, typed};
use crate::driven::Driven;
use crate::page::{Page, Way};

const HEAP_LIMIT: Duration = Duration::from_secs(60);
const MAX_HEAP_MB: f64 = 500.0;
/// Where no collection can be forced, an instance that was destroyed more recently is not even a suspect.
const GRACE_MS: u64 = 10_000;

const OUTLIVES: Rule = Rule {
    id: "subscription-outlives-component",
    severity: Warning,
    fix: "Add takeUntilDestroyed() before subscribe, or use toSignal() or the async pipe.",
};
const RETAINED: Rule = Rule {
    id: "destroyed-component-retained",
    severity: Warning,
    fix: "Let go of it when it is destroyed. Its heldBy in find_leaks leads from what holds it to the instance.",
};
pub(super) const RULES: [Rule; 2] = [OUTLIVES, RETAINED];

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
    /// Destroyed instances of other classes that are held through these alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    also_holds: Option<u64>,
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

type Holders = HashMap<usize, Held>;

pub(super) async fn find(context: Context, page: Page, Find { component, limit }: Find) -> Result<Value> {
    let (facts, holders) = examine(&page).await?;
    let Facts { mut kinds, suspects, tracking, subscriptions, mut effects, dropped } = facts;
    ensure!(suspects.iter().all(|(kind, _)| *kind < kinds.len()), "the page's answer is not usable");
    match &holders {
        Ok(holders) => count_held(&mut kinds, &suspects, holders, component.is_some()),
        Err(_) => {
            suspects.iter().filter(|(_, age)| *age >= GRACE_MS).for_each(|(kind, _)| kinds[*kind].count += 1)
        }
    }
    let is_tracked = subscriptions.is_some();
    let mut sites = merged(subscriptions.unwrap_or_default(), &kinds);
    let wanted = component.unwrap_or_default().to_lowercase();
    let is_wanted = |name: &str| name.to_lowercase().contains(&wanted);
    kinds.retain(|it| it.count > 0 && is_wanted(&it.name));
    // The app's own classes first: a library's directives are mostly held along with them.
    kinds.sort_by_key(|it| (it.place.is_unknown(), std::cmp::Reverse(it.count)));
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
    list("findings", json!(reported(&context, findings)));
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

/// A destroyed component holds all that was in and around it, and only the first of them is a leak. So the others
/// count for that one, unless they are asked for.
fn count_held(kinds: &mut [Kind], suspects: &[(usize, u64)], holders: &Holders, wants_all: bool) {
    let mut held: Vec<_> = suspects
        .iter()
        .enumerate()
        .filter_map(|(index, (kind, _))| Some((*kind, holders.get(&index)?)))
        .collect();
    held.sort_by_key(|(kind, it)| (it.distance, kinds[*kind].place.is_unknown()));
    let mut firsts = HashMap::new();
    for (kind, Held { chain, gate, .. }) in held {
        let first = *firsts.entry(gate).or_insert(kind);
        if first != kind {
            *kinds[first].also_holds.get_or_insert(0) += 1;
        }
        if first == kind || wants_all {
            kinds[kind].count += 1;
            if kinds[kind].held_by.is_empty() {
                kinds[kind].held_by.clone_from(chain);
            }
        }
    }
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
fn merged(all: Vec<Site>, kinds: &[Kind]) -> Vec<Site> {
    let is_apps = |site: &Site| {
        let is_owner = |kind: &Kind| Some(&kind.name) == site.component.as_ref() && !kind.place.is_unknown();
        match &site.place.code {
            Some(code) => code.contains("subscribe") || (site.outlived > 0 && kinds.iter().any(is_owner)),
            None => site.outlived > 0,
        }
    };
    let mut sites: Vec<Site> = Vec::new();
    for site in all.into_iter().filter(is_apps) {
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
    let message = format!("{name} was destroyed and left {} open.", counted(site.outlived, "subscription"));
    OUTLIVES.finding(message, site.place.clone()).with("component", &site.component)
}

fn retained(Kind { name, place, count, also_holds, .. }: &Kind) -> Finding {
    let more =
        also_holds.map(|count| format!(", and through it {count} of other classes")).unwrap_or_default();
    let message = format!("The page still holds {} of {name}{more}.", counted(*count, "destroyed instance"));
    let rule = Rule { severity: if place.is_unknown() { Info } else { Warning }, ..RETAINED };
    rule.finding(message, place.clone()).with("component", name)
}
