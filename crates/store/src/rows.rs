//! What readers get. The CLI's `--json`, the tools and the panel all show these shapes.

use oriel_wire::{Channel, HttpEvent, Kind, Peer, Side};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::units::Time;
use crate::{About, EndedBy};

/// How a call stands, given its frames, the clock and its session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Pending = 0,
    Ok = 1,
    /// A JSON-RPC error, `isError`, or an HTTP refusal.
    Error = 2,
    Cancelled = 3,
    /// No reply or progress for the call timeout. A late reply corrects it.
    Timeout = 4,
    /// The session ended first.
    Abandoned = 5,
}

/// The stored outcome of a call that was cancelled for a timeout. It is even, as those of all failures are.
pub(crate) const GIVEN_UP: u8 = 6;

impl Status {
    /// In the order of their numbers.
    pub const ALL: [Self; 6] =
        [Self::Pending, Self::Ok, Self::Error, Self::Cancelled, Self::Timeout, Self::Abandoned];

    /// As filters and JSON spell it.
    pub fn name(self) -> &'static str {
        ["pending", "ok", "error", "cancelled", "timeout", "abandoned"][self as usize]
    }

    /// Whether a reply may still come.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Timeout)
    }
}

/// A call or, when the filter asks for its `kind`, a notification, stderr line, HTTP exchange or stray line.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CallRow {
    pub id: i64,
    pub session: i64,
    pub run: Option<i64>,
    pub server: String,
    pub kind: Kind,
    pub from: Side,
    pub method: Option<String>,
    pub tool: Option<String>,
    pub status: Status,
    /// Error, timeout or abandoned, and not part of negotiation.
    pub failed: bool,
    pub started_at: Time,
    /// Null while a reply may still come.
    pub duration_ms: Option<f64>,
    pub rpc_id: Option<Box<RawValue>>,
    /// The start of the arguments, or of the line.
    pub preview: String,
    /// The start of what went wrong.
    pub error: Option<String>,
    pub request_bytes: u64,
    pub response_bytes: Option<u64>,
    /// The call that this one continues (a further round trip, a task poll) or reports on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// `negotiation`, `subscription`, `inputRequired`, `task`, `idTypeMismatch`, `repeated`, `unmatched`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<&'static str>,
}

/// One call with its messages, and what happened around it.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CallDetail {
    #[serde(flatten)]
    pub call: CallRow,
    /// The message as it was written; a JSON string if it is not JSON. Null if the frame was missed.
    pub request: Option<Box<RawValue>>,
    pub response: Option<Box<RawValue>>,
    /// Frame numbers in the session, for the exact bytes.
    pub request_frame: u64,
    pub response_frame: Option<u64>,
    /// Progress, cancellation, further round trips and task polls, oldest first.
    pub related: Vec<CallRow>,
    #[serde(skip_serializing_if = "is_zero")]
    pub related_omitted: u64,
    /// What the server logged around the call.
    pub stderr: Vec<StderrLine>,
    #[serde(skip_serializing_if = "is_zero")]
    pub stderr_omitted: u64,
    /// The heads of the HTTP exchange that carried the request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub http: Vec<HttpEvent>,
}

/// A call's two messages as masked text, and the heads of its HTTP exchange.
#[derive(Debug, Clone, Default)]
pub struct Messages {
    pub request: Option<String>,
    pub response: Option<String>,
    pub http: Vec<HttpEvent>,
}

/// One line that the server logged.
#[derive(Debug, Clone, Serialize)]
pub struct StderrLine {
    pub at: Time,
    pub text: String,
}

/// Whether a session is still being recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum SessionStatus {
    Live,
    Ended,
}

/// One connection between a client and a server: who they were, its totals and how it ended.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionRow {
    pub id: i64,
    /// The server's name: `--name`, its own, or one made from its command.
    pub server: String,
    pub server_info: Option<Peer>,
    pub client: Option<Peer>,
    pub protocol: Option<String>,
    pub status: SessionStatus,
    pub started_at: Time,
    pub last_at: Time,
    pub ended_at: Option<Time>,
    pub ended_by: Option<EndedBy>,
    /// How it ended, in words.
    pub ending: Option<String>,
    pub exit_code: Option<i32>,
    pub signal: Option<String>,
    /// The server did not start, or failed without being told to stop.
    pub crashed: bool,
    /// The server's last lines, if it crashed or left calls unanswered.
    pub last_stderr: Vec<String>,
    pub calls: u64,
    /// Calls that ended in an error, timed out or were abandoned.
    pub failures: u64,
    /// Of those, the ones that the session's end left unanswered.
    pub abandoned: u64,
    pub frames: u64,
    /// Frames that crossed while the store could not be written.
    pub missed_frames: u64,
    /// The oldest frames, dropped to make room.
    pub pruned_frames: u64,
    pub bytes: u64,
    pub runs: Vec<i64>,
    pub pinned: bool,
    pub imported: bool,
    /// A throwaway process that a client started only to ask for protocol versions.
    pub probe: bool,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub about: About,
}

/// One client's work across all its servers, split at idle gaps.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunRow {
    pub id: i64,
    pub client: Option<String>,
    pub started_at: Time,
    /// When its last call began.
    pub last_at: Time,
    pub sessions: Vec<i64>,
    pub servers: Vec<String>,
    /// A session of it is live, and has not moved on to a later run.
    pub live: bool,
}

/// Calls over time: the first one's start, the last one's, and counts for equal stretches between.
#[derive(Debug, Clone, Serialize)]
pub struct Activity {
    pub from: Time,
    pub to: Time,
    pub buckets: Vec<Bucket>,
}

/// The counts for one stretch of a timeline.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Bucket {
    pub calls: u64,
    pub failures: u64,
}

/// A frame as JSON. It has `text` if its bytes are UTF-8, and `base64` otherwise.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameRow {
    pub session: i64,
    /// Counts from 1. A gap is missed or pruned frames.
    pub number: u64,
    pub at: Time,
    pub channel: Channel,
    /// The call, or other entry, that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<i64>,
    /// Its size on the wire.
    #[serde(default)]
    pub bytes: u64,
    /// Only the start is stored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exchange: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event_id: Option<String>,
    /// The byte ranges that hold a mask in place of a secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub masked: Vec<(usize, usize)>,
    /// When revealed: the values in it that are known to be secret, which no name or shape may give away.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    /// The last bytes of a cut frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tail_base64: Option<String>,
}

/// The calls of one tool, or of one other method, on one server.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StatsRow {
    pub server: String,
    pub method: String,
    pub tool: Option<String>,
    pub calls: u64,
    pub failures: u64,
    /// Nearest-rank percentiles of the calls that were answered, without subscriptions.
    pub p50_ms: Option<f64>,
    pub p95_ms: Option<f64>,
    pub max_ms: Option<f64>,
    pub mean_response_bytes: Option<u64>,
    pub largest_results: Vec<LargeResult>,
    /// About what the tool's name, description and input schema cost in a model's context.
    pub definition_tokens: Option<u64>,
}

/// One of a tool's largest results, by its call's id. `tokens` is an estimate.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct LargeResult {
    pub call: i64,
    pub bytes: u64,
    pub tokens: u64,
}

/// What all the tools that a server listed cost in context.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DefinitionCost {
    pub server: String,
    pub tools: u64,
    pub tokens: u64,
}

/// Figures for each tool and method, and what the servers' tool definitions cost.
#[derive(Debug, Clone, Serialize)]
pub struct Stats {
    /// Tools before other methods; the most called first.
    pub rows: Vec<StatsRow>,
    pub definitions: Vec<DefinitionCost>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
