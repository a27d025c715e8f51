//! The part of OTLP's trace messages that Oriel uses, for protobuf and for JSON.

use prost::Message;
use serde::{Deserialize, Serialize, Serializer};

pub const KIND_CLIENT: i32 = 3;
pub const STATUS_ERROR: i32 = 2;

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    #[prost(message, repeated, tag = "1")]
    pub resource_spans: Vec<ResourceSpans>,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceSpans {
    #[prost(message, required, tag = "1")]
    pub resource: Resource,
    /// A list in OTLP. One member is written the same.
    #[prost(message, required, tag = "2")]
    #[serde(serialize_with = "list_of_one")]
    pub scope_spans: ScopeSpans,
}

#[derive(Message, Serialize)]
pub struct Resource {
    #[prost(message, repeated, tag = "1")]
    pub attributes: Vec<Attribute>,
}

#[derive(Message, Serialize)]
pub struct ScopeSpans {
    #[prost(message, required, tag = "1")]
    pub scope: Scope,
    #[prost(message, repeated, tag = "2")]
    pub spans: Vec<Span>,
}

#[derive(Message, Serialize)]
pub struct Scope {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub version: String,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    #[prost(bytes = "vec", tag = "1")]
    #[serde(serialize_with = "as_hex")]
    pub trace_id: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    #[serde(serialize_with = "as_hex")]
    pub span_id: Vec<u8>,
    #[prost(string, tag = "3")]
    #[serde(skip_serializing_if = "String::is_empty")]
    pub trace_state: String,
    #[prost(bytes = "vec", tag = "4")]
    #[serde(serialize_with = "as_hex", skip_serializing_if = "Vec::is_empty")]
    pub parent_span_id: Vec<u8>,
    #[prost(string, tag = "5")]
    pub name: String,
    #[prost(int32, tag = "6")]
    pub kind: i32,
    #[prost(fixed64, tag = "7")]
    #[serde(serialize_with = "as_text")]
    pub start_time_unix_nano: u64,
    #[prost(fixed64, tag = "8")]
    #[serde(serialize_with = "as_text")]
    pub end_time_unix_nano: u64,
    #[prost(message, repeated, tag = "9")]
    pub attributes: Vec<Attribute>,
    #[prost(message, optional, tag = "15")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
}

#[derive(Message, Serialize)]
pub struct Status {
    #[prost(string, tag = "2")]
    pub message: String,
    #[prost(int32, tag = "3")]
    pub code: i32,
}

#[derive(Message, Serialize)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(message, required, tag = "2")]
    value: AnyValue,
}

/// One of the two is set.
#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct AnyValue {
    #[prost(string, optional, tag = "1")]
    #[serde(skip_serializing_if = "Option::is_none")]
    string_value: Option<String>,
    #[prost(int64, optional, tag = "3")]
    #[serde(skip_serializing_if = "Option::is_none")]
    int_value: Option<i64>,
}

#[derive(Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Response {
    #[prost(message, optional, tag = "1")]
    pub partial_success: Option<PartialSuccess>,
}

#[derive(Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PartialSuccess {
    #[prost(uint64, tag = "1")]
    #[serde(deserialize_with = "from_text_or_number")]
    pub rejected_spans: u64,
    #[prost(string, tag = "2")]
    pub error_message: String,
}

impl Attribute {
    pub fn text(key: impl Into<String>, text: impl Into<String>) -> Self {
        Self { key: key.into(), value: AnyValue { string_value: Some(text.into()), int_value: None } }
    }

    pub fn number(key: &str, number: i64) -> Self {
        Self { key: key.into(), value: AnyValue { string_value: None, int_value: Some(number) } }
    }
}

fn list_of_one<S: Serializer>(member: &impl Serialize, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq([member])
}

fn as_hex<S: Serializer>(id: &[u8], out: S) -> Result<S::Ok, S::Error> {
    let number = id.iter().fold(0_u128, |number, &byte| number << 8 | u128::from(byte));
    out.collect_str(&format_args!("{number:0digits$x}", digits = 2 * id.len()))
}

fn as_text<S: Serializer>(number: &u64, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(number)
}

fn from_text_or_number<'de, D: serde::Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    serde_json::Value::deserialize(input)?
        .to_string()
        .trim_matches('"')
        .parse()
        .map_err(serde::de::Error::custom)
}
