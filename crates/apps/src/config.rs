//! The `panels` and `apps` sections of project config.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// MCP Apps panels, by the name that `panel` takes. Paths are relative to this file.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct Panels(pub BTreeMap<String, Panel>);

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Panel {
    /// The built HTML file.
    pub path: Option<PathBuf>,
    /// Runs in this file's folder before each render.
    pub build_command: Option<String>,
    /// A dev server's page, in place of `path`. `panelUrl` may then name its origin.
    pub url: Option<String>,
    /// Sent with requests to `url`.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// How long the build or the page may take.
    pub timeout_ms: Option<u64>,
    /// The resource's `_meta.ui.csp`, or "off".
    pub csp: Option<Value>,
    /// The tool's result, or the path of a JSON file that holds it.
    pub fixture: Option<Value>,
    /// Standing answers to the panel's calls, or the path of a JSON file that holds them.
    pub mocks: Option<Value>,
}

/// How panels are rendered.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Apps {
    /// How long the browser is kept after a render; 300 unless set.
    pub idle_seconds: u32,
}

impl Default for Apps {
    fn default() -> Self {
        Self { idle_seconds: 300 }
    }
}
