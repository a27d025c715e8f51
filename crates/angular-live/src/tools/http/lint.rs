//! `lint_http`: calls that cost time for nothing.

use std::collections::BTreeMap;

use anyhow::Result;
use oriel_angular_scan::lint::Severity::Warning;
use oriel_angular_scan::lint::live::LiveRules;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, Calls, add_messages, tenths};
use super::server::{self, Repeat};
use crate::page::Page;
use crate::tools::finding::{Finding, Rule, reported};
use crate::tools::{listing, page_tool, ssr};

const DUPLICATE_MS: f64 = 2000.0;
const MIN_CHAIN: usize = 3;
const MAX_NAMED: usize = 6;

const REFETCH: Rule = Rule {
    id: "refetch",
    severity: Warning,
    fix: "Let the transfer cache take it, with withHttpTransferCacheOptions if need be, or put the value in TransferState, or send it on one side only.",
};
const DUPLICATE: Rule = Rule {
    id: "duplicate",
    severity: Warning,
    fix: "Share one request: shareReplay(1), one httpResource or toSignal in a service, or a single `async` pipe.",
};
const WATERFALL: Rule = Rule {
    id: "waterfall",
    severity: Warning,
    fix: "Start those that do not need each other's answer together, with forkJoin or Promise.all, or have one endpoint return all of it.",
};

pub(crate) fn rules() -> LiveRules {
    listing("lint_http", "live-http.md", [DUPLICATE, WATERFALL, REFETCH])
}

pub(super) fn tool() -> Tool {
    page_tool("lint_http", "Lint HTTP calls", Tier::Read, lint)
}

/// Finds duplicate requests, request waterfalls and repeats of the server render's calls among the live page's HTTP calls, with the time lost.
#[derive(Deserialize, JsonSchema)]
struct Lint {}

async fn lint(context: Context, page: Page, _: Lint) -> Result<Value> {
    let Calls { mut calls, dropped, .. } = Calls::of(&page).await?;
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    calls.iter().for_each(|call| *counts.entry(call.url.clone()).or_default() += 1);
    let compared: Vec<_> = calls.iter_mut().filter(|call| counts[&call.url] > 1).collect();
    add_messages(&context, &page, compared).await?;
    let mut findings: Vec<_> = duplicates(&calls).chain(waterfalls(&calls)).collect();
    if let Some(Ok(render)) = ssr::render_of(&context, &page).await {
        let calls = server::browsers_calls(&context, &page).await?;
        findings.extend(server::repeats(&render, &calls).into_iter().map(refetch));
    }
    let lost = |it: &Finding| it.about["lostMs"].as_f64().unwrap_or_default();
    findings.sort_by(|a, b| lost(b).total_cmp(&lost(a)));
    Ok(json!({ "checked": calls.len(), "dropped": dropped, "findings": reported(&context, findings) }))
}

/// The first of several calls is not the one at fault.
fn finding(rule: Rule, message: String, calls: &[&Call], lost_ms: f64) -> Finding {
    let at = calls.get(1).or(calls.first()).and_then(|call| call.at.clone());
    let ids: Vec<_> = calls.iter().map(|call| call.id).collect();
    rule.finding(message, at).with("calls", ids).with("lostMs", tenths(lost_ms))
}

fn refetch(Repeat { call, why }: Repeat) -> Finding {
    let Call { method, url, .. } = call;
    let message = format!("{method} {url} was sent by the server's render, and again by the browser: {why}.");
    finding(REFETCH, message, &[call], call.ms.unwrap_or_default())
}

fn duplicates(calls: &[Call]) -> impl Iterator<Item = Finding> {
    let mut reads: Vec<&Call> = Vec::new();
    let mut repeats: Vec<Vec<&Call>> = Vec::new();
    for call in calls.iter().filter(|call| call.was_served()) {
        if call.method == "GET" || is_graphql_query(call) {
            let last = reads.iter().rfind(|it| call.began - it.began <= DUPLICATE_MS && is_same(it, call));
            match (last, repeats.iter_mut().find(|same| is_same(same[0], call))) {
                (Some(_), Some(same)) => same.push(call),
                (Some(last), None) => repeats.push(vec![last, call]),
                (None, _) => {}
            }
            reads.push(call);
        } else if !matches!(&*call.method, "HEAD" | "OPTIONS") {
            // To read again after a write is no waste.
            reads.clear();
        }
    }
    repeats.into_iter().map(|same| {
        let (Call { method, url, .. }, count) = (same[0], same.len());
        let message = format!("{method} {url} was sent {count} times, each repeat within 2 s of the last.");
        finding(DUPLICATE, message, &same, same[1..].iter().filter_map(|call| call.ms).sum())
    })
}

/// A header may choose the answer, as `Accept-Language` does, or only label the request, as a trace id does.
fn is_same(a: &Call, b: &Call) -> bool {
    let has_same_answer = a.response.body.is_some() && a.response.body == b.response.body;
    asked(a) == asked(b) && (a.request.headers == b.request.headers || has_same_answer)
}

fn asked(call: &Call) -> (&str, Option<&str>) {
    (&call.url, call.request.body.as_deref())
}

