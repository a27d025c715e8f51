//! Reads a frame as JSON-RPC, in one pass and without copying payloads.
//!
//! Real peers send the wrong type in any position, so no field's type can fail the parse.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use crate::Frame;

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
    if inner.contains('\\') { serde_json::from_str(json).ok().map(Cow::Owned) } else { Some(inner.into()) }
}

/// One JSON-RPC message, whose fields borrow from the frame.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Message<'a> {
    jsonrpc: Raw<'a>,
    pub id: Raw<'a>,
    pub method: Raw<'a>,
    pub params: Member<Body<'a>>,
    pub result: Member<Body<'a>>,
    pub error: Raw<'a>,
}

/// What pairing needs from `params` or `result`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Body<'a> {
    pub name: Raw<'a>,
    pub uri: Raw<'a>,
    pub arguments: Raw<'a>,
    #[serde(rename = "_meta")]
    pub meta: Member<Meta<'a>>,
    pub is_error: Raw<'a>,
    pub result_type: Raw<'a>,
    pub request_id: Raw<'a>,
    pub reason: Raw<'a>,
    pub progress_token: Raw<'a>,
    pub request_state: Raw<'a>,
    pub input_requests: Raw<'a>,
    pub input_responses: Raw<'a>,
    pub task: Raw<'a>,
    pub task_id: Raw<'a>,
    pub status: Raw<'a>,
    /// A finished task's own result.
    pub result: Raw<'a>,
    pub protocol_version: Raw<'a>,
    pub client_info: Raw<'a>,
    pub server_info: Raw<'a>,
}

/// The keys of `_meta` that Oriel reads.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Meta<'a> {
    #[serde(rename = "progressToken")]
    pub progress_token: Raw<'a>,
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    pub protocol_version: Raw<'a>,
    #[serde(rename = "io.modelcontextprotocol/clientInfo")]
    pub client_info: Raw<'a>,
    #[serde(rename = "io.modelcontextprotocol/serverInfo")]
    pub server_info: Raw<'a>,
    #[serde(rename = "io.modelcontextprotocol/subscriptionId")]
    pub subscription_id: Raw<'a>,
    #[serde(rename = "io.modelcontextprotocol/related-task")]
    pub related_task: Raw<'a>,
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
        // A derived struct would also take an array, by position.
        let message: Self = serde_json::from_str(json.trim_ascii_start()).ok()?;
        (json.trim_ascii_start().starts_with('{') && message.is_protocol()).then_some(message)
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
        raw.and_then(|raw| serde_json::from_str::<Member<Self>>(raw.get()).ok()).unwrap_or_default().fields
    }

    /// Whether `isError` is exactly `true`.
    pub fn says_error(&self) -> bool {
        self.is_error.is_some_and(|value| value.get() == "true")
    }
}

/// A member that should be an object. Anything else counts as present, with no fields.
#[derive(Debug, Default)]
pub struct Member<T> {
    pub present: bool,
    pub fields: T,
}

impl<'de, T: Default + Deserialize<'de>> Deserialize<'de> for Member<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { present: true, fields: deserializer.deserialize_any(ObjectOrDefault(PhantomData))? })
    }
}

struct ObjectOrDefault<T>(PhantomData<T>);

macro_rules! default_for {
    ($($visit:ident($($type:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $type)?) -> Result<T, E> {
            Ok(T::default())
        }
    )*};
}

impl<'de, T: Default + Deserialize<'de>> Visitor<'de> for ObjectOrDefault<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| T::default())
    }

    default_for!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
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
        Some(string(raw).map_or_else(|| Self::number(json), |text| Self::Text(text.into())))
    }

    fn number(digits: &str) -> Self {
        digits.parse().map_or_else(|_| Self::OtherNumber(digits.into()), Self::Integer)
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
