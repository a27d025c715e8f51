//! `follow_navigations`: what is new on every page since a cursor.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use futures_util::future::join_all;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{compact, items, text};
use crate::pages::{Pages, how_to_get_one};
use crate::remote;

const POLL_EVERY: Duration = Duration::from_millis(50);
const PAGE_LIMIT: Duration = Duration::from_secs(2);

/// The navigations of all pages that began or changed since a cursor, and the next cursor. Can wait for one.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Follow {
    /// The cursor of an earlier answer
    #[serde(default)]
    since: String,
    #[serde(default)]
    #[schemars(range(max = 30000))]
    wait_ms: u64,
}

/// By page, the last revision that the caller has seen. Written as `p1=17,p2=4`.
type Cursor = BTreeMap<String, u64>;

fn parse(cursor: &str) -> Result<Cursor> {
    let part = |it: &str| it.split_once('=').and_then(|(page, at)| Some((page.into(), at.parse().ok()?)));
    let parts = cursor.split(',').filter(|it| !it.is_empty());
    parts.map(part).collect::<Option<_>>().context("`since` must be the cursor of an earlier answer")
}

pub(super) async fn follow(context: Context, Follow { since, wait_ms }: Follow) -> Result<Value> {
    let (deadline, seen) = (Instant::now() + Duration::from_millis(wait_ms), parse(&since)?);
    loop {
        let (pages, servers) = (Pages::of(&context)?.present(), remote::servers(&context));
        let (mut cursor, mut rows, mut notes) = (seen.clone(), Vec::new(), Vec::new());
        let asked = pages.iter().map(|page| {
            let revision = seen.get(&page.id).unwrap_or(&0);
            page.ask_within(PAGE_LIMIT, "navigationsSince", json!({ "revision": revision }))
        });
        for (page, answer) in pages.iter().zip(join_all(asked).await) {
            let answer = answer.unwrap_or_else(|error| {
                notes.push(format!("page {}: {error:#}", page.id));
                Value::Null
            });
            if let Some(count) = answer["dropped"].as_u64() {
                notes.push(format!("page {} has dropped its {count} oldest navigations", page.id));
            }
            for mut row in items(&answer["navigations"]).iter().filter_map(Value::as_object).cloned() {
                let last = cursor.entry(page.id.clone()).or_default();
                *last = row.shift_remove("revision").and_then(|it| it.as_u64()).unwrap_or(0).max(*last);
                rows.push(crate::tools::naming_page(&page.id, row.into()));
            }
        }
        for server in &servers {
            match server.call("follow_navigations", &json!({ "since": since })).await {
                Ok(answer) => {
                    let theirs = parse(text(&answer["cursor"]))?;
                    cursor.extend(theirs.into_iter().filter(|(page, at)| seen.get(page) != Some(at)));
                    rows.extend_from_slice(items(&answer["navigations"]));
                    notes.extend(items(&answer["notes"]).iter().map(|it| text(it).to_owned()));
                }
                Err(error) => notes.push(format!("{error:#}")),
            }
        }
        if !rows.is_empty() || Instant::now() >= deadline {
            ensure!(!pages.is_empty() || !servers.is_empty(), "{}", how_to_get_one(&context));
            let cursor: Vec<_> = cursor.iter().map(|(page, at)| format!("{page}={at}")).collect();
            let mut answer = compact(json!({ "cursor": cursor.join(","), "notes": notes }));
            answer["navigations"] = rows.into();
            return Ok(answer);
        }
        sleep(POLL_EVERY).await;
    }
}
