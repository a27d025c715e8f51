//! Records MCP traffic, and moves recordings in and out.

pub mod demo;
pub mod events;
pub mod intercept;
pub mod otlp;
pub mod proxy;
pub mod tools;
pub mod transfer;
