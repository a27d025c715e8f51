//! What pairing makes of frames. The numbers of these enums and flags are part of the store's format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Micros, Side};

/// One line in a session's story: a call, a notification, a line of stderr.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Counts a session's entries from 1.
    pub ordinal: u64,
    pub kind: Kind,
    pub sender: Side,
    pub method: Option<Arc<str>>,
    pub tool: Option<Arc<str>>,
    pub at: Micros,
    pub opening: Place,
    /// The call that this one continues (a further round trip, a task poll) or reports on.
    pub parent: Option<u64>,
    /// The entry of the HTTP exchange that carried it.
    pub exchange: Option<u64>,
    pub state: State,
}

/// The part of an entry that later frames change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct State {
    pub outcome: Outcome,
    pub ended_at: Option<Micros>,
    /// When an open call starts to show as timed out.
    pub deadline: Option<Micros>,
    pub reply: Option<Place>,
    pub http_status: Option<u16>,
    pub marks: Marks,
}

/// Where a message is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    /// Counts a session's frames from 1.
    pub frame: u64,
    /// The index in a batch.
    pub part: u32,
    pub bytes: u64,
}

/// What an entry stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    /// A request, in either direction.
    Call = 0,
    Notification = 1,
    Stderr = 2,
    /// An HTTP request and its response.
    Http = 3,
    /// Output that is not JSON-RPC, or a response that answers nothing.
    Stray = 4,
}

impl Kind {
    /// In the order of their numbers.
    pub const ALL: [Self; 5] = [Self::Call, Self::Notification, Self::Stderr, Self::Http, Self::Stray];
}

/// What the frames say. Timeouts and abandonment depend on the clock and the session: readers add them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Open = 0,
    Ok = 1,
    Error = 2,
    Cancelled = 3,
}

bitflags::bitflags! {
    /// What sets an entry apart from a plain one of its kind.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        /// A version probe or a redirect: the client expects that it may fail, and tries again.
        const NEGOTIATION = 1;
        /// Meant to stay open, so its duration is no latency.
        const SUBSCRIPTION = 1 << 1;
        /// Answered with `input_required`; the next round trip has this call as its parent.
        const INPUT_REQUIRED = 1 << 2;
        /// Answered with a task, and lasts as long as that task.
        const TASK = 1 << 3;
        /// The reply had the id in the other type, which many clients do not accept.
        const ID_TYPE_MISMATCH = 1 << 4;
        /// An SSE event that was delivered before.
        const REPEATED = 1 << 5;
        /// An HTTP exchange that held JSON-RPC, whose messages are entries of their own.
        const CARRIER = 1 << 6;
        /// A response to no open request.
        const UNMATCHED = 1 << 7;
        /// Its sender cancelled it for taking too long, as SDKs do with a call that hangs.
        const TIMED_OUT = 1 << 8;
    }
}
