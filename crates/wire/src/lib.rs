//! MCP on the wire: frames, JSON-RPC messages and their pairing into calls. No I/O.

mod buffer;
mod cut;
mod entry;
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
