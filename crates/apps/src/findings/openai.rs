//! The panel was written for ChatGPT's own bridge.

use super::{Facts, Finding};
use crate::host::Phase;

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let message = "The panel uses window.openai, which only ChatGPT provides. Other hosts speak MCP Apps over \
                   postMessage: use the App class of @modelcontextprotocol/ext-apps.";
    // It may be used only once something is clicked.
    let has_no_other_bridge = facts.host.phase == Phase::Silent && facts.scene.html.contains("window.openai");
    Finding::warning("window-openai", message).when(facts.seen.reads_openai || has_no_other_bridge)
}
