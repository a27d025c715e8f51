//! `diff_navigations`.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use oriel_angular_scan::routes::path_of;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::history::{History, Navigation};
use super::text;
use crate::page::Page;

/// How two navigations differ in URL, outcome, params, data, outlets, verdicts and time.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Diff {
    /// An id; without it, the last one before `b` to the same path or route
    a: Option<u64>,
    /// An id; without it, the newest
    b: Option<u64>,
    /// Of several Angular apps on the page, from 0
    app: Option<u32>,
}

pub(super) async fn diff(context: Context, page: Page, arguments: Diff) -> Result<Value> {
    let (history, _) = History::read(&context, &page, arguments.app).await?;
    let b = match arguments.b {
        Some(id) => history.get(id)?,
        None => history.navigations.last().context("no navigation is recorded")?,
    };
    let earlier = || history.navigations.iter().rev().filter(|it| it.id < b.id);
    let leaf = |it: &Navigation| it.routes.last().map(|it| it["route"].clone());
    let a = match arguments.a {
        Some(id) => history.get(id)?,
        None => earlier()
            .find(|it| path_of(&it.url) == path_of(&b.url))
            .or_else(|| earlier().find(|it| leaf(b).is_some() && leaf(it) == leaf(b)))
            .with_context(|| format!("no earlier navigation went to {}; give `a`", path_of(&b.url)))?,
    };
    let (old, new) = (facts(a), facts(b));
    let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
    let differences: Vec<_> = keys
        .filter(|key| old.get(*key) != new.get(*key))
        .map(|key| json!({ "what": key, "a": old.get(key), "b": new.get(key) }))
        .collect();
    let head = |it: &Navigation| json!({ "id": it.id, "url": it.url, "ms": it.ms, "phases": it.phases() });
    Ok(json!({ "a": head(a), "b": head(b), "differences": differences }))
}

/// Everything but times, which always differ.
fn facts(navigation: &Navigation) -> BTreeMap<String, Value> {
    let mut facts = BTreeMap::new();
    let own = json!({
        "url": navigation.url,
        "finalUrl": navigation.final_url,
        "outcome": navigation.outcome,
        "initiator": navigation.initiator["kind"],
        "error": navigation.error["message"],
    });
    flatten(String::new(), &own, &mut facts);
    for route in &navigation.routes {
        let place = format!("{}[{}]", route["outlet"].as_str().unwrap_or("primary"), route["depth"]);
        for key in ["route", "component", "params", "matrixParams", "data"] {
            flatten(format!("{place}.{key}"), &route[key], &mut facts);
        }
    }
    for run in &navigation.runs {
        let name = format!("{} {} of {}", text(&run["kind"]), text(&run["name"]), text(&run["route"]));
        let target = run["redirectTo"].as_str().map(|to| format!(" to {to}")).unwrap_or_default();
        facts.insert(name, format!("{}{target}", text(&run["verdict"])).into());
    }
    facts
}

fn flatten(path: String, value: &Value, facts: &mut BTreeMap<String, Value>) {
    match value {
        Value::Null => {}
        Value::Object(members) => {
            let dot = if path.is_empty() { "" } else { "." };
            members.iter().for_each(|(key, member)| flatten(format!("{path}{dot}{key}"), member, facts));
        }
        _ => drop(facts.insert(path, value.clone())),
    }
}
