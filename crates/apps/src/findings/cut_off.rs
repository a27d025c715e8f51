//! A dialog or a menu is taller than the frame, which follows only the content in the flow.

use super::{Facts, Finding};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let describe = |element| {
        let message = format!(
            "The frame is {} px high, so {element} is cut off. What is placed absolutely or fixed adds nothing to the \
             panel's height: give the page a min-height while it is open, or show it in the flow.",
            facts.host.layout().height
        );
        Finding::warning("cut-off", message)
    };
    // `blank` has a frame of no height.
    let element =
        facts.snapshot.and_then(|it| it.cut_off.as_ref()).filter(|_| facts.host.layout().height > 0);
    element.map(describe).into_iter().collect()
}
