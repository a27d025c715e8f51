//! `explain_navigation`: who began a navigation, what it went through, and why it ended as it did.

use anyhow::Result;
use oriel_angular_scan::routes::{RouteTree, path_of};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::history::{History, Navigation, Outcome, is_external, repeated};
use super::routes::nearest;
use super::{compact, text};
use crate::page::Page;
use crate::tools::digest::holds_glob;

const MAX_HOPS: usize = 10;

/// Why navigations ended as they did: guard verdicts, redirects, file:line.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Explain {
    url: Option<String>,
    id: Option<u64>,
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    /// Slowest first
    #[serde(default)]
    perf: bool,
    format: Option<Format>,
    app: Option<u32>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Format {
    Explain,
    Repro,
}

pub(super) async fn explain(context: Context, page: Page, arguments: Explain) -> Result<Value> {
    let (history, routes) = History::read(&context, &page, arguments.app).await?;
    let mut chosen = match arguments.id {
        Some(id) => vec![history.get(id)?],
        None => history.navigations.iter().rev().collect(),
    };
    if let Some(pattern) = &arguments.url {
        chosen.retain(|it| [&it.url].into_iter().chain(&it.final_url).any(|url| holds_glob(url, pattern)));
    }
    if arguments.perf {
        chosen.sort_by_key(|it| std::cmp::Reverse(it.ms.unwrap_or(i64::MAX)));
    }
    let is_off = history.records_guards == Some(false);
    let off = is_off.then(|| "record_guards has switched verdicts off.".to_owned());
    let notes: Vec<_> = off.into_iter().chain(routes.note).collect();
    let mut answer = compact(json!({ "total": chosen.len(), "dropped": history.dropped, "notes": notes }));
    if arguments.format == Some(Format::Repro) {
        answer["repro"] = json!(chosen.first().map(|it| repro(&history, it)));
    } else {
        let shown = chosen.iter().take(arguments.limit.unwrap_or(5));
        answer["navigations"] = shown.map(|it| row(&history, &routes.tree, it)).collect();
    }
    Ok(answer)
}

pub(super) fn row(history: &History, tree: &RouteTree, navigation: &Navigation) -> Value {
    let chain = history.chain(navigation);
    let hops =
        chain.iter().take(MAX_HOPS).map(|it| json!({ "id": it.id, "url": it.url, "outcome": it.outcome }));
    let (resolvers, guards): (Vec<_>, Vec<_>) =
        navigation.runs.iter().partition(|it| it["kind"] == "resolve");
    let is_unmatched = text(&navigation.error["message"]).contains("NG04002");
    let from_query = history.target_from_query(navigation);
    compact(json!({
        "id": navigation.id,
        "url": navigation.url,
        "from": navigation.from,
        "outcome": navigation.outcome,
        "finalUrl": navigation.final_url,
        "reason": reason(history, navigation),
        "decidedBy": navigation.decided_by(),
        "error": navigation.error,
        "nearest": is_unmatched.then(|| nearest(tree, &navigation.url)),
        "initiator": navigation.initiator,
        "configRedirects": config_redirects(tree, navigation),
        "chain": (chain.len() > 1).then(|| hops.collect::<Vec<_>>()),
        "loop": repeated(&chain).map(|(it, times)| json!({ "url": it.url, "times": times })),
        "targetFromQuery": from_query.map(|(name, value)| json!({ "parameter": name, "external": is_external(&value) })),
        "ms": navigation.ms,
        "phases": navigation.phases(),
        "guards": guards,
        "resolvers": resolvers,
        "lazyLoads": navigation.loads,
        "http": navigation.calls,
        "routes": navigation.routes,
    }))
}

/// The router reports only where `redirectTo` led. The matcher finds the hops.
pub(super) fn config_redirects(tree: &RouteTree, navigation: &Navigation) -> Vec<Value> {
    let has_moved = navigation.final_url.as_ref().is_some_and(|it| path_of(it) != path_of(&navigation.url));
    if !has_moved && !text(&navigation.error["message"]).contains("NG04016") {
        return Vec::new();
    }
    let hops = tree.predict(&navigation.url).redirects.into_iter().take(MAX_HOPS);
    let at = |route: &oriel_angular_scan::routes::Route| route.location.as_ref().map(ToString::to_string);
    hops.map(|hop| compact(json!({ "from": hop.from, "to": hop.to, "at": at(hop.route) }))).collect()
}

