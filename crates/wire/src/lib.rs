//! MCP on the wire: frames, JSON-RPC messages and their pairing into calls. No I/O.

mod buffer;
mod cut;
mod entry;
pub mod fields;
mod frame;
mod lines;
pub mod message;
mod pairing;
pub mod raw;
mod sse;

pub use buffer::FrameBuffer;
pub use entry::{Entry, Kind, Marks, Outcome, Place, State};
pub use frame::{Channel, Frame, HttpEvent, MAX_FRAME_BYTES, Micros, Side};
pub use lines::Lines;
pub use pairing::{Changes, Handshake, Pairer, Peer};
pub use sse::{SseEvent, SseParser};

/// The last revision that starts with `initialize`.
pub const LEGACY_VERSION: &str = "2025-11-25";
/// The first revision without a handshake.
pub const MODERN_VERSION: &str = "2026-07-28";
/// Streamable HTTP's, up to [`LEGACY_VERSION`].
pub const SESSION_HEADER: &str = "mcp-session-id";
/// On each HTTP request after the handshake, and on every one from [`MODERN_VERSION`] on.
pub const VERSION_HEADER: &str = "mcp-protocol-version";
