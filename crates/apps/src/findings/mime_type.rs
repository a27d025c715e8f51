//! The server does not mark its resource as an MCP App.

use super::{Facts, Finding};
use crate::source::MIME_TYPE;

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let wrong = facts.scene.mime_type.iter().filter(|given| *given != MIME_TYPE);
    let describe = |given| format!("The resource's mimeType is {given:?}. A host shows only {MIME_TYPE:?}.");
    wrong.map(|given| Finding::error("mime-type", describe(given))).collect()
}
