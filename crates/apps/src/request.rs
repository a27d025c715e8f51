//! The tools' arguments. Every word of their doc comments is paid for in each request to a model.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::step::Step;

const MAX_VIEWPORT_SIDE: u32 = 8000;

/// Renders an MCP Apps panel in a real host's sandbox and CSP. Returns its text, DOM, screenshot, errors, calls,
/// and findings: why a host would show it wrongly. Give one of panelPath, html, panelUrl, panel, or just call.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    /// A built HTML file
    pub panel_path: Option<PathBuf>,
    pub html: Option<String>,
    /// A dev server's page
    pub panel_url: Option<String>,
    /// A name under "panels" in config; built first
    pub panel: Option<String>,
    /// A recorded call's id: gives input, result, CSP, mocks, HTML
    pub call: Option<i64>,
    /// The tool's result: structuredContent or a CallToolResult
    #[schemars(with = "Option<Map<String, Value>>")]
    pub fixture: Option<Value>,
    pub tool_args: Option<Map<String, Value>>,
    /// Streamed before toolArgs
    #[serde(default)]
    pub partial_args: Vec<Map<String, Value>>,
    /// Standing answers: [{tool|resource|method, arguments?, result|error|pending:true}]
    pub mocks: Option<Value>,
    /// hostCapabilities; default all
    pub capabilities: Option<Map<String, Value>>,
    /// Such as {"theme":"dark"}
    pub host_context: Option<Map<String, Value>>,
    /// {connectDomains, resourceDomains, frameDomains, baseUriDomains} or "off"
    #[schemars(extend("type" = ["object", "string"]))]
    pub csp: Option<Value>,
    pub mode: Option<Mode>,
    pub viewport: Option<Viewport>,
    pub runner: Option<Runner>,
    pub cwd: Option<PathBuf>,
    /// For panelUrl
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// For panelUrl or a build
    pub timeout_ms: Option<u64>,
}

/// render_panel, then steps with real input, each waited for. A call with no mock fails and is listed with a
/// ready respondWith.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Interaction {
    #[serde(flatten)]
    pub request: Request,
    pub steps: Vec<Step>,
}

/// interact, against a real server: its tool gives the result, HTML and CSP, and it answers the panel's calls.
#[derive(Debug, Deserialize, JsonSchema)]
pub(crate) struct FromServer {
    /// A name under "servers" in oriel.config.json, such as {"servers":{"app":{"command":"node","args":["server.js"]}}}
    pub server: String,
    /// The tool whose panel is shown; it is called with toolArgs
    pub tool: String,
    #[serde(flatten)]
    pub request: Request,
    #[serde(default)]
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    Dom,
    Screenshot,
    #[default]
    Both,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Runner {
    #[default]
    Chromium,
    Jsdom,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

impl Viewport {
    pub(crate) fn checked(self) -> anyhow::Result<Self> {
        anyhow::ensure!(
            [self.width, self.height].iter().all(|side| (1..=MAX_VIEWPORT_SIDE).contains(side)),
            "viewport: each side must be from 1 to {MAX_VIEWPORT_SIDE}"
        );
        Ok(self)
    }
}

impl Default for Viewport {
    fn default() -> Self {
        Self { width: 800, height: 600 }
    }
}
