//! Records MCP traffic, and moves recordings in and out.

pub mod demo;
pub mod recorder;
pub mod tap;
pub mod transfer;
