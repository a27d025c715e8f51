//! An HTTP failure, and what *Streamable HTTP › Backward Compatibility* lets a client try after it.

use std::ops::RangeInclusive;

use http::header::{CONTENT_TYPE, LOCATION};
use http::{HeaderMap, StatusCode};
use oriel_mask::scrub_server_url;
use oriel_wire::raw::raw_at;

use super::{ClientError, failed};

/// A header mismatch, a missing capability and an unsupported version, which only 2026-07-28 has.
pub(super) const MODERN_CODES: RangeInclusive<i64> = -32022..=-32020;
const METHOD_NOT_FOUND: i64 = -32601;
const SHOWN_BODY_BYTES: usize = 16 << 10;

pub(super) struct Rejection {
    status: StatusCode,
    /// Or what stands for one that would tell a person nothing.
    body: String,
}

impl Rejection {
    pub fn new(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let header = |name| headers.get(name).and_then(|it| it.to_str().ok());
        let is_page = header(CONTENT_TYPE).is_some_and(|it| it.starts_with("text/html"))
            && body.trim_ascii_start().starts_with(b"<");
        let body = match header(LOCATION).filter(|_| status.is_redirection()) {
            Some(target) => format!("to {}, which is another origin", scrub_server_url(target)),
            None if is_page && matches!(status.as_u16(), 200 | 404 | 405) => {
                "with a web page; check the URL's path, which often ends in /mcp or /sse".into()
            }
            None => String::from_utf8_lossy(&body[..body.len().min(SHOWN_BODY_BYTES)]).trim().into(),
        };
        Self { status, body }
    }

    /// Whether a server of HTTP+SSE may answer a POST so.
    pub fn suggests_sse(&self) -> bool {
        matches!(self.status.as_u16(), 400 | 404 | 405) && !self.is_modern()
    }

    /// Whether a server that takes only 2026-07-28 may answer `initialize` so.
    pub fn suggests_modern(&self) -> bool {
        self.status == StatusCode::BAD_REQUEST || self.status == StatusCode::NOT_FOUND && self.is_modern()
    }

    pub fn error(&self) -> ClientError {
        failed(format!("the server answered HTTP {} {}", self.status, self.body).trim_end())
    }

    fn is_modern(&self) -> bool {
        let code = raw_at(&self.body, &["error", "code"]).and_then(|it| it.parse().ok());
        code.is_some_and(|code| {
            MODERN_CODES.contains(&code) || (self.status, code) == (StatusCode::NOT_FOUND, METHOD_NOT_FOUND)
        })
    }
}
