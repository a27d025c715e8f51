//! axe-core's violations as findings.

use std::time::Duration;

use anyhow::Result;
use oriel_angular_scan::lint::Severity;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::page::{PATIENCE, Page, Way};
use crate::tools::typed;

pub(super) const TOOL: &str = "check_accessibility";
const AXE_LIMIT: Duration = Duration::from_secs(60);

/// Loads axe-core into the live page, and gives its violations by component. audit includes them.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Check {}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Violation {
    id: String,
    impact: Option<String>,
    help: String,
    help_url: String,
    /// By component class, so that a list's rows are one finding.
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    count: usize,
    /// Of the first element.
    selector: String,
    #[serde(default)]
    component: Value,
}

pub(super) async fn check(context: Context, page: Page, _: Check) -> Result<Value> {
    // A person's tab fetches it.
    if let Way::Driven(driven) = &page.way
        && page.ask("hasAxe", ()).await? != true
    {
        let load = driven.page.session().call("Runtime.evaluate", json!({ "expression": crate::AXE }));
        tokio::time::timeout(PATIENCE, load).await.map_err(|_| page.silence(PATIENCE))??;
    }
    let mut violations = page.ask_within(AXE_LIMIT, "axe", ()).await?;
    crate::join::place_components(&context, &mut violations).await;
    let mut violations: Vec<Violation> = typed(violations)?;
    violations.sort_by_key(Violation::severity);
    let findings = violations.iter().flat_map(|it| it.groups.iter().map(|group| it.finding(group)));
    Ok(json!({ "findings": findings.collect::<Vec<_>>() }))
}

impl Violation {
    fn severity(&self) -> Severity {
        match self.impact.as_deref() {
            Some("critical") => Severity::Error,
            Some("serious") => Severity::Warning,
            _ => Severity::Info,
        }
    }

    fn finding(&self, Group { count, selector, component }: &Group) -> Value {
        let within = component["name"].as_str().map(|name| format!(" in {name}")).unwrap_or_default();
        json!({
            "rule": self.id, "severity": self.severity(),
            "message": format!("{}. Elements that fail{within}: {count}.", self.help),
            "fix": format!("See {}", self.help_url.split('?').next().unwrap_or_default()),
            "at": component["at"], "selector": selector,
        })
    }
}
