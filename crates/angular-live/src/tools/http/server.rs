//! The calls of the server render that a page came from, and those of them that the browser made again.

use std::ops::Range;

use anyhow::Result;
use oriel_tool::Context;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{Call, Calls, Filter};
use crate::page::Page;

/// A call this long after the page's start is not a part of it.
pub(crate) const START_MS: f64 = 10_000.0;
pub(crate) const OTHER_KEY: &str = "the server handed it over, but the browser asked at another origin, \
    with other options, or after the app was stable";

pub(super) struct Repeat<'a> {
    pub call: &'a Call,
    pub why: &'a str,
}

/// `render` is what `explain_ssr_request` says.
pub(super) fn calls_in(render: &Value) -> Vec<Call> {
    let calls = Vec::deserialize(&render["calls"]).unwrap_or_default();
    calls.into_iter().map(|call| Call { is_of_server: true, ..call }).collect()
}

/// With masked URLs, as the server's are.
pub(super) async fn browsers_calls(context: &Context, page: &Page) -> Result<Vec<Call>> {
    Ok(Calls::of(page).await?.filtered(context, &Filter { url: None, failed: None }).calls)
}

pub(super) fn repeats<'a>(render: &'a Value, calls: &'a [Call]) -> Vec<Repeat<'a>> {
    let is_at_start = |call: &&Call| {
        // The browser starts at the URL that the server ended on, with one navigation.
        call.navigation.as_ref().is_none_or(|it| it.id == 1 && call.began - it.began < START_MS)
    };
    let mut unpaired: Vec<&Call> = calls.iter().filter(is_at_start).collect();
    let repeat = |(first, row): (Call, &'a Value)| {
        let at = unpaired.iter().position(|it| (&it.method, &it.url) == (&first.method, &first.url))?;
        let call = unpaired.remove(at);
        let why = row["whyNot"].as_str().unwrap_or(OTHER_KEY);
        (first.was_served() && call.was_served()).then_some(Repeat { call, why })
    };
    calls_in(render)
        .into_iter()
        .zip(render["calls"].as_array().into_iter().flatten())
        .filter_map(repeat)
        .collect()
}

pub(crate) async fn repeated(context: &Context, page: &Page, render: &Value) -> Result<Value> {
    let row =
        |Repeat { call, why }| json!({ "call": call.id, "method": call.method, "url": call.url, "why": why });
    Ok(repeats(render, &browsers_calls(context, page).await?).into_iter().map(row).collect())
}

/// The method, URL and time of each request that has left the page.
pub(crate) async fn sent_by(context: &Context, page: &Page) -> Result<Vec<(String, String, Range<f64>)>> {
    let sent =
        browsers_calls(context, page).await?.into_iter().filter(|call| !call.cached && !call.is_replaced);
    Ok(sent
        .map(|call| (call.method, call.url, call.began..call.began + call.ms.unwrap_or(f64::INFINITY)))
        .collect())
}
