//! The unit of recording.

use serde::{Deserialize, Serialize};

/// Microseconds since the Unix epoch.
pub type Micros = i64;

/// A longer frame is forwarded whole and stored cut to this size.
pub const MAX_FRAME_BYTES: usize = 64 << 20;

/// One line of stdio, one HTTP body, the data of one SSE event, or one [`HttpEvent`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame<'a> {
    pub at: Micros,
    pub channel: Channel,
    /// The exact bytes, with the line ending on stdio.
    pub bytes: &'a [u8],
    /// The size on the wire, when `bytes` holds only the start.
    pub cut_from: Option<u64>,
    /// The last bytes of a cut frame, where some SDKs put the id. Empty otherwise.
    pub tail: &'a [u8],
    /// Equal for all frames of one HTTP request and its response.
    pub exchange: Option<u64>,
    /// The `id` of the SSE event that carried the frame.
    pub event_id: Option<&'a str>,
}

impl<'a> Frame<'a> {
    /// A whole frame that is part of no HTTP exchange.
    pub fn new(at: Micros, channel: Channel, bytes: &'a [u8]) -> Self {
        Self { at, channel, bytes, cut_from: None, tail: &[], exchange: None, event_id: None }
    }

    /// In bytes, with any that were cut.
    pub fn size_on_wire(&self) -> u64 {
        self.cut_from.unwrap_or(self.bytes.len() as u64)
    }

    /// `None` on any channel but `Http`, or if the bytes do not parse.
    pub fn http_event(&self) -> Option<HttpEvent> {
        (self.channel == Channel::Http).then(|| serde_json::from_slice(self.bytes).ok()).flatten()
    }
}

/// Where a frame came from. The order is part of the store's format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Channel {
    Client,
    Server,
    Stderr,
    /// The frame is an [`HttpEvent`] as JSON.
    Http,
}

/// One end of an MCP connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Side {
    Client,
    Server,
}

impl Side {
    /// The other end.
    pub fn peer(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}

/// What HTTP adds around the messages. Credentials are gone before one of these is made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "http", rename_all = "camelCase")]
pub enum HttpEvent {
    /// Opens an exchange.
    Request {
        method: String,
        url: String,
        headers: Vec<(String, String)>,
    },
    Response {
        status: u16,
        headers: Vec<(String, String)>,
    },
    /// Legacy SSE's first event, which names the URL to POST to.
    Endpoint {
        url: String,
    },
    /// Ends an exchange. `Client` hung up early; `Server` finished, or failed with `error`.
    Closed {
        by: Side,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
}
