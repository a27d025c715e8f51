//! Where a panel's HTML, and the call that it shows, come from.

pub mod build;
pub mod dev_server;
pub mod file;
mod live;
pub mod named;
mod recorded;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

pub use self::live::Live;
pub use self::recorded::Recorded;
use crate::host::{Mock, Push};

pub const MAX_HTML_BYTES: usize = 64 << 20;
pub const MIME_TYPE: &str = "text/html;profile=mcp-app";

/// A tool call with its UI, as a server gave it.
#[derive(Default)]
pub struct Call {
    pub definition: Option<Value>,
    pub arguments: Map<String, Value>,
    pub outcome: Option<Push>,
    /// The error says why there is none.
    pub resource: Option<Result<Resource>>,
    pub tools: Vec<Value>,
    pub answers: Vec<Mock>,
}

pub struct Resource {
    pub html: String,
    pub mime_type: String,
    /// Its `_meta.ui`.
    pub meta: Value,
}

impl Resource {
    /// From the result of `resources/read`, whose metadata wins over that of the listed entry.
    fn read(uri: &str, result: &Value, listed: Option<&Value>) -> Result<Self> {
        let contents = result["contents"].as_array().map_or(&[][..], Vec::as_slice);
        let item = contents.iter().find(|item| item["uri"] == uri).or(contents.first());
        let item = item.with_context(|| format!("{uri} has no contents"))?;
        let html = match item["text"].as_str() {
            Some(text) => text.to_owned(),
            None => {
                let blob = item["blob"].as_str().and_then(|blob| BASE64_STANDARD.decode(blob).ok());
                String::from_utf8_lossy(&blob.with_context(|| format!("{uri} has no text or base64 blob"))?)
                    .into()
            }
        };
        let meta = [Some(item), listed].into_iter().flatten().find_map(|it| it["_meta"].get("ui"));
        let mime_type = item["mimeType"].as_str().unwrap_or_default().into();
        Ok(Self { html, mime_type, meta: meta.cloned().unwrap_or_default() })
    }
}

/// The `ui://` URI in a tool's definition.
fn resource_uri(tool: &Value) -> Option<&str> {
    tool["_meta"]["ui"]["resourceUri"].as_str().or(tool["_meta"]["ui/resourceUri"].as_str())
}
