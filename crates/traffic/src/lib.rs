//! Records MCP traffic, and moves recordings in and out.

pub mod recorder;
pub mod tap;
