//! The panel shows nothing.

use super::{Facts, Finding};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    if facts.snapshot.is_some_and(|it| it.text.is_empty() && !it.has_graphics) {
        return vec![Finding::error(
            "blank",
            "The panel is blank: it shows no text, image, drawing or control.",
        )];
    }
    if let Some(element) = facts.snapshot.and_then(|it| it.collapsed.as_ref()) {
        let message = format!(
            "The panel is blank: all its text is in {element}, which has a height of 0 and hides the rest. The frame \
             follows the content, so a height in percent is 0."
        );
        return vec![Finding::error("blank", message)];
    }
    let message = "The panel is blank: it reported a height of 0, so its frame has none. Content that is \
                   positioned absolutely, or sized in percent, adds nothing to the height of the document.";
    Finding::error("blank", message).when(facts.has_layout && facts.host.layout().height == 0)
}
