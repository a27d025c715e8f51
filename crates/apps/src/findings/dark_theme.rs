//! The host is dark, and the panel is drawn as for a light one.

use super::{Facts, Finding};

/// The rest may be on a light badge or button.
const MOST: f64 = 0.7;

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let is_light = facts.snapshot.and_then(|it| it.dark_text).is_some_and(|share| share > MOST);
    let message = "The panel ignores the dark theme: its text is still dark. Follow hostContext.theme, at the \
                   start and in host-context-changed.";
    Finding::warning("dark-theme", message).when(is_light && facts.host.layout().theme == "dark")
}