fn name_of(run: &Value) -> String {
    let at = run["at"].as_str().map(|at| format!(" at {at}")).unwrap_or_default();
    let role =
        if run["kind"] == "resolve" { "resolver".into() } else { format!("{} guard", text(&run["kind"])) };
    format!("{role} {} of {}{at}", text(&run["name"]), text(&run["route"]))
}

pub(super) fn reason(history: &History, navigation: &Navigation) -> Option<String> {
    let decider = navigation.decided_by();
    let subject = |otherwise: &str| decider.map_or(otherwise.into(), |it| format!("The {}", name_of(it)));
    let next = navigation.next.and_then(|id| history.get(id).ok());
    let target = decider.and_then(|it| it["redirectTo"].as_str()).or(next.map(|it| it.url.as_str()));
    let target = target.unwrap_or("another URL");
    let unanswered = navigation.runs.iter().find(|it| it["verdict"] == "pending");
    let waiting = unanswered.map(|it| format!(" The {} had not answered.", name_of(it))).unwrap_or_default();
    let ending = match navigation.outcome {
        Outcome::Succeeded | Outcome::Matched => String::new(),
        Outcome::Pending => format!("It has not ended.{waiting}"),
        Outcome::Redirected => {
            format!("{} redirected to {target}.", subject("A guard, resolver or error handler"))
        }
        Outcome::Rejected => format!("{} returned false.", subject("A guard")),
        Outcome::NoData => format!("{} completed without a value.", subject("A resolver")),
        Outcome::Superseded if decider.is_some_and(|it| it["navigatedTo"].is_null()) => {
            format!("{} returned false, and the app went to {target} instead.", subject(""))
        }
        Outcome::Superseded if decider.is_some() => format!("{} navigated to {target} itself.", subject("")),
        Outcome::Superseded => {
            let at = next.and_then(|it| it.initiator["at"].as_str()).map(|at| format!(", from {at},"));
            format!("A navigation to {target}{} began before it ended.{waiting}", at.unwrap_or_default())
        }
        Outcome::Aborted => format!("It was aborted.{waiting}"),
        Outcome::Cancelled => "It was cancelled.".into(),
        Outcome::Skipped => {
            "The router ignored it: it is at that URL already, or leaves the URL to other code.".into()
        }
        Outcome::Failed => format!("{} failed: {}", subject("It"), text(&navigation.error["message"])),
    };
    let passed_over =
        navigation.runs.iter().filter(|it| it["kind"] == "canMatch" && it["verdict"] == "refused");
    let mut sentences: Vec<_> = passed_over
        .map(|it| format!("The {} returned false, so that route was passed over.", name_of(it)))
        .collect();
    let is_lax = |it: &&Value| it["verdict"] == "allowed" && it.get("returned").is_some();
    sentences.extend(navigation.runs.iter().filter(is_lax).map(|it| {
        format!("The {} returned {}, and only false or a redirect refuses.", name_of(it), it["returned"])
    }));
    sentences.extend((!ending.is_empty()).then_some(ending));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// Markdown for a bug report. The page's text stays inside an indented block, where it is no markup.
fn repro(history: &History, navigation: &Navigation) -> String {
    let chain = history.chain(navigation);
    let first = chain.first().unwrap_or(&navigation);
    let by = first.initiator["event"].as_str().or(first.initiator["at"].as_str());
    let steps = match first.from.as_deref() {
        Some(from) => vec![
            format!("1. Open {from}"),
            format!("2. Go to {} ({})", first.url, by.unwrap_or(text(&first.initiator["kind"]))),
        ],
        None => vec![format!("1. Open {}", first.url)],
    };
    let mut seen = Vec::new();
    for hop in chain.iter().take(MAX_HOPS) {
        seen.push(format!("{}: {}", hop.url, text(&json!(hop.outcome))));
        seen.extend(hop.runs.iter().map(|it| format!("  {}: {}", name_of(it), text(&it["verdict"]))));
        seen.extend(reason(history, hop).map(|it| format!("  {it}")));
    }
    let block = |lines: &[String]| {
        lines.iter().map(|it| format!("    {}\n", it.replace(['\r', '\n'], " "))).collect::<String>()
    };
    format!("## Steps\n\n{}\n## What happens\n\n{}", block(&steps), block(&seen))
}
