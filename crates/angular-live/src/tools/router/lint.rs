//! `lint_routes`: the scan's rules on the live tree, and the rules that need recorded navigations.

use anyhow::Result;
use oriel_angular_scan::lint::{Finding, Group, Settings, Severity, ordered};
use oriel_angular_scan::routes::RouteTree;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::explain::config_redirects;
use super::history::{History, Navigation, is_external, repeated};
use super::parameters::query_of;
use super::tree::{from_source, location};
use super::{compact, text};
use crate::page::Page;

/// Faults in the live routes and in the navigations so far, errors first, each with file:line, a fix, and whether
/// Angular itself throws.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Lint {
    /// Of several Angular apps on the page, from 0
    app: Option<u32>,
}

/// What a rule saw in one navigation.
struct Seen {
    at: Value,
    message: String,
    /// If it is not the rule's own.
    severity: Option<Severity>,
}

type Rule = fn(&History, &RouteTree, &Navigation) -> Option<Seen>;

const RULES: [(&str, Rule); 4] = [
    ("redirect-loop", redirect_loop),
    ("email-in-url", email_in_url),
    ("redirect-from-query", redirect_from_query),
    ("resolver-refetch", resolver_refetch),
];

pub(super) async fn lint(context: Context, page: Page, Lint { app }: Lint) -> Result<Value> {
    let (history, routes) = History::read(&context, &page, app).await?;
    let settings = context.config().section::<Settings>();
    let mut findings = settings.check_routes(&routes.tree);
    for (id, rule) in RULES {
        for seen in history.navigations.iter().filter_map(|it| rule(&history, &routes.tree, it)) {
            let finding = settings.finding(id, location(text(&seen.at)), seen.message);
            findings
                .extend(finding.map(|it| Finding { severity: seen.severity.unwrap_or(it.severity), ..it }));
        }
    }
    if routes.note.is_none() {
        let in_source = from_source(&context, |context, model| {
            context.config().section::<Settings>().check_source(model, &[Group::Routes])
        });
        findings.extend(in_source.await?);
    }
    let mut findings = ordered(findings);
    findings.dedup();
    let note = routes.note.map(|it| format!("{it} The rules that read templates and imports were skipped."));
    let mut answer = compact(
        json!({ "navigations": history.navigations.len(), "dropped": history.dropped, "note": note }),
    );
    answer["findings"] = findings.iter().map(row).collect();
    Ok(answer)
}

fn row(finding: &Finding) -> Value {
    let throws =
        matches!(finding.rule.as_str(), "empty-redirect-prefix" | "invalid-route" | "redirect-cycle")
            || finding.message.contains("NG04016");
    compact(json!({
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "fix": finding.fix,
        "at": finding.location.as_ref().map(ToString::to_string),
        "angular": if throws { "throws" } else { "silent" },
    }))
}

fn leaf(navigation: &Navigation) -> &Value {
    navigation.routes.last().unwrap_or(&Value::Null)
}

fn redirect_loop(history: &History, tree: &RouteTree, navigation: &Navigation) -> Option<Seen> {
    if text(&navigation.error["message"]).contains("NG04016") {
        let at = config_redirects(tree, navigation).first().map(|it| it["at"].clone()).unwrap_or_default();
        let message = format!("Going to {} ended in NG04016, a loop of redirects", navigation.url);
        return Some(Seen { at, message, severity: None });
    }
    if history.before(navigation).is_some() {
        return None;
    }
    let (first, times) = repeated(&history.chain(navigation))?;
    Some(Seen {
        at: first.decided_by().unwrap_or(leaf(first))["at"].clone(),
        message: format!("One run of redirects asked for {} {times} times", first.url),
        // Going back once, as after a silent sign-in, may be meant.
        severity: (times == 2).then_some(Severity::Warning),
    })
}

fn email_in_url(_: &History, _: &RouteTree, navigation: &Navigation) -> Option<Seen> {
    let is_address = |word: &str| {
        let domain =
            word.split_once('@').filter(|(user, _)| !user.is_empty()).and_then(|it| it.1.rsplit_once('.'));
        domain.is_some_and(|(host, end)| {
            !host.is_empty() && end.len() > 1 && end.chars().all(char::is_alphabetic)
        })
    };
    let holds_one =
        |text: &str| text.replace("%40", "@").split(['/', '?', '&', '=', ';', '#', ' ', ',']).any(is_address);
    let place = match query_of(&navigation.url).into_iter().find(|(_, value)| holds_one(value)) {
        Some((name, _)) => format!("The query parameter `{name}`"),
        None => holds_one(&navigation.url).then(|| "The URL".to_owned())?,
    };
    let route = leaf(navigation)["route"].as_str().unwrap_or("a navigation");
    let at = navigation.initiator.get("at").unwrap_or(&leaf(navigation)["at"]).clone();
    Some(Seen { at, message: format!("{place} of {route} held an email address"), severity: None })
}

fn redirect_from_query(history: &History, _: &RouteTree, navigation: &Navigation) -> Option<Seen> {
    let (name, value) = history.target_from_query(navigation)?;
    let guard = history.before(navigation).and_then(Navigation::decided_by);
    let which = if is_external(&value) { ", which named another site" } else { "" };
    Some(Seen {
        at: guard.unwrap_or(&navigation.initiator)["at"].clone(),
        message: format!("The app went where the query parameter `{name}` said{which}"),
        severity: (!is_external(&value)).then_some(Severity::Info),
    })
}

fn resolver_refetch(_: &History, _: &RouteTree, navigation: &Navigation) -> Option<Seen> {
    let resolver = navigation.runs.iter().find(|it| it["kind"] == "resolve")?;
    let (start, end) = (*navigation.marks.get("resolveStart")?, *navigation.marks.get("resolveEnd")?);
    let gets = || navigation.calls.iter().filter(|it| it.method == "GET");
    let repeated = gets()
        .filter(|it| (start..=end).contains(&it.middle_ms()))
        .find(|first| gets().any(|it| it.url == first.url && it.middle_ms() > end))?;
    Some(Seen {
        at: leaf(navigation).get("componentAt").unwrap_or(&resolver["at"]).clone(),
        message: format!(
            "GET {} ran while {} resolved, and again afterwards",
            repeated.url,
            text(&resolver["route"])
        ),
        severity: None,
    })
}
