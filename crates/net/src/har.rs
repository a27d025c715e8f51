//! HAR 1.2, which a browser's Network tab opens. A file is [`opening`], entries with commas between, and [`CLOSING`].

use serde_json::{Value, json};

/// What follows the last entry.
pub const CLOSING: &str = "\n]}}\n";

/// A request and its response, from which [`entry`] makes an entry.
pub struct Exchange<'a> {
    /// RFC 3339.
    pub started_at: &'a str,
    pub ms: f64,
    /// The part of `ms` before the response began.
    pub wait_ms: f64,
    pub method: &'a str,
    pub url: &'a str,
    pub status: u16,
    pub status_text: &'a str,
    pub request: Message<'a>,
    pub response: Message<'a>,
}

/// The headers and body of a request or a response.
pub struct Message<'a> {
    pub headers: &'a [(String, String)],
    pub mime_type: &'a str,
    pub text: Option<&'a str>,
    /// Of the whole body, where `text` may be less than that.
    pub bytes: Option<usize>,
}

/// What comes before the first entry. It names this version of Oriel as the creator.
pub fn opening() -> String {
    let version = env!("CARGO_PKG_VERSION");
    format!(r#"{{"log":{{"version":"1.2","creator":{{"name":"Oriel","version":"{version}"}},"entries":["#)
}

/// The first such header's whole value, with any parameters.
pub fn content_type(headers: &[(String, String)]) -> Option<&str> {
    headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type")).map(|(_, value)| &**value)
}

/// One item of `log.entries`. The HTTP version is always given as 1.1, and cookies are not listed apart.
pub fn entry(exchange: &Exchange) -> Value {
    let Exchange { request, response, ms, wait_ms, .. } = exchange;
    let pair = |name: &str, value: &str| json!({ "name": name, "value": value });
    let headers = |it: &Message| it.headers.iter().map(|(name, value)| pair(name, value)).collect::<Value>();
    let size = |it: &Message| it.bytes.or(it.text.map(str::len)).unwrap_or(0);
    let query =
        exchange.url.split('#').next().and_then(|url| url.split_once('?')).map_or("", |(_, query)| query);
    let query: Value =
        url::form_urlencoded::parse(query.as_bytes()).map(|(name, value)| pair(&name, &value)).collect();
    let mut entry = json!({
        "startedDateTime": exchange.started_at,
        "time": ms,
        "request": {
            "method": exchange.method, "url": exchange.url, "httpVersion": "HTTP/1.1", "cookies": [],
            "headers": headers(request), "queryString": query, "headersSize": -1, "bodySize": size(request),
        },
        "response": {
            "status": exchange.status, "statusText": exchange.status_text, "httpVersion": "HTTP/1.1", "cookies": [],
            "headers": headers(response), "redirectURL": "", "headersSize": -1, "bodySize": size(response),
            "content": { "size": size(response), "mimeType": response.mime_type },
        },
        "cache": {},
        "timings": { "send": 0, "wait": wait_ms, "receive": (ms - wait_ms).max(0.0) },
    });
    if let Some(text) = request.text {
        entry["request"]["postData"] = json!({ "mimeType": request.mime_type, "text": text });
    }
    if let Some(text) = response.text {
        entry["response"]["content"]["text"] = text.into();
    }
    entry
}
