//! Records MCP traffic, and moves recordings in and out.

pub mod demo;
pub mod events;
pub mod proxy;
pub mod recorder;
pub mod tap;
pub mod tools;
pub mod transfer;
