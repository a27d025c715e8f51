//! The panel hung, crashed or left its page.

use super::{Facts, Finding};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    facts
        .seen
        .halt
        .iter()
        .map(|halt| Finding::error("halted", format!("The render ended early: {halt}.")))
        .collect()
}
