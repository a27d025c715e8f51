//! `diagnose_change_detection`: why cycles run, and which of their work is wasted.

use anyhow::Result;
use oriel_angular_scan::lint::Severity::{self, Info, Warning};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cycles::{Cause, Kind, Recording, top};
use super::{Finding, counted, rounded};
use crate::page::Page;

/// Work is wasted when, of this many runs or more, under a fifth changed anything.
const ENOUGH_RUNS: u64 = 10;
/// An equal value now and then, as after a refetch, is no habit.
const ENOUGH_RECREATIONS: u64 = 3;

/// Causes of the recorded cycles, wasted checks and mutated inputs, with fixes.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Diagnose {
    #[schemars(range(min = 1, max = 50))]
    limit: Option<usize>,
}

pub(super) async fn diagnose(context: Context, page: Page, Diagnose { limit }: Diagnose) -> Result<Value> {
    let limit = limit.unwrap_or(10);
    let mut recording = Recording::of(&page, Value::Null).await?;
    let causes = merged(std::mem::take(&mut recording.causes));
    let by_cost = top(&recording.kinds, usize::MAX, |it| it.self_ms);
    let mut findings: Vec<Finding> = slow_cycles(&recording, by_cost.first().copied()).into_iter().collect();
    findings.extend(causes.iter().filter_map(idle_cycles));
    findings.extend(by_cost.into_iter().flat_map(of_component));
    findings.sort_by_key(|it| it.severity);
    let mut answer = recording.summary(&context);
    answer["causes"] = json!(top(&causes, limit, |it| it.count as f64));
    answer["total"] = findings.len().into();
    findings.truncate(limit);
    answer["findings"] = json!(findings);
    Ok(answer)
}

/// Stacks that differ may lead to one line of the app's.
fn merged(sites: Vec<Cause>) -> Vec<Cause> {
    let mut causes: Vec<Cause> = Vec::new();
    for site in sites {
        match causes.iter_mut().find(|it| it.cause == site.cause && it.place == site.place) {
            Some(known) => {
                known.count += site.count;
                known.idle += site.idle;
                known.ms += site.ms;
            }
            None => causes.push(site),
        }
    }
    causes
}

fn is_wasted(runs: u64, useful: u64) -> bool {
    runs >= ENOUGH_RUNS && useful < runs.div_ceil(5)
}

fn slow_cycles(recording: &Recording, costliest: Option<&Kind>) -> Option<Finding> {
    let slowest = *top(&recording.log, 1, |it| it.ms)
        .first()
        .filter(|it| recording.slow > 0 || it.ms >= recording.slow_ms)?;
    let mut message = match recording.slow {
        0 => format!("A cycle took {} ms, after {}.", slowest.ms, slowest.cause),
        count => format!("{count} of {} cycles took {} ms or more.", recording.cycles, recording.slow_ms),
    };
    if let Some(kind) = costliest {
        message += &format!(" {} took the most time, {} ms in all.", kind.name, rounded(kind.self_ms));
    }
    Some(Finding {
        rule: "slow-cycles",
        severity: if costliest.is_some() { Warning } else { Info },
        message,
        fix: "Move work out of templates and hooks into computed signals or pure pipes, or render fewer components at once.",
        component: costliest.map(|it| it.name.clone()),
        place: costliest.map(|it| it.place.clone()).unwrap_or_default(),
    })
}

fn idle_cycles(site: &Cause) -> Option<Finding> {
    is_wasted(site.count, site.count.saturating_sub(site.idle)).then(|| Finding {
        rule: "idle-cycles",
        severity: Warning,
        message: format!("{} started {} cycles, of which {} changed nothing.", site.cause, site.count, site.idle),
        fix: "Tell Angular only when something has changed. With zone.js, start the timer or listener in NgZone.runOutsideAngular.",
        component: None,
        place: site.place.clone(),
    })
}

fn of_component(kind: &Kind) -> Vec<Finding> {
    let Kind { name, checks, changed, zone_only, .. } = kind;
    let mut findings = Vec::new();
    let mut add = |rule, severity: Severity, message, fix| {
        let (component, place) = (Some(name.clone()), kind.place.clone());
        findings.push(Finding { rule, severity, message, fix, component, place });
    };
    if is_wasted(*checks, *changed) {
        let message = format!("{name} was checked {checks} times, and changed in {changed}.");
        if kind.strategy.as_deref() == Some("OnPush") {
            let fix = "It is OnPush, so a listener, markForCheck or a new input in or below it keeps marking it. Use signals there.";
            add("wasted-checks", Info, message, fix);
        } else {
            add(
                "wasted-checks",
                Warning,
                message,
                "Make it OnPush, once it and those below it keep what they show in signals or inputs.",
            );
        }
    }
    if *zone_only > 0 {
        add(
            "relies-on-zone",
            Info,
            format!(
                "{name} changed in {} that only zone.js started. Zoneless, or under OnPush, it would go stale.",
                counted(*zone_only, "cycle")
            ),
            "Keep that state in a signal, or call markForCheck after changing it.",
        );
    }
    for (input, faults) in &kind.inputs {
        let [seen, unseen, recreated] =
            ["mutated", "mutatedUnseen", "recreated"].map(|fault| faults.get(fault).copied().unwrap_or(0));
        if seen + unseen > 0 {
            let mut message = format!(
                "The input {input} of {name} was changed in place {}.",
                counted(seen + unseen, "time")
            );
            if unseen > 0 {
                message += " The component was not checked, so it shows the old value.";
            }
            add(
                "input-mutated",
                if unseen > 0 { Warning } else { Info },
                message,
                "Pass a changed copy instead.",
            );
        }
        if recreated >= ENOUGH_RECREATIONS {
            add(
                "input-recreated",
                Warning,
                format!(
                    "The input {input} of {name} got a new value equal to the old one {recreated} times."
                ),
                "Have the parent keep the value in a field or a computed, and not build it in each check.",
            );
        }
    }
    findings
}
