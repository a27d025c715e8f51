//! Writes calls as HAR 1.2, for a browser's Network tab. A stdio call is shown as if it were a POST.

use std::collections::HashSet;
use std::io::{self, Write};

use oriel_mask::MASK;
use oriel_net::har::{self, Exchange, Message};
use oriel_store::{CallQuery, CallRow, Cursor, Error, Filter, Messages, Store};
use oriel_wire::{HttpEvent, Kind};
use serde::Serialize;

use super::{Exported, TransferError, write_json};

const JSON: &str = "application/json";

/// What a HAR would hold: unless the filter names a kind, calls and the HTTP exchanges that held none.
/// Fails if that is nothing.
pub fn har_entries(store: &Store, filter: &Filter) -> oriel_store::Result<Filter> {
    let mut filter = filter.clone();
    if !filter.names_kind() {
        filter = filter.and("kind:call,http".parse()?).and("kind:all".parse()?);
    }
    let first =
        store.calls(CallQuery { filter: &filter, from: Cursor::OLDEST, limit: 1, time_limit: None })?;
    if first.calls.is_empty() { Err(Error::NotFound("no call matches".into())) } else { Ok(filter) }
}

/// Writes the [`har_entries`], oldest first.
pub fn export_har(store: &Store, filter: &Filter, out: &mut impl Write) -> Result<Exported, TransferError> {
    let filter = har_entries(store, filter)?;
    out.write_all(har::opening().as_bytes())?;
    let (mut exported, mut sessions) = (Exported::default(), HashSet::new());
    store.each_call_with_messages(&filter, |call, messages| {
        out.write_all(if exported.items == 0 { b"\n" } else { b",\n" })?;
        exported.items += 1;
        let texts = [&messages.request, &messages.response].into_iter().flatten();
        exported.masked_values += texts.map(|text| text.matches(MASK).count() as u64).sum::<u64>();
        sessions.insert(call.session);
        write_entry(out, call, &messages).map_err(TransferError::from)
    })?;
    out.write_all(har::CLOSING.as_bytes())?;
    Ok(Exported { sessions: sessions.len() as u64, ..exported })
}

#[derive(Serialize)]
struct WithRow<'a, T> {
    #[serde(flatten)]
    entry: T,
    #[serde(rename = "_mcp")]
    call: &'a CallRow,
}

fn write_entry(out: &mut impl Write, call: &CallRow, messages: &Messages) -> io::Result<()> {
    let (mut method, mut url, mut request_headers, mut response_headers) =
        ("POST", stdio_url(call), &[][..], &[][..]);
    let mut status = match (call.response_bytes, call.failed) {
        (None, _) => 0,
        (_, true) => 500,
        (_, false) => 200,
    };
    for event in &messages.http {
        match event {
            HttpEvent::Request { method: real, url: real_url, headers } => {
                (method, url, request_headers, status) = (real, real_url.clone(), &headers[..], 0);
            }
            HttpEvent::Response { status: real, headers } => {
                (status, response_headers) = (*real, &headers[..])
            }
            _ => {}
        }
    }
    // An exchange without a body has one of its heads in the body's place.
    let is_body = |text: &&str| messages.http.is_empty() || serde_json::from_str::<HttpEvent>(text).is_err();
    let [request, response] =
        [&messages.request, &messages.response].map(|text| text.as_deref().filter(is_body));
    let mime_type = har::content_type(response_headers).filter(|_| call.kind == Kind::Http);
    let time = call.duration_ms.unwrap_or(0.0);
    let started_at = call.started_at.to_string();
    let entry = har::entry(&Exchange {
        started_at: &started_at,
        ms: time,
        wait_ms: time,
        method,
        url: &url,
        status,
        status_text: call.status.name(),
        request: Message { headers: request_headers, mime_type: JSON, text: request, bytes: None },
        response: Message {
            headers: response_headers,
            mime_type: mime_type.unwrap_or(JSON),
            text: Some(response.unwrap_or_default()),
            bytes: None,
        },
    });
    write_json(out, &WithRow { entry, call })
}

fn stdio_url(call: &CallRow) -> String {
    let steps = call.method.iter().flat_map(|method| method.split('/')).chain(call.tool.as_deref());
    let mut url = String::from("mcp://stdio");
    for step in [call.server.as_str()].into_iter().chain(steps) {
        url.push('/');
        url.extend(url::form_urlencoded::byte_serialize(step.as_bytes()));
    }
    url
}
