//! The handshake was never made or never finished, so the panel gets no input or result.

use super::{Facts, Finding};
use crate::host::{List, Phase};

pub fn check(facts: &Facts<'_>) -> Vec<Finding> {
    let faults =
        facts.host.faults.iter().filter(|fault| fault.is_in_handshake).map(|fault| fault.words.as_str());
    let faults = faults.collect::<Vec<_>>().join("; ");
    let message = match facts.host.phase {
        _ if !faults.is_empty() => format!("The panel's handshake is bad: {faults}."),
        Phase::Ready => return Vec::new(),
        _ if facts.seen.halt.is_some() => return Vec::new(),
        Phase::Silent if !facts.host.activity.get(List::Errors).is_empty() => {
            "The panel made no handshake, so a host sends it nothing. Mend the errors first: a script that does \
             not load, or that throws, never gets to app.connect()."
                .into()
        }
        Phase::Silent | Phase::Refused => "The panel made no handshake: it never sent ui/initialize to \
                                           window.parent, so a host sends it nothing. Call app.connect()."
            .into(),
        Phase::Greeted => {
            "The panel's handshake is unfinished: it never sent ui/notifications/initialized, so a \
                           host sends it no tool input or result."
                .into()
        }
    };
    vec![Finding::error("handshake", message)]
}
