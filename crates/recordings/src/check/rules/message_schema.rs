use super::*;

use crate::check::shapes;

pub(super) const RULE: Rule = Rule {
    id: "message-schema",
    severity: Severity::Error,
    finds: "A message that fails the schema of the revision in use",
    fix: "Give the message the shape that this revision's schema has; leave out an optional member instead of sending null.",
    spec: &[(Nov2024, OVERVIEW, "Schema")],
    start: || Box::new(check),
};

fn check(look: &Look<'_>, findings: &mut Findings) {
    let Event::Message(message) = look.event else { return };
    if look.json.is_null() {
        return;
    }
    let revision = look.revision.name();
    if message.is_batched && look.revision != Mar2025 {
        findings.add(look, message.spot, message.from, || {
            Draft::new(
                format!("{} sent a batch, which {revision} does not have", who(message.from)),
                message.text,
            )
            .fix("Send each message by itself. Only 2025-03-26 has batches.")
        });
    }
    let (kind, method) = match message.role {
        Role::Request(call) => ("request", &*call.method),
        Role::Notification(method, _) => ("notification", method),
        Role::Response(call) => ("response", call.map_or("", |call| &call.method)),
        Role::Unmatched => ("response", ""),
    };
    if let Some(problem) = shapes::problem_of(&message, look.json, look.revision) {
        findings.add(
            look,
            message.spot,
            (message.from, kind, method, without_digits(&problem.path.to_string())),
            || {
                let what = format!("{method} {kind}");
                Draft::new(
                    format!(
                        "{}'s {} fails the schema of {revision}: {problem}",
                        who(message.from),
                        what.trim_start()
                    ),
                    message.text,
                )
            },
        );
    }
}
