//! The content sticks out of the frame, whose width the host sets.

use super::{Facts, Finding};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let describe = |it: &crate::runner::Overflow| {
        let message = format!(
            "The panel is {} px wide in a frame of {}, so {} is cut off at the side. Let it wrap or shrink, or \
             scroll inside a box of its own.",
            it.width,
            facts.host.layout().width,
            it.element
        );
        Finding::warning("too-wide", message)
    };
    facts.snapshot.and_then(|it| it.overflow.as_ref()).map(describe).into_iter().collect()
}
