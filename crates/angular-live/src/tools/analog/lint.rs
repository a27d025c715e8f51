//! The Analog rules that need the running app. `analog_lint` adds their findings to its own.

use std::collections::BTreeSet;

use anyhow::Result;
use oriel_angular_scan::Location;
use oriel_angular_scan::lint::Severity::Warning;
use oriel_angular_scan::lint::live::LiveRules;
use oriel_angular_scan::lint::{Finding, Settings};
use oriel_angular_scan::tools::ANALOG;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::calls::MAX_ROWS;
use super::scanned;
use crate::page::Page;
use crate::pages::{Found, find};
use crate::tools::finding::Rule;
use crate::tools::listing;
use crate::tools::ssr::{self, MISMATCH};

const NAME: &str = "analog_lint_live";
const LOAD_TWICE: Rule = Rule {
    id: "load-fetched-twice",
    severity: Warning,
    fix: "Have the first answer handed over: provide requestContextInterceptor, which does so in a build, or set the \
        transfer cache option that the message names, if no shared cache keeps the page.",
};
const FN_TWICE: Rule = Rule {
    id: "fn-fetched-twice",
    severity: Warning,
    fix: "Read it with injectServerFn, with the same input on both sides, or call it only in the browser.",
};
const RESTART: Rule = Rule {
    id: "restart-needed",
    severity: Warning,
    fix: "Reload the page. If this stays, restart the dev server.",
};
const NO_ENDPOINT: Rule = Rule {
    id: "api-not-found",
    severity: Warning,
    fix: "Correct the URL or the method, or add the file under src/server/routes.",
};

pub(crate) fn rules() -> LiveRules {
    listing("analog_lint", "live-ssr.md", [LOAD_TWICE, FN_TWICE, RESTART, MISMATCH, NO_ENDPOINT])
}

pub(super) fn tool() -> Tool {
    Tool::new(NAME, "Lint the running Analog app", Tier::Read, &ANALOG, lint)
}

/// Double fetches, hydration errors, missing endpoints and pages that the router does not know. analog_lint includes these.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Lint {
    page: Option<String>,
}

/// A rule, a message, and a `file:line`.
type Fault = (Rule, String, Option<String>);

async fn lint(context: Context, Lint { page: id }: Lint) -> Result<Value> {
    let (mut faults, mut unchecked) = (Vec::new(), Vec::new());
    let mut skip = |rules: &[Rule], why: String| {
        unchecked.push(json!({ "rules": rules.iter().map(|it| it.id).collect::<Vec<_>>(), "why": why }))
    };
    match find(&context, id.as_deref()).await {
        Ok(Found::Elsewhere(server, page)) => return server.call(NAME, &json!({ "page": page })).await,
        Ok(Found::Here(page)) => {
            let mismatches = ssr::mismatches(&context, &page).await?;
            faults.extend(mismatches.into_iter().map(|it| (MISMATCH, it.message, it.at)));
            match unknown_pages(&context, &page).await? {
                Some(found) => faults.extend(found),
                None => skip(&[RESTART], "the page does not come from a dev server".into()),
            }
        }
        Err(error) if id.is_some() => return Err(error),
        Err(_) => skip(&[MISMATCH, RESTART], "no page is open".into()),
    }
    match context.call("analog_list_server_calls", json!({ "limit": MAX_ROWS, "page": id })).await {
        Ok(text) => {
            for row in serde_json::from_str::<Value>(&text)?["calls"].as_array().into_iter().flatten() {
                faults.extend(fault_in(&context, row).await);
            }
        }
        Err(error) => skip(&[LOAD_TWICE, FN_TWICE, NO_ENDPOINT], error.to_string()),
    }
    let settings = context.config().section::<Settings>();
    let finding = |(Rule { id, severity, fix }, message, at): Fault| {
        let location = at.as_deref().and_then(|at| at.rsplit_once(':'));
        let location =
            location.and_then(|(file, line)| Some(Location { file: file.into(), line: line.parse().ok()? }));
        settings.is_on(id).then(|| Finding {
            severity,
            location,
            column: None,
            rule: id.into(),
            message,
            fix: fix.into(),
        })
    };
    let findings: BTreeSet<Finding> = faults.into_iter().filter_map(finding).collect();
    Ok(json!({ "findings": findings, "unchecked": unchecked }))
}

async fn fault_in(context: &Context, row: &Value) -> Option<Fault> {
    let (url, twice) = (row["url"].as_str()?, &row["fetchedTwice"]);
    let again = |what: &str| {
        let (page, why) = (twice["pageUrl"].as_str()?, twice["why"].as_str()?);
        Some(format!("{what} ran for the render of {page}, and again for the browser: {why}"))
    };
    match row["kind"].as_str()? {
        "load" => {
            let message = again(&format!("load() at {url}"))?;
            let apps = scanned(context, "analog_scan_url", "apps", json!({ "url": twice["pageUrl"] })).await;
            let matched = apps.iter().flatten().filter_map(|app| app["matched"].as_array()).flatten();
            let servers: Vec<&str> = matched.filter_map(|page| page["server"].as_str()).collect();
            // Under a layout with a load() of its own, it may be either.
            Some((LOAD_TWICE, message, (servers.len() == 1).then(|| format!("{}:1", servers[0]))))
        }
        "fn" => {
            let message = again(row["function"].as_str().unwrap_or(url))?;
            Some((FN_TWICE, message, row["at"].as_str().map(str::to_owned)))
        }
        // An endpoint's own 404 has other words.
        "api" if row["status"] == 404 && row["failure"].as_str()?.starts_with("Cannot find any") => {
            let message =
                format!("No endpoint answers {} {}", row["method"].as_str()?, url.split('?').next()?);
            Some((NO_ENDPOINT, message, None))
        }
        _ => None,
    }
}

/// `None` if the page cannot say which files its router has.
async fn unknown_pages(context: &Context, page: &Page) -> Result<Option<Vec<Fault>>> {
    let known: Option<Vec<String>> = serde_json::from_value(page.ask("analogFiles", ()).await?)?;
    let Some(known) = known else { return Ok(None) };
    let routes = scanned(context, "analog_scan_routes", "routes", json!({})).await?;
    let is_known = |route: &&Value| {
        let file = format!("/{}", route["file"].as_str().unwrap_or_default().trim_start_matches("../"));
        known.iter().any(|it| file.ends_with(it) || it.ends_with(&file))
    };
    // A workspace's other apps are not this page's.
    let mut apps: Vec<&Value> = routes.iter().filter(is_known).map(|route| &route["app"]).collect();
    apps.dedup();
    let count = |app: &Value| routes.iter().filter(|route| route["app"] == *app).filter(is_known).count();
    let app = apps.into_iter().max_by_key(|app| count(app));
    let fault = |route: &Value| {
        let message = format!("The running router does not have the page {}", route["fullPath"].as_str()?);
        Some((RESTART, message, Some(format!("{}:1", route["file"].as_str()?))))
    };
    Ok(Some(routes.iter().filter(|it| Some(&it["app"]) == app && !is_known(it)).filter_map(fault).collect()))
}
