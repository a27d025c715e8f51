//! Each time the frame grows, the panel asks for more.

use super::{Facts, Finding};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let message = "The panel grows endlessly: each time its frame is resized, it reports a greater height. Its \
                   height depends on the frame's, as with 100vh plus a margin. It is shown at the viewport's height.";
    Finding::warning("endless-growth", message).when(facts.host.grows_endlessly())
}
