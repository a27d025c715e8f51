//! `audit`: the findings of every inspector in one ranked list.

mod accessibility;
mod baseline;
mod sources;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use oriel_angular_scan::lint::Severity;
use oriel_tool::{Context, Tier, Tool, ToolCall};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use self::baseline::{Baseline, Baselines};
use super::finding::Finding;
use super::{GROUP, page_tool};

pub(super) fn tools() -> Vec<Tool> {
    vec![
        // It runs here even for a page that another process holds, so that this one's config and mode bind it.
        Tool::new("audit", "Audit the page", Tier::Action, &GROUP, audit).listed().stays_when_read_only(),
        page_tool(accessibility::TOOL, "Check accessibility", Tier::Action, accessibility::check),
    ]
}

/// Ranked findings of all live inspectors and axe-core, each with its next call.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    axe: Option<bool>,
    session: Option<Session>,
    area: Option<Area>,
    severity: Option<Severity>,
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
    page: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Session {
    Before,
    After,
    Clear,
}

// Among findings of one severity, this is their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Area {
    Errors,
    Hydration,
    Router,
    Forms,
    Http,
    Analog,
    Leaks,
    ChangeDetection,
    Pipes,
    Accessibility,
    Vitals,
}

#[derive(Clone, Serialize)]
struct Entry {
    area: Area,
    #[serde(flatten)]
    finding: Finding,
    next: Option<ToolCall>,
    /// What found it, which must run again before it can count as fixed.
    #[serde(skip)]
    source: &'static str,
}

#[derive(Clone, Default)]
struct Report {
    findings: Vec<Entry>,
    numbers: Map<String, Value>,
    /// The sources that saw all that they can see.
    complete: BTreeSet<&'static str>,
    gaps: Vec<Gap>,
}

#[derive(Clone, Serialize)]
struct Gap {
    area: Area,
    why: String,
}

async fn audit(context: Context, arguments: Arguments) -> Result<Value> {
    let Arguments { axe, session, area, severity, limit, page } = arguments;
    ensure!(
        context.may_act() || axe != Some(true),
        "axe loads a script into the page, which read-only mode and switched-off actions do not allow; call again without it"
    );
    let baselines = Baselines::of(&context)?;
    if let Some(Session::Clear) = session {
        return Ok(json!({ "cleared": baselines.clear() }));
    }
    // A page that cannot answer is an error, and not a list of gaps.
    let digest = context.call("snapshot", json!({ "page": page, "sections": ["page"] })).await?;
    let digest: Value = serde_json::from_str(&digest)?;
    let (page, about) = (digest["page"].as_str().unwrap_or_default(), &digest["about"]);
    let before = matches!(session, Some(Session::After)).then(|| baselines.for_page(page)).transpose()?;
    let is_wanted = |it: Area| area.is_none_or(|area| area == it);
    let uses_axe = axe.unwrap_or(context.may_act());
    let mut report =
        sources::gather(&context, page, |it| is_wanted(it) && (uses_axe || it != Area::Accessibility)).await;
    if is_wanted(Area::Accessibility) && !uses_axe {
        let why = if context.may_act() { "`axe` is false" } else { "it loads a script, and actions are off" };
        report.gaps.push(Gap { area: Area::Accessibility, why: format!("axe-core did not run: {why}") });
    }
    report.findings.sort_by_key(|it| (it.finding.severity, it.area));

    let limit = limit.unwrap_or(30);
    let is_shown = |it: &&Entry| severity.is_none_or(|least| it.finding.severity <= least);
    let mut counts = BTreeMap::from([(Severity::Error, 0), (Severity::Warning, 0), (Severity::Info, 0)]);
    report.findings.iter().for_each(|it| *counts.entry(it.finding.severity).or_default() += 1);
    let shown: Vec<&Entry> = report.findings.iter().filter(is_shown).collect();
    let mut answer = json!({ "page": page, "url": about["url"], "counts": counts, "numbers": report.numbers, "gaps": report.gaps });
    if let Some(before) = before {
        answer["comparison"] = before.compare(&report, is_shown, limit);
    }
    answer["total"] = shown.len().into();
    let mut listed = if area.is_some() { shown.into_iter().cloned().collect() } else { folded(&shown) };
    listed.truncate(limit);
    answer["findings"] = json!(listed);
    if let Some(Session::Before) = session {
        baselines.keep(Baseline { page: page.into(), url: about["url"].clone(), report });
        answer["baseline"] = "kept".into();
    }
    Ok(answer)
}

/// So that one rule does not crowd out the rest, the last of its first few findings counts the others in `more`.
fn folded(all: &[&Entry]) -> Vec<Entry> {
    let mut kept: Vec<Entry> = Vec::new();
    // By rule, how many there were, and where the last that was kept is.
    let mut seen: BTreeMap<_, (usize, usize)> = BTreeMap::new();
    for &entry in all {
        let Finding { rule, severity, .. } = &entry.finding;
        let most = match severity {
            Severity::Error => 10,
            Severity::Warning => 3,
            Severity::Info => 1,
        };
        let (count, last) = seen.entry((severity, rule)).or_default();
        *count += 1;
        if *count <= most {
            *last = kept.len();
            kept.push(entry.clone());
        } else {
            kept[*last].finding.about.insert("more".into(), (*count - most).into());
        }
    }
    kept
}
