//! The panel never says how tall it is.

use super::{Facts, Finding};
use crate::host::Phase;

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let message = "The panel reported no size, so a host leaves its frame at some default height, which may be \
                   zero. Send ui/notifications/size-changed, or leave the SDK's autoResize on.";
    let has_run = facts.has_layout && facts.host.phase == Phase::Ready && facts.seen.halt.is_none();
    Finding::warning("no-size", message).when(has_run && facts.host.lacks_size())
}
