//! MCP on the wire: frames, JSON-RPC messages and their pairing into calls. No I/O.

mod frame;
mod sse;

pub use frame::{Channel, Frame, HttpEvent, MAX_FRAME_BYTES, Micros, Side};
pub use sse::{SseEvent, SseParser};
