//! Renders MCP Apps panels under a real host's sandbox, against a mock host.
//!
//! A [`Request`] names a source. That becomes a [`Scene`], which a runner plays against the [`host`], and what
//! happened is a [`Report`].

mod config;
mod csp;
mod findings;
pub mod host;
pub mod image;
mod report;
mod request;
mod runner;
mod scene;
mod session;
mod source;
mod step;
mod tools;

pub use findings::Finding;
pub use report::Report;
pub use request::{Interaction, Request, Viewport};
pub use runner::Order;
pub use scene::{Asker, Scene};
pub use session::{render, render_from_server};
pub use source::{Live, Recorded};
pub use tools::pane;

use anyhow::anyhow;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The sandbox proxy, to be served from another origin than the page that frames it.
pub const SANDBOX_PAGE: &str =
    concat!("<!doctype html><body><script>", include_str!("../bundle/sandbox.js"), "</script>");

/// Reads what someone wrote under `name`. The error says where in it the fault is.
pub fn parse<T: DeserializeOwned>(name: &str, value: Value) -> anyhow::Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| match error.path().to_string().as_str() {
        "." => anyhow!("{name}: {}", error.inner()),
        path => anyhow!("{name}: {path}: {}", error.inner()),
    })
}
