//! The words of an answer's `note`. The probe only names them, since every page loads its script.

use serde_json::Value;

pub(crate) fn spell_out(answer: &mut Value) {
    answer["note"] = match answer["note"].as_str() {
        Some("$classNames") => "A production build has no class names: components go by their selectors.",
        Some("$tokenNames") => "A production build has no token names: tell tokens apart by tokenId.",
        Some("$leftOut") => {
            "Libraries' components and hosts of directives are left out; `libraries` or `filter` shows them."
        }
        Some("$flat") => "before Angular 19.2 the profiler does not nest components, so each tree is flat",
        _ => return,
    }
    .into();
}
