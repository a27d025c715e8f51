//! MCP on the wire: frames, JSON-RPC messages and their pairing into calls. No I/O.

mod frame;

pub use frame::{Channel, Frame, HttpEvent, MAX_FRAME_BYTES, Micros, Side};
