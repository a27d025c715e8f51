//! `diagnose_change_detection`: why cycles run, and which of their work is wasted.

use anyhow::Result;
use oriel_angular_scan::lint::Severity::{Info, Warning};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cycles::{Cause, Kind, Recording, top};
use super::{Finding, Rule, counted, reported, rounded};
use crate::page::Page;

/// Work is wasted when, of this many runs or more, under a fifth changed anything.
const ENOUGH_RUNS: u64 = 10;
/// An equal value now and then, as after a refetch, is no habit.
const ENOUGH_RECREATIONS: u64 = 3;

const SLOW: Rule = Rule {
    id: "slow-cycles",
    severity: Warning,
    fix: "Move work out of templates and hooks into computed signals or pure pipes, or render fewer components at once.",
};
const IDLE: Rule = Rule {
    id: "idle-cycles",
    severity: Warning,
    fix: "Tell Angular only when something has changed. With zone.js, start the timer or listener in NgZone.runOutsideAngular.",
};
const WASTED: Rule = Rule {
    id: "wasted-checks",
    severity: Warning,
    fix: "Make it OnPush, once it and those below it keep what they show in signals or inputs.",
};
const WASTED_ON_PUSH: Rule = Rule {
    severity: Info,
    fix: "It is OnPush, so a listener, markForCheck or a new input in or below it keeps marking it. Use signals there.",
    ..WASTED
};
const ZONE: Rule = Rule {
    id: "relies-on-zone",
    severity: Info,
    fix: "Keep that state in a signal, or call markForCheck after changing it.",
};
const MUTATED: Rule = Rule { id: "input-mutated", severity: Warning, fix: "Pass a changed copy instead." };
const RECREATED: Rule = Rule {
    id: "input-recreated",
    severity: Warning,
    fix: "Have the parent keep the value in a field or a computed, and not build it in each check.",
};
pub(super) const RULES: [Rule; 6] = [SLOW, IDLE, WASTED, ZONE, MUTATED, RECREATED];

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
    // An app that is compiled in the browser has no places at all.
    let has_places = by_cost.iter().any(|it| !it.place.is_unknown());
    findings.extend(by_cost.into_iter().flat_map(|it| of_component(it, has_places && it.place.is_unknown())));
    let mut findings = reported(&context, findings);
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
    let rule = Rule { severity: if costliest.is_some() { Warning } else { Info }, ..SLOW };
    let place = costliest.map(|it| it.place.clone()).unwrap_or_default();
    Some(rule.finding(message, place).with("component", costliest.map(|it| &it.name)))
}

fn idle_cycles(Cause { cause, count, idle, place, .. }: &Cause) -> Option<Finding> {
    is_wasted(*count, count.saturating_sub(*idle)).then(|| {
        IDLE.finding(
            format!("{cause} started {count} cycles, of which {idle} changed nothing."),
            place.clone(),
        )
    })
}

/// How a library's component is checked is not the app's to change. What it is given is.
fn of_component(kind: &Kind, is_librarys: bool) -> Vec<Finding> {
    let Kind { name, checks, changed, zone_only, .. } = kind;
    let mut findings = Vec::new();
    let mut add = |rule: Rule, message| {
        findings.push(rule.finding(message, kind.place.clone()).with("component", name))
    };
    if !is_librarys && is_wasted(*checks, *changed) {
        let rule = if kind.strategy.as_deref() == Some("OnPush") { WASTED_ON_PUSH } else { WASTED };
        add(rule, format!("{name} was checked {checks} times, and changed in {changed}."));
    }
    if *zone_only > 0 {
        let cycles = counted(*zone_only, "cycle");
        add(
            ZONE,
            format!(
                "{name} changed in {cycles} that only zone.js started. Zoneless, or under OnPush, it would go stale."
            ),
        );
    }
    for (input, faults) in &kind.inputs {
        let [seen, unseen, recreated] =
            ["mutated", "mutatedUnseen", "recreated"].map(|fault| faults.get(fault).copied().unwrap_or(0));
        let subject = format!("The input {input} of {name}");
        let mutated = format!("{subject} was changed in place {}.", counted(seen + unseen, "time"));
        if unseen > 0 {
            add(MUTATED, mutated + " The component was not checked, so it shows the old value.");
        } else if seen > 0 {
            add(Rule { severity: Info, ..MUTATED }, mutated);
        }
        if recreated >= ENOUGH_RECREATIONS {
            add(RECREATED, format!("{subject} got a new value equal to the old one {recreated} times."));
        }
    }
    findings
}
