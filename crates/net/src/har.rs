//! HAR 1.2, which a browser's Network tab opens. A file is [`opening`], entries with commas between, and [`CLOSING`].

use std::borrow::Cow;

use serde::Serialize;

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
pub fn entry<'a>(exchange: &Exchange<'a>) -> impl Serialize + use<'a> {
    let &Exchange { ref request, ref response, ms, wait_ms, url, .. } = exchange;
    let query = url.split('#').next().and_then(|url| url.split_once('?')).map_or("", |(_, query)| query);
    Entry {
        started_date_time: exchange.started_at,
        time: ms,
        request: Request {
            method: exchange.method,
            url,
            head: request.head(),
            query_string: url::form_urlencoded::parse(query.as_bytes())
                .map(|(name, value)| Pair { name, value })
                .collect(),
            post_data: request.text.map(|_| request.content(None)),
        },
        response: Response {
            status: exchange.status,
            status_text: exchange.status_text,
            head: response.head(),
            redirect_url: "",
            content: response.content(Some(response.size())),
        },
        cache: Cache {},
        timings: Timings { send: 0, wait: wait_ms, receive: (ms - wait_ms).max(0.0) },
    }
}

impl<'a> Message<'a> {
    fn size(&self) -> usize {
        self.bytes.or(self.text.map(str::len)).unwrap_or(0)
    }

    fn head(&self) -> Head<'a> {
        let headers = self
            .headers
            .iter()
            .map(|(name, value)| Pair { name: name.into(), value: value.into() })
            .collect();
        Head { http_version: "HTTP/1.1", cookies: [], headers, headers_size: -1, body_size: self.size() }
    }

    fn content(&self, size: Option<usize>) -> Content<'a> {
        Content { size, mime_type: self.mime_type, text: self.text }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    started_date_time: &'a str,
    time: f64,
    request: Request<'a>,
    response: Response<'a>,
    cache: Cache,
    timings: Timings,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    method: &'a str,
    url: &'a str,
    #[serde(flatten)]
    head: Head<'a>,
    query_string: Vec<Pair<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    post_data: Option<Content<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    status: u16,
    status_text: &'a str,
    #[serde(flatten)]
    head: Head<'a>,
    #[serde(rename = "redirectURL")]
    redirect_url: &'a str,
    content: Content<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Head<'a> {
    http_version: &'a str,
    cookies: [(); 0],
    headers: Vec<Pair<'a>>,
    headers_size: i8,
    body_size: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Content<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<usize>,
    mime_type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
}

#[derive(Serialize)]
struct Pair<'a> {
    name: Cow<'a, str>,
    value: Cow<'a, str>,
}

#[derive(Serialize)]
struct Cache {}

#[derive(Serialize)]
struct Timings {
    send: u8,
    wait: f64,
    receive: f64,
}