/// Masked variables may have differed.
fn is_graphql_query(call: &Call) -> bool {
    let body = call.request.body.as_deref().filter(|it| !it.contains(oriel_mask::MASK));
    let sent: Value = body.and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
    sent["query"]
        .as_str()
        .map(str::trim_start)
        .is_some_and(|it| it.starts_with("query") || it.starts_with('{'))
}

/// The longest chains first, and each call in one at most.
fn waterfalls(calls: &[Call]) -> Vec<Finding> {
    let mut links: Vec<(Option<usize>, usize)> = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        // Asking for the same thing again is polling.
        let before = call
            .waited_for(&calls[..index])
            .filter(|&it| call.was_served() && asked(&calls[it]) != asked(call));
        links.push((before, before.map_or(1, |it| links[it].1 + 1)));
    }
    let mut ends: Vec<usize> = (0..calls.len()).collect();
    ends.sort_by_key(|&end| std::cmp::Reverse(links[end].1));
    let mut is_taken = vec![false; calls.len()];
    let chain_to = |end| {
        let back = std::iter::successors(Some(end), |&at: &usize| links[at].0);
        let free = back.take_while(|&at| !std::mem::replace(&mut is_taken[at], true));
        let mut chain: Vec<&Call> = free.map(|at| &calls[at]).collect();
        chain.reverse();
        (chain.len() >= MIN_CHAIN).then(|| waterfall(&chain))
    };
    ends.into_iter().filter_map(chain_to).collect()
}

fn waterfall(chain: &[&Call]) -> Finding {
    let names: Vec<_> = chain.iter().take(MAX_NAMED).map(|it| format!("{} {}", it.method, it.url)).collect();
    let more = if chain.len() > MAX_NAMED { " and more" } else { "" };
    let longest = chain.iter().filter_map(|call| call.ms).fold(0.0, f64::max);
    let message = format!("{} calls ran one after another: {}{more}.", chain.len(), names.join(" → "));
    finding(WATERFALL, message, chain, chain[chain.len() - 1].ended() - chain[0].began - longest)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each call is a method, a URL, a start, a duration and a status.
    fn check(calls: &[(&str, &str, u32, u32, u16)], expected: &[(&str, &[u64], f64)]) {
        let call = |(&(method, url, began, ms, status), id): (&(&str, &str, u32, u32, u16), u64)| Call {
            id,
            method: method.into(),
            url: url.into(),
            began: began.into(),
            ms: Some(ms.into()),
            status: Some(status),
            ..Call::default()
        };
        let calls: Vec<_> = calls.iter().zip(1..).map(call).collect();
        let findings: Vec<_> = duplicates(&calls).chain(waterfalls(&calls)).collect();
        let found: Vec<_> =
            findings.iter().map(|it| (&it.rule, &it.about["calls"], &it.about["lostMs"])).collect();
        assert_eq!(json!(found), json!(expected));
    }

    #[test]
    fn a_retry_or_a_read_after_a_write_is_no_duplicate() {
        check(&[("GET", "/a", 0, 10, 200), ("GET", "/a", 1, 30, 200)], &[("duplicate", &[1, 2], 30.0)]);
        check(&[("GET", "/a", 0, 10, 200), ("GET", "/a", 2001, 30, 200)], &[]);
        check(&[("GET", "/a", 0, 10, 503), ("GET", "/a", 20, 30, 200)], &[]);
        check(&[("GET", "/a", 0, 9, 200), ("PUT", "/a", 200, 9, 200), ("GET", "/a", 400, 9, 200)], &[]);
    }

    #[test]
    fn a_header_that_changes_the_answer_makes_another_request() {
        let found = |sent: &[(&str, Option<&str>)]| {
            let call = |(&(header, answer), id): (&(&str, Option<&str>), u64)| {
                let mut call = Call { id, method: "GET".into(), status: Some(200), ..Call::default() };
                call.request.headers.push(("x".into(), header.into()));
                call.response.body = answer.map(Into::into);
                call
            };
            let calls: Vec<_> = sent.iter().zip(1..).map(call).collect();
            duplicates(&calls).map(|it| it.about["calls"].clone()).collect::<Value>()
        };
        assert_eq!(found(&[("de", Some("Tag")), ("fr", Some("Jour")), ("de", Some("Tag"))]), json!([[1, 3]]));
        assert_eq!(found(&[("trace-1", Some("a")), ("trace-2", Some("a"))]), json!([[1, 2]]));
        assert_eq!(found(&[("de", Some("12:00")), ("de", Some("12:01"))]), json!([[1, 2]]));
        assert_eq!(found(&[("bytes=0-9", None), ("bytes=10-19", None)]), json!([]));
    }

    #[test]
    fn a_waterfall_is_three_calls_that_each_waited() {
        let (a, b) = (("GET", "/a", 0, 100, 200), ("GET", "/b", 110, 100, 200));
        check(
            &[a, b, ("GET", "/c", 220, 200, 200), ("GET", "/d", 221, 50, 200)],
            &[("waterfall", &[1, 2, 3], 220.0)],
        );
        check(&[a, b, ("GET", "/c", 261, 200, 200)], &[]);
        check(&[a, ("GET", "/b", 0, 100, 200), ("GET", "/c", 1, 100, 200)], &[]);
    }
}
