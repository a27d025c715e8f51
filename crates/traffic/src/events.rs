//! Traffic as events, in both directions: out of the store to subscribers, and in from other programs.
//! docs/http-api.md gives the shapes.

mod cursor;
mod feed;
mod inbox;
mod incoming;

use oriel_store::units::Time;
use oriel_store::{CallRow, Messages, SessionRow, Status};
use oriel_wire::Side;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

pub use self::cursor::FeedCursor;
pub use self::feed::Feed;
pub use self::inbox::{Inbox, Receipt};
pub use self::incoming::{Incoming, parse_incoming};

/// One thing that happened in a session, as subscribers get it.
#[derive(Debug, Serialize)]
pub struct Event {
    #[serde(flatten)]
    pub what: What,
    pub session: i64,
    pub server: String,
    pub at: Time,
}

/// An event's `type`, with that type's fields.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub enum What {
    #[serde(rename = "session:start")]
    SessionStart { client: Option<String> },
    #[serde(rename = "session:end")]
    SessionEnd { calls: u64, failures: u64 },
    #[serde(rename = "server:connected")]
    ServerConnected { transport: oriel_store::Transport },
    #[serde(rename = "server:disconnected")]
    ServerDisconnected { reason: Option<String>, exit_code: Option<i32>, crashed: bool },
    #[serde(rename = "tool:start")]
    ToolStart(ToolCall),
    #[serde(rename = "tool:end")]
    ToolEnd {
        #[serde(flatten)]
        call: ToolCall,
        result: Option<Box<RawValue>>,
        latency_ms: Option<f64>,
    },
    #[serde(rename = "tool:error")]
    ToolError {
        #[serde(flatten)]
        call: ToolCall,
        status: Status,
        error: ToolFailure,
        /// Of a tool that said `isError`.
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<Box<RawValue>>,
        latency_ms: Option<f64>,
    },
    #[serde(rename = "raw:message")]
    RawMessage {
        from: Side,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<Box<RawValue>>,
        /// In place of `message`, if the frame is not JSON.
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<String>,
    },
}

/// What the events of one tool call share. `call` is its id in the store.
#[derive(Debug, Clone, Serialize)]
pub struct ToolCall {
    pub call: i64,
    pub tool: Option<String>,
    pub arguments: Option<Box<RawValue>>,
}

/// Why a tool call failed. `code` is that of a JSON-RPC error.
#[derive(Debug, Serialize)]
pub struct ToolFailure {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<i64>,
    pub message: String,
}

impl Event {
    fn of_start(session: &SessionRow) -> [Self; 2] {
        let client = session.client.as_ref().map(|client| client.name.clone());
        [What::SessionStart { client }, What::ServerConnected { transport: session.about.transport }].map(
            |what| Self { what, session: session.id, server: session.server.clone(), at: session.started_at },
        )
    }

    fn of_end(session: &SessionRow) -> [Self; 2] {
        let SessionRow { exit_code, crashed, calls, failures, .. } = *session;
        let at = session.ended_at.unwrap_or(session.last_at);
        [
            What::ServerDisconnected { reason: session.ending.clone(), exit_code, crashed },
            What::SessionEnd { calls, failures },
        ]
        .map(|what| Self { what, session: session.id, server: session.server.clone(), at })
    }

    /// Its `tool:start` and, unless it is pending, how it ended.
    fn of_call(row: &CallRow, messages: &Messages, now: Time) -> (Self, Option<Self>) {
        let part = |message: &Option<String>, path: &str| {
            RawValue::from_string(
                path.parse::<oriel_tool::json::Path>().ok()?.select(message.as_ref()?).ok()?,
            )
            .ok()
        };
        let arguments = part(&messages.request, "params.arguments")
            .or_else(|| to_raw_value(&serde_json::Map::new()).ok());
        let call = ToolCall { call: row.id, tool: row.tool.clone(), arguments };
        let event = |what, at| Self { what, session: row.session, server: row.server.clone(), at };
        let start = event(What::ToolStart(call.clone()), row.started_at);

        let ended_at =
            row.duration_ms.map_or(now, |ms| Time(row.started_at.0.saturating_add((ms * 1000.0) as i64)));
        let latency_ms = row.duration_ms.or(Some(now.0.saturating_sub(row.started_at.0) as f64 / 1000.0));
        let result = part(&messages.response, "result");
        let end = match row.status {
            Status::Pending => None,
            Status::Ok => Some(What::ToolEnd { call, result, latency_ms }),
            status => {
                let code = part(&messages.response, "error.code").and_then(|code| code.get().parse().ok());
                let error =
                    ToolFailure { code, message: row.error.clone().unwrap_or_else(|| status.name().into()) };
                Some(What::ToolError { call, status, error, result, latency_ms })
            }
        };
        (start, end.map(|what| event(what, ended_at)))
    }
}
