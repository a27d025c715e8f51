//! Text has nearly the colour of what is behind it, as when only one of the two follows the theme.

use super::{Facts, Finding, some_of};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let faint = facts.snapshot.map_or(&[][..], |it| &it.faint_text);
    let message = format!(
        "In the {} theme, text has nearly the colour of its background: {}. Let both colours follow the theme.",
        facts.host.layout().theme,
        some_of(faint.iter().map(String::as_str))
    );
    Finding::warning("unreadable", message).when(!faint.is_empty())
}
