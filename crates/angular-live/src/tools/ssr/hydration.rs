//! `hydration`: which components took over the server's DOM, and where that failed.

use anyhow::{Context as _, Result};
use oriel_angular_scan::lint::Severity;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::hook::mode_in;
use crate::page::Page;
use crate::tools::errors::between;
use crate::tools::finding::{Rule, reported};
use crate::tools::{page_tool, without_nulls};

pub(crate) const MISMATCH: Rule = Rule {
    id: "hydration-error",
    severity: Severity::Error,
    fix: "Render the same DOM on both sides: nest elements validly, and change the DOM only in afterNextRender. \
        As a last resort, put ngSkipHydration on the host.",
};

pub(super) fn tool() -> Tool {
    page_tool("hydration", "Check hydration", Tier::Read, hydration).listed()
}

/// Which live components hydrated or were skipped, and both DOMs of each mismatch.
#[derive(Deserialize, JsonSchema)]
struct Hydration {}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Mismatch {
    /// For `explain_error`.
    error: Value,
    ng_code: String,
    pub message: String,
    component: Option<String>,
    pub at: Option<String>,
    /// The one node at which they part.
    diff: Option<Value>,
    server: Option<String>,
    client: Option<String>,
}

async fn hydration(context: Context, page: Page, _: Hydration) -> Result<Value> {
    let mismatches = mismatches(&context, &page).await?;
    let findings = mismatches.iter().map(|it| MISMATCH.finding(it.message.clone(), it.at.clone()));
    let mut answer = render_facts(&page).await?;
    answer["findings"] = json!(reported(&context, findings));
    answer["mismatches"] = mismatches.iter().map(|it| without_nulls(json!(it))).collect();
    Ok(answer)
}

/// How the page was rendered, and what became of its hosts.
pub(crate) async fn render_facts(page: &Page) -> Result<Value> {
    let mut facts = page.ask("hydration", ()).await?;
    facts.as_object().context("the page's answer is not usable")?;
    let context = facts["context"].as_str();
    let (state, note) = match () {
        () if context.is_none() => ("none", Some("This page was not rendered on a server.")),
        () if facts["hasMarkers"] != true => (
            "off",
            Some("The app does not call provideClientHydration(), so it renders the page a second time."),
        ),
        () if !errors(page).await?.is_empty() => ("failed", None),
        () if facts["whyNoApp"].is_string() => ("not started", facts["whyNoApp"].as_str()),
        () if facts["isDevelopment"] != true => {
            ("hydrated", Some("A production build does not mark its hosts, and checks for few mismatches."))
        }
        () => ("hydrated", None),
    };
    let mut answer = json!({ "renderMode": mode_in(context), "state": state, "note": note });
    for key in ["request", "nodes", "hosts", "dehydratedBlocks"] {
        answer[key] = facts[key].take();
    }
    Ok(without_nulls(answer))
}

/// The state, and the counts alone.
pub(crate) fn summary_of(facts: &Value) -> Value {
    let mut summary =
        json!({ "state": facts["state"], "dehydratedBlocks": facts["dehydratedBlocks"]["count"] });
    for (status, hosts) in facts["hosts"].as_object().into_iter().flatten() {
        summary[status] = hosts["count"].clone();
    }
    without_nulls(summary)
}

/// NG0500 to NG0504 are a mismatch, or a cause of one. Angular only warns of the codes after them.
async fn errors(page: &Page) -> Result<Vec<Value>> {
    let listed = page.ask("errors", json!({ "limit": 100 })).await?;
    let is_of_hydration = |it: &&Value| {
        it["ngCode"].as_str().is_some_and(|code| code.len() == 6 && ("NG0500"..="NG0504").contains(&code))
    };
    Ok(listed["errors"].as_array().into_iter().flatten().filter(is_of_hydration).cloned().collect())
}

pub(crate) async fn mismatches(context: &Context, page: &Page) -> Result<Vec<Mismatch>> {
    let mut found: Vec<_> = errors(page).await?.iter().map(Mismatch::of).collect();
    // The stack of a mismatch in text, or in a production build, has no frame in a template.
    for mismatch in found.iter_mut().filter(|it| it.at.is_none()) {
        let Some(name) = &mismatch.component else { continue };
        let scan = context.call("scan_components", json!({ "filter": name })).await.unwrap_or_default();
        let scan: Value = serde_json::from_str(&scan).unwrap_or_default();
        let row = scan["components"].as_array().into_iter().flatten().find(|row| row["className"] == **name);
        mismatch.at = row.and_then(|row| Some(format!("{}:{}", row["file"].as_str()?, row["line"])));
    }
    Ok(found)
}

impl Mismatch {
    fn of(error: &Value) -> Self {
        let text = |key: &str| error[key].as_str().map(str::to_owned);
        let whole = text("message").unwrap_or_default();
        let header = whole.split("\n\n").next().unwrap_or_default();
        let dom_after = |title: &str| between(&whole, title, "\n\n").map(str::to_owned);
        let expected = between(header, "Angular expected ", " but ");
        let found = between(header, " but found ", "\n").map(|it| it.trim_end_matches('.'));
        let named = between(&whole, "check the \"", "\"").map(|it| it.trim_start_matches('_').to_owned());
        Self {
            error: error["id"].clone(),
            ng_code: text("ngCode").unwrap_or_default(),
            message: header.find("NG05").map_or(header, |at| &header[at..]).to_owned(),
            component: named.or_else(|| text("component")),
            at: text("at"),
            diff: expected.map(|client| json!({ "client": client, "server": found })),
            server: dom_after("Actual DOM is:\n\n"),
            client: dom_after("Angular expected this DOM:\n\n"),
        }
    }
}
