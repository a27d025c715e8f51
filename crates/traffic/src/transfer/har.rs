//! Writes calls as HAR 1.2, for a browser's Network tab. A stdio call is shown as if it were a POST.

use std::collections::HashSet;
use std::io::Write;

use oriel_mask::MASK;
use oriel_store::{CallRow, Filter, Messages, Store};
use oriel_wire::{HttpEvent, Kind};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Exported, TransferError, write_json};

#[derive(Serialize)]
struct Pair<'a> {
    name: &'a str,
    value: &'a str,
}

pub fn export_har(store: &Store, filter: &Filter, out: &mut impl Write) -> Result<Exported, TransferError> {
    let mut filter = filter.clone();
    if !filter.names_kind() {
        // Calls, and the exchanges that held none.
        filter = filter.and("kind:call,http".parse()?).and("kind:all".parse()?);
    }
    let version = env!("CARGO_PKG_VERSION");
    write!(
        out,
        r#"{{"log":{{"version":"1.2","creator":{{"name":"Oriel","version":"{version}"}},"entries":["#
    )?;
    let (mut exported, mut sessions) = (Exported::default(), HashSet::new());
    store.each_call_with_messages(&filter, |call, messages| {
        out.write_all(if exported.items == 0 { b"\n" } else { b",\n" })?;
        exported.items += 1;
        let texts = [&messages.request, &messages.response].into_iter().flatten();
        exported.masked_values += texts.map(|text| text.matches(MASK).count() as u64).sum::<u64>();
        sessions.insert(call.session);
        write_json(out, &entry(call, &messages)).map_err(TransferError::from)
    })?;
    out.write_all(b"\n]}}\n")?;
    Ok(Exported { sessions: sessions.len() as u64, ..exported })
}

fn entry(call: &CallRow, messages: &Messages) -> Value {
    let (mut method, mut url, mut request_headers, mut response_headers) =
        ("POST", stdio_url(call), vec![], vec![]);
    let mut status = match (call.response_bytes, call.failed) {
        (None, _) => 0,
        (_, true) => 500,
        (_, false) => 200,
    };
    for event in &messages.http {
        match event {
            HttpEvent::Request { method: real, url: real_url, headers } => {
                (method, url, request_headers, status) = (real, real_url.clone(), pairs(headers), 0);
            }
            HttpEvent::Response { status: real, headers } => {
                (status, response_headers) = (*real, pairs(headers))
            }
            _ => {}
        }
    }
    // An exchange without a body has one of its heads in the body's place.
    let body =
        |text: &Option<String>| text.clone().filter(|text| serde_json::from_str::<HttpEvent>(text).is_err());
    let (request, response) = (body(&messages.request), body(&messages.response).unwrap_or_default());
    let content_type =
        response_headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-type"));
    let mime_type =
        content_type.filter(|_| call.kind == Kind::Http).map_or("application/json", |header| header.value);
    let time = call.duration_ms.unwrap_or(0.0);
    let mut entry = json!({
        "startedDateTime": call.started_at,
        "time": time,
        "request": {
            "method": method, "url": url, "httpVersion": "HTTP/1.1", "cookies": [], "headers": request_headers,
            "queryString": [], "headersSize": -1, "bodySize": request.as_ref().map_or(0, String::len),
        },
        "response": {
            "status": status, "statusText": call.status.name(), "httpVersion": "HTTP/1.1", "cookies": [],
            "headers": response_headers, "redirectURL": "", "headersSize": -1, "bodySize": response.len(),
            "content": { "size": response.len(), "mimeType": mime_type, "text": response },
        },
        "cache": {},
        "timings": { "send": 0, "wait": time, "receive": 0 },
        "_mcp": call,
    });
    if let Some(text) = request {
        entry["request"]["postData"] = json!({ "mimeType": "application/json", "text": text });
    }
    entry
}

fn pairs(headers: &[(String, String)]) -> Vec<Pair<'_>> {
    headers.iter().map(|(name, value)| Pair { name, value }).collect()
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
