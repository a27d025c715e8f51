//! Reads a frame as JSON-RPC, in one pass and without copying payloads.

use std::borrow::Cow;

use serde_json::value::RawValue;
use smallvec::SmallVec;

use crate::fields::{Fields, Member};
use crate::{Frame, fields};

/// The text to parse: no BOM, invalid UTF-8 replaced, and of a cut frame only the outline.
pub fn text<'a>(frame: &Frame<'a>) -> Cow<'a, str> {
    if frame.cut_from.is_some() {
        return crate::cut::outline(frame.bytes, frame.tail).into();
    }
    let bytes = frame.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(frame.bytes);
    // The strict check is several times faster than the lossy one.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The JSON text of each member of a batch, or the whole text if it is no batch.
pub fn parts(text: &str) -> SmallVec<[&str; 1]> {
    if text.trim_ascii_start().starts_with('[')
        && let Ok(members) = serde_json::from_str::<Vec<&RawValue>>(text)
        && members.iter().any(|member| Message::parse(member.get()).is_some())
    {
        return members.into_iter().map(RawValue::get).collect();
    }
    smallvec::smallvec![text]
}

/// A JSON value, as written. Absent and `null` are both `None`.
pub type Raw<'a> = Option<&'a RawValue>;

/// The value, if it is a string.
pub fn string(raw: Raw<'_>) -> Option<Cow<'_, str>> {
    let json = raw?.get();
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { crate::raw::parse(json).ok().map(Cow::Owned) } else { Some(inner.into()) }
}

fields! {
    /// One JSON-RPC message, whose fields borrow from the frame.
    pub Message {
        "jsonrpc" => jsonrpc: Raw<'a>,
        "id" => id: Raw<'a>,
        "method" => method: Raw<'a>,
        "params" => params: Member<Body<'a>>,
        "result" => result: Member<Body<'a>>,
        "error" => error: Raw<'a>,
    }
}

fields! {
    /// What pairing needs from `params` or `result`.
    pub Body {
        "name" => name: Raw<'a>,
        "uri" => uri: Raw<'a>,
        "arguments" => arguments: Raw<'a>,
        "_meta" => meta: Member<Meta<'a>>,
        "isError" => is_error: Raw<'a>,
        "resultType" => result_type: Raw<'a>,
        "requestId" => request_id: Raw<'a>,
        "reason" => reason: Raw<'a>,
        "progressToken" => progress_token: Raw<'a>,
        "requestState" => request_state: Raw<'a>,
        "inputRequests" => input_requests: Raw<'a>,
        "inputResponses" => input_responses: Raw<'a>,
        "task" => task: Raw<'a>,
        "taskId" => task_id: Raw<'a>,
        "status" => status: Raw<'a>,
        /// A finished task's own result.
        "result" => result: Raw<'a>,
        "protocolVersion" => protocol_version: Raw<'a>,
        "clientInfo" => client_info: Raw<'a>,
        "serverInfo" => server_info: Raw<'a>,
    }
}

fields! {
    /// The keys of `_meta` that Oriel reads.
    pub Meta {
        "progressToken" => progress_token: Raw<'a>,
        "io.modelcontextprotocol/protocolVersion" => protocol_version: Raw<'a>,
        "io.modelcontextprotocol/clientInfo" => client_info: Raw<'a>,
        "io.modelcontextprotocol/serverInfo" => server_info: Raw<'a>,
        "io.modelcontextprotocol/subscriptionId" => subscription_id: Raw<'a>,
        "io.modelcontextprotocol/related-task" => related_task: Raw<'a>,
    }
}

/// Which of JSON-RPC's three kinds a message is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Request,
    Notification,
    Response,
}

impl<'a> Message<'a> {
    /// `None` for anything but a JSON-RPC message: plain text, a bare value, a JSON log line.
    pub fn parse(json: &'a str) -> Option<Self> {
        Self::from_json(json).filter(Self::is_protocol)
    }

    fn is_protocol(&self) -> bool {
        match string(self.method) {
            // Logs have a `method` too, such as "GET".
            Some(method) => self.jsonrpc.is_some() || method.starts_with(|c: char| c.is_ascii_lowercase()),
            None => {
                (self.result.present || self.error.is_some()) && (self.jsonrpc.is_some() || self.id.is_some())
            }
        }
    }

    /// Goes by which of `method` and `id` are there. Anything without a method is a response.
    pub fn role(&self) -> Role {
        match (self.method, self.id) {
            (Some(_), Some(_)) => Role::Request,
            (Some(_), None) => Role::Notification,
            (None, _) => Role::Response,
        }
    }

    /// A JSON-RPC error, or a result that says `isError`.
    pub fn is_failure(&self) -> bool {
        self.error.is_some() || self.result.fields.says_error()
    }
}

impl<'a> Body<'a> {
    /// Reads a nested object, such as `task`, for the same fields.
    pub fn of(raw: Raw<'a>) -> Self {
        raw.and_then(|raw| Self::from_json(raw.get())).unwrap_or_default()
    }

    /// Whether `isError` is exactly `true`.
    pub fn says_error(&self) -> bool {
        self.is_error.is_some_and(|value| value.get() == "true")
    }
}

/// A request id or a progress token. `1` and `"1"` differ, and big numbers stay exact.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Id {
    Integer(i64),
    OtherNumber(Box<str>),
    Text(Box<str>),
}

impl Id {
    pub(crate) fn of(raw: Raw<'_>) -> Option<Self> {
        let json = raw?.get();
        // Two ids that hold half an emoji would be read alike.
        let text = string(raw).filter(|it| !it.contains(char::REPLACEMENT_CHARACTER));
        Some(text.map_or_else(|| Self::number(json), |text| Self::Text(text.into())))
    }

    fn number(digits: &str) -> Self {
        // A peer that reads every number as a float writes 1 back as 1.0.
        digits
            .strip_suffix(".0")
            .unwrap_or(digits)
            .parse()
            .map_or_else(|_| Self::OtherNumber(digits.into()), Self::Integer)
    }

    /// The same id as a peer that mixes up strings and numbers would write it.
    pub(crate) fn in_other_type(&self) -> Self {
        match self {
            Self::Integer(number) => Self::Text(number.to_string().into()),
            Self::OtherNumber(digits) => Self::Text(digits.clone()),
            Self::Text(text) => Self::number(text),
        }
    }
}
