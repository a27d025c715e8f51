//! After its handshake, the panel sent what a host refuses or ignores.

use super::{Facts, Finding};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let faults = facts.host.faults.iter().filter(|fault| !fault.is_in_handshake);
    faults
        .map(|fault| Finding::warning("protocol", format!("The panel broke the protocol: {}.", fault.words)))
        .collect()
}
