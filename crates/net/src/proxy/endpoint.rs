//! The one change to a body. HTTP+SSE opens with an `endpoint` event, and clients refuse an endpoint on
//! another origin than the one they dialled, so an absolute one gets the proxy's origin.

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http::{HeaderMap, Method};
use oriel_wire::SseParser;

use super::is_event_stream;

const MAX_HELD_BYTES: usize = 64 << 10;
const ABSOLUTE_STARTS: [&[u8]; 3] = [b"http://", b"https://", b"//"];

pub(super) struct EndpointRewriter {
    own_origin: String,
    /// `None` once the first event is known.
    parser: Option<SseParser>,
    held: Vec<u8>,
}

impl EndpointRewriter {
    pub fn for_response(method: &Method, headers: &mut HeaderMap, own_origin: String) -> Option<Self> {
        let is_plain = headers.get(CONTENT_ENCODING).is_none_or(|coding| coding == "identity");
        (method == Method::GET && is_event_stream(headers) && is_plain).then(|| {
            headers.remove(CONTENT_LENGTH);
            Self { own_origin, parser: Some(SseParser::default()), held: Vec::new() }
        })
    }

    /// What to send for `chunk`. Bytes wait only while the first event may yet be an absolute URL.
    pub fn pass(&mut self, chunk: Bytes) -> Bytes {
        let Some(parser) = &mut self.parser else { return chunk };
        self.held.extend_from_slice(&chunk);
        let mut unread = &chunk[..];
        while let Some(event) = parser.next_event(&mut unread) {
            if event.data.is_empty() {
                continue;
            }
            let read = &self.held[..self.held.len() - unread.len()];
            if event.kind == b"endpoint"
                && let Some(length) = origin_length(event.data.kept())
                && let Some(start) = memchr::memmem::rfind(read, event.data.kept())
            {
                self.held.splice(start..start + length, self.own_origin.bytes());
            }
            self.parser = None;
            return std::mem::take(&mut self.held).into();
        }
        if let Some(begun) = parser.unfinished().filter(|event| !event.data.is_empty()) {
            if may_become_absolute(begun.data.kept()) && self.held.len() < MAX_HELD_BYTES {
                return Bytes::new();
            }
            self.parser = None;
        }
        std::mem::take(&mut self.held).into()
    }

    pub fn into_held(self) -> Option<Bytes> {
        (!self.held.is_empty()).then(|| self.held.into())
    }
}

fn may_become_absolute(data: &[u8]) -> bool {
    let agrees = |start: &&[u8]| start.iter().zip(data).all(|(a, b)| a.eq_ignore_ascii_case(b));
    ABSOLUTE_STARTS.iter().any(agrees)
}

/// The length of an absolute URL's scheme and authority.
fn origin_length(url: &[u8]) -> Option<usize> {
    let opens = |start: &&[u8]| url.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    let start = ABSOLUTE_STARTS.into_iter().find(opens)?.len();
    Some(memchr::memchr3(b'/', b'?', b'#', &url[start..]).map_or(url.len(), |end| start + end))
}

#[cfg(test)]
mod tests {
    use http::header::CONTENT_TYPE;

    use super::*;

    fn rewriter() -> EndpointRewriter {
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, "Text/Event-Stream; a=b".parse().unwrap())]);
        EndpointRewriter::for_response(&Method::GET, &mut headers, "http://localhost:9".into()).unwrap()
    }

    /// `ORIGIN` in `stream` must become the proxy's, at every chunk size.
    #[track_caller]
    fn check(stream: &str) {
        let sent = stream.replace("ORIGIN", "https://a.test:81");
        for size in 1..=sent.len() {
            let mut rewriter = rewriter();
            let mut passed: Vec<_> =
                sent.as_bytes().chunks(size).map(|chunk| rewriter.pass(chunk.to_vec().into())).collect();
            passed.extend(rewriter.into_held());
            assert_eq!(passed.concat(), stream.replace("ORIGIN", "http://localhost:9").as_bytes(), "{size}");
        }
    }

    #[test]
    fn rewrites_an_absolute_endpoint() {
        check("event: endpoint\ndata: ORIGIN/m?s=1\n\ndata: https://a.test:81/m?s=1\n\n");
        check(": https://a.test:81/m\r\n\r\ndata:\r\n\r\ndata:ORIGIN/m\r\nevent:endpoint\r\n\r\n");
        check("event: endpoint\rdata: ORIGIN?s=1\r\r");
    }

    #[test]
    fn leaves_the_rest_alone() {
        check("event: endpoint\ndata: /m?next=https://a.test/\n\n");
        check("data: https://a.test/\n\nevent: endpoint\ndata: https://a.test/\n\n");
        check("event: endpoint\ndata: https://a.test/never-ended");
    }

    #[test]
    fn holds_no_comment_or_message() {
        let mut rewriter = rewriter();
        for chunk in [": ping\n", "event: message\nda", "ta: {\"half"] {
            assert_eq!(rewriter.pass(chunk.into()), chunk);
        }
    }
}
