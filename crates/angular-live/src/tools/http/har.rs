//! `export_har`: the page's calls, for a browser's Network tab.

use anyhow::Result;
use oriel_net::har::{self, Exchange};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::call::{self, Call, Calls, Filter, Message, tenths};
use crate::page::Page;
use crate::tools::{export, page_tool};

pub(super) fn tool() -> Tool {
    page_tool("export_har", "Export HTTP calls as HAR", Tier::Read, export_har)
}

/// The live page's finished HTTP calls as HAR 1.2, with secrets masked. One too big for an answer goes to a file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Export {
    /// A part of it; * is any text
    url: Option<String>,
    failed: Option<bool>,
    /// True always writes a file in Oriel's home, and false never does
    to_file: Option<bool>,
}

async fn export_har(context: Context, page: Page, Export { url, failed, to_file }: Export) -> Result<Value> {
    let Calls { mut calls, dropped, origin } =
        Calls::of(&page).await?.filtered(&context, &Filter { url, failed });
    calls.retain(|call| call.status.is_some());
    anyhow::ensure!(!calls.is_empty(), "no finished HTTP call matches");
    call::add_messages(&context, &page, &mut calls).await?;
    let entries: Vec<String> = calls.iter().map(|call| format!("\n{}", entry(call, &origin))).collect();
    let text = [har::opening(), entries.join(","), har::CLOSING.into()].concat();
    let (key, value) = export::deliver(&context, "har", &text, to_file)?;
    Ok(json!({ "entries": calls.len(), "dropped": dropped, key: value }))
}

fn entry(call: &Call, origin: &str) -> Value {
    fn message(it: &Message, bytes: Option<usize>) -> har::Message<'_> {
        har::Message { headers: &it.headers, mime_type: it.mime_type(), text: it.body.as_deref(), bytes }
    }
    let status = call.status.unwrap_or_default();
    let mut entry = json!(har::entry(&Exchange {
        started_at: &call.started_at().to_string(),
        ms: tenths(call.ms.unwrap_or_default()),
        wait_ms: tenths(call.wait_ms.or(call.ms).unwrap_or_default()),
        method: &call.method,
        url: &call.whole_url(origin),
        status,
        status_text: hyper::StatusCode::from_u16(status)
            .ok()
            .and_then(|it| it.canonical_reason())
            .unwrap_or_default(),
        request: message(&call.request, None),
        response: message(&call.response, call.bytes),
    }));
    entry["_resourceType"] = if call.via == "xhr" { "xhr" } else { "fetch" }.into();
    entry["_oriel"] = json!({ "id": call.id, "flags": call.flags(), "error": call.error, "at": call.at });
    entry
}
