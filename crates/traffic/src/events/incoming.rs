//! What other programs post: frames, and the same events that subscribers get.

use std::collections::HashMap;

use oriel_store::units::Time;
use oriel_wire::{Channel, Micros};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

const MAX_KEY_BYTES: usize = 256;
/// The last instant that a time can be written for.
const MAX_MILLIS: f64 = 2.5e14;
const MAX_LATENCY_MS: f64 = 365.0 * 86_400_000.0;

/// One checked item.
#[derive(Debug)]
pub struct Incoming {
    /// The sender's own name for the session.
    pub(super) key: String,
    pub(super) server: Option<String>,
    pub(super) at: Option<Micros>,
    pub(super) news: News,
}

#[derive(Debug)]
pub(super) enum News {
    Start {
        client: Option<String>,
        call_timeout_ms: Option<u64>,
    },
    End {
        reason: Option<String>,
        exit_code: Option<i32>,
        crashed: bool,
    },
    Frame(Channel, String),
    /// `request` is recorded unless this call's start has been. A call that got no reply has none here.
    Call {
        id: String,
        request: Option<String>,
        reply: Option<(Channel, String)>,
        latency: Micros,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    r#type: Option<String>,
    session: Value,
    server: Option<String>,
    at: Option<Value>,
    client: Option<String>,
    call_timeout_ms: Option<u64>,
    reason: Option<String>,
    exit_code: Option<i32>,
    crashed: Option<bool>,
    from: Option<Channel>,
    message: Option<Box<RawValue>>,
    text: Option<String>,
    call: Option<Value>,
    tool: Option<String>,
    arguments: Option<Box<RawValue>>,
    result: Option<Box<RawValue>>,
    error: Option<Value>,
    status: Option<oriel_store::Status>,
    latency_ms: Option<f64>,
}

/// One item or an array of them. All are checked before any is recorded.
pub fn parse_incoming(body: &str) -> Result<Vec<Incoming>, String> {
    let body = body.trim_start_matches('\u{feff}').trim_start();
    // Unlike the raw values below, this refuses deep nesting.
    oriel_wire::raw::parse::<Value>(body).map_err(|error| format!("the body is not usable JSON: {error}"))?;
    let parse = |json: &str| match json.starts_with('{') {
        true => oriel_wire::raw::parse::<Item>(json).map_err(|error| error.to_string())?.checked(),
        false => Err("it must be an object".to_owned()),
    };
    match serde_json::from_str::<Vec<&RawValue>>(body) {
        Ok(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| parse(item.get()).map_err(|why| format!("item {index}: {why}")))
            .collect::<Result<_, _>>()
            .map(with_starts_dated),
        Err(_) => parse(body).map(|only| vec![only]),
    }
}

/// Items without a time all get the same one. So a start that comes with its ending takes that one's latency.
fn with_starts_dated(mut items: Vec<Incoming>) -> Vec<Incoming> {
    let mut latencies = HashMap::new();
    for Incoming { key, at, news, .. } in items.iter_mut().rev() {
        let (None, News::Call { id, reply, latency, .. }) = (at, news) else { continue };
        if reply.is_some() {
            latencies.insert((&*key, &*id), *latency);
        } else if let Some(whole) = latencies.remove(&(&*key, &*id)) {
            *latency = whole;
        }
    }
    items
}

impl Item {
    fn checked(self) -> Result<Incoming, String> {
        let key = match &self.session {
            Value::String(key) if (1..=MAX_KEY_BYTES).contains(&key.len()) => key.clone(),
            Value::Number(key) => key.to_string(),
            _ => {
                return Err(format!("`session` must be a number, or a string of 1 to {MAX_KEY_BYTES} bytes"));
            }
        };
        let at = self.at.as_ref().map(|at| {
            let from_millis =
                at.as_f64().filter(|ms| (0.0..MAX_MILLIS).contains(ms)).map(|ms| (ms * 1000.0) as Micros);
            from_millis
                .or(Time::deserialize(at).ok().map(|time| time.0))
                .ok_or("`at` must be RFC 3339, or milliseconds since 1970")
        });
        let server =
            self.server.as_ref().filter(|name| !name.is_empty()).map(|name| name.chars().take(200).collect());
        Ok(Incoming { key, server, at: at.transpose()?, news: self.news()? })
    }

