use super::*;

use crate::revision::{CAPABILITIES_KEY, VERSION_KEY};

pub(super) const RULE: Rule = Rule {
    id: "missing-meta",
    severity: Severity::Error,
    finds: "A 2026-07-28 request without the protocol version or the client's capabilities in its _meta",
    fix: "Put both in params._meta of every request: this revision has no handshake to carry them.",
    spec: &[(Jul2026, OVERVIEW, "_meta")],
    start: || Box::new(check),
};

fn check(look: &Look<'_>, findings: &mut Findings) {
    let Event::Message(message @ Message { role: Role::Request(call), from: Side::Client, .. }) = look.event
    else {
        return;
    };
    if !look.revision.is_modern() || look.json.is_null() {
        return;
    }
    let meta = look.params().get("_meta");
    let missing = match (meta.get(VERSION_KEY).is_string(), meta.get(CAPABILITIES_KEY).is_object()) {
        (true, true) => return,
        (false, true) => VERSION_KEY.into(),
        (true, false) => CAPABILITIES_KEY.into(),
        (false, false) => format!("{VERSION_KEY} and {CAPABILITIES_KEY}"),
    };
    findings.add(look, message.spot, &missing, || {
        Draft::new(format!("The client sent {} without {missing} in its _meta", call.method), message.text)
    });
}
