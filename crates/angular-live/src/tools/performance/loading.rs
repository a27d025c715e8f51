//! `startup_timing` and `web_vitals`.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use oriel_angular_scan::lint::Severity::{Info, Warning};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Place, Rule, reported, rounded, typed};
use crate::page::Page;

/// When the live page's app was started, rendered and first stable, in ms since navigation, and its slowest providers.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Startup {
    #[schemars(range(min = 1, max = 50))]
    limit: Option<u32>,
}

pub(super) async fn startup(_: Context, page: Page, Startup { limit }: Startup) -> Result<Value> {
    let mut answer = page.ask("startup", json!({ "limit": limit.unwrap_or(10) })).await?;
    let marks: HashMap<String, f64> = typed(answer["marks"].clone())?;
    // The browser gives 0 for what has not happened.
    let mut reached: Vec<_> = marks.into_iter().filter(|(_, ms)| *ms > 0.0).collect();
    reached.sort_by(|a, b| a.1.total_cmp(&b.1));
    answer["marks"] = reached.into_iter().map(|(name, ms)| (name, rounded(ms))).collect();
    if answer["marks"]["stable"].is_null() {
        answer["note"] =
            "The app has not been stable yet: a request, a pending task or, with zone.js, a timer is open."
                .into();
    }
    Ok(answer)
}

/// The live page's LCP, INP, CLS, FCP and TTFB, rated, with element and component; slow interactions and long tasks.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Vitals {}

struct Vital {
    key: &'static str,
    /// The browser's entry type that measures it.
    source: &'static str,
    /// The largest values that are good, and that need improvement.
    bounds: [f64; 2],
    fix: &'static str,
}

const NOT_MEASURED: &str = "this browser does not measure it";
const SLOW_INTERACTION_MS: f64 = 200.0;
const VITALS: [Vital; 5] = [
    Vital {
        key: "lcp",
        source: "largest-contentful-paint",
        bounds: [2500.0, 4000.0],
        fix: "Render that element on the server or sooner. If it is an image, give it NgOptimizedImage's priority.",
    },
    Vital {
        key: "inp",
        source: "event",
        bounds: [SLOW_INTERACTION_MS, 500.0],
        fix: "Do less in that listener and in the change detection after it.",
    },
    Vital {
        key: "cls",
        source: "layout-shift",
        bounds: [0.1, 0.25],
        fix: "Reserve room for what appears above that element, such as images and @defer blocks.",
    },
    Vital {
        key: "fcp",
        source: "paint",
        bounds: [1800.0, 3000.0],
        fix: "Load less before the first render, or render on the server.",
    },
    Vital {
        key: "ttfb",
        source: "navigation",
        bounds: [800.0, 1800.0],
        fix: "Have the server answer sooner, or prerender the page.",
    },
];

pub(super) fn rules() -> [Rule; 5] {
    VITALS.map(|Vital { key, fix, .. }| Rule { id: key, severity: Warning, fix })
}

pub(super) async fn vitals(context: Context, page: Page, _: Vitals) -> Result<Value> {
    let mut facts = page.ask("vitals", ()).await?;
    ensure!(facts.is_object(), "the page's answer is not usable");
    let interactions: Vec<Map<String, Value>> = typed(facts["interactions"].take())?;
    let unsupported: Vec<String> = typed(facts["unsupported"].take())?;
    // INP passes over the slowest interaction in each fifty.
    let passed_over = facts["interactionCount"].as_u64().unwrap_or(0) as usize / 50;
    if let Some(worst) = interactions.get(passed_over).or(interactions.last()) {
        facts["inp"] =
            worst.iter().map(|(key, it)| (if key == "ms" { "value" } else { key }, it.clone())).collect();
    }
    let (mut answer, mut findings) = (json!({}), Vec::new());
    for Vital { key, source, bounds: [good, fair], fix } in VITALS {
        let is_measured = !unsupported.iter().any(|it| it == source);
        let mut vital = facts[key].take();
        let Some(value) = vital["value"].as_f64().filter(|_| is_measured) else {
            let why = match (is_measured, key) {
                (false, _) => NOT_MEASURED,
                (_, "inp") => "there has been no real click or key press",
                _ => "the page has not been painted in the foreground",
            };
            answer[key] = json!({ "value": null, "unavailable": why });
            continue;
        };
        let value = if key == "cls" { (value * 1e4).round() / 1e4 } else { rounded(value) };
        vital["value"] = value.into();
        vital["rating"] = ["good", "needs-improvement", "poor"]
            [usize::from(value > good) + usize::from(value > fair)]
        .into();
        if value > good {
            let element = vital["element"].as_str().map(|it| format!(", at {it}")).unwrap_or_default();
            let rule = Rule { id: key, severity: if value > fair { Warning } else { Info }, fix };
            let message = format!("{} is {value}{element}; up to {good} is good.", key.to_uppercase());
            let place = Place::deserialize(&vital["component"]).unwrap_or_default();
            findings.push(rule.finding(message, place).with("component", &vital["component"]["name"]));
        }
        answer[key] = vital;
    }
    let is_slow = |it: &&Map<String, Value>| it.get("ms").and_then(Value::as_f64) > Some(SLOW_INTERACTION_MS);
    answer["slowInteractions"] = json!(interactions.iter().filter(is_slow).collect::<Vec<_>>());
    answer["longTasks"] = match unsupported.iter().any(|it| it == "longtask") {
        true => json!({ "unavailable": NOT_MEASURED }),
        false => facts["longTasks"].take(),
    };
    answer["findings"] = json!(reported(&context, findings));
    Ok(answer)
}