    fn news(self) -> Result<News, String> {
        Ok(match self.r#type.as_deref().unwrap_or("raw:message") {
            "session:start" | "server:connected" => {
                News::Start { client: self.client, call_timeout_ms: self.call_timeout_ms }
            }
            "session:end" | "server:disconnected" => {
                let crashed = self.crashed.unwrap_or(self.exit_code.is_some_and(|code| code != 0));
                News::End { reason: self.reason, exit_code: self.exit_code, crashed }
            }
            "raw:message" => {
                let from = self
                    .from
                    .filter(|from| *from != Channel::Http)
                    .ok_or("`from` must be client, server or stderr")?;
                match (self.message, self.text) {
                    (Some(message), None) => News::Frame(from, message.get().into()),
                    (None, Some(text)) => News::Frame(from, text),
                    _ => return Err("a frame needs either `message` or `text`".into()),
                }
            }
            "tool:start" if self.tool.is_none() => return Err("`tool` is required".into()),
            "tool:start" | "tool:end" | "tool:error" => self.call()?,
            other => {
                return Err(format!(
                    "{other:?} is not a type; use raw:message, session:start, session:end, server:connected, \
                     server:disconnected, tool:start, tool:end or tool:error"
                ));
            }
        })
    }

    fn call(self) -> Result<News, String> {
        use oriel_store::Status::{Abandoned, Cancelled, Timeout};
        let id = self
            .call
            .filter(|id| id.is_string() || id.is_number())
            .ok_or("`call` must be a string or a number")?;
        let json = |raw: Option<Box<RawValue>>| raw.map_or("{}".into(), |raw| raw.get().to_owned());
        let request = self.tool.map(|tool| {
            let params = format!(r#"{{"name":{},"arguments":{}}}"#, Value::from(tool), json(self.arguments));
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{params}}}"#)
        });
        let from_server = |member, value| {
            Some((Channel::Server, format!(r#"{{"jsonrpc":"2.0","id":{id},"{member}":{value}}}"#)))
        };
        let is_error = |result: &RawValue| oriel_wire::message::Body::of(Some(result)).says_error();
        let reply = match (self.r#type.as_deref(), self.status) {
            (Some("tool:start"), _) | (_, Some(Timeout | Abandoned)) => None,
            (_, Some(Cancelled)) => {
                let mut params = json!({ "requestId": id });
                if let Some(reason) =
                    self.error.as_ref().and_then(|it| it.as_str().or(it["message"].as_str()))
                {
                    params["reason"] = reason.into();
                }
                let notice =
                    json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params });
                Some((Channel::Client, notice.to_string()))
            }
            (Some("tool:end"), _) => from_server("result", json(self.result)),
            _ if self.result.as_deref().is_some_and(is_error) => from_server("result", json(self.result)),
            _ => from_server("error", error_object(self.error.unwrap_or_default()).to_string()),
        };
        let latency_ms =
            Some(self.latency_ms.unwrap_or(0.0)).filter(|ms| (0.0..=MAX_LATENCY_MS).contains(ms));
        let latency = (latency_ms.ok_or("`latencyMs` must be between 0 and a year")? * 1000.0) as Micros;
        Ok(News::Call { id: id.to_string(), request, reply, latency })
    }
}

fn error_object(error: Value) -> Value {
    const INTERNAL_ERROR: i32 = -32603;
    let mut object = match error {
        Value::Object(object) => object,
        Value::Null => serde_json::Map::new(),
        message => [("message".to_owned(), message)].into_iter().collect(),
    };
    object.entry("code").or_insert(INTERNAL_ERROR.into());
    object.entry("message").or_insert("the tool failed".into());
    object.into()
}
