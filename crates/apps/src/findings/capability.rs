//! The panel used what the host had not granted.

use super::{Facts, Finding};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let describe = |(capability, method)| {
        let message = format!(
            "The panel sent {method}, but the capability {capability} is not granted, so the host refused it. \
             Check getHostCapabilities() first."
        );
        Finding::warning("capability", message)
    };
    facts.host.ungranted.iter().map(describe).collect()
}
