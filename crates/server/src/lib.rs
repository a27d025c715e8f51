//! Serves the tool registry over MCP and HTTP, with access control.

mod client_config;
mod http;
mod mcp;
mod panel;
mod token;

pub use client_config::{ClientConfigs, Endpoint};
pub use http::{DEFAULT_PORT, ServeOptions, Server, parse_base};
pub use mcp::{OpenToolbox, serve_stdio};
pub use panel::{AppUrl, point_panels_at, sign_in_link};
pub use token::Token;
