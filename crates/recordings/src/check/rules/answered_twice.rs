use super::*;

use std::sync::Arc;

/// Of older answers, a second one can only be said to match no request.
const REMEMBERED: usize = 4096;

pub(super) const RULE: Rule = Rule {
    id: "answered-twice",
    severity: Severity::Error,
    finds: "A second response to one request, or a response to none",
    fix: "Send exactly one response for each request: return after an error, and never answer a notification.",
    spec: RESPONSES,
    start,
};

fn start() -> Check {
    let mut answered = std::collections::VecDeque::<(u64, Arc<str>)>::new();
    Box::new(move |look, findings| {
        let Event::Message(message) = look.event else { return };
        let id = look.json.get("id");
        match message.role {
            Role::Response(Some(call)) => {
                if answered.len() == REMEMBERED {
                    answered.pop_front();
                }
                answered.push_back((
                    json::hash((message.from, id)),
                    call.tool.as_ref().unwrap_or(&call.method).clone(),
                ));
            }
            Role::Unmatched if !look.json.is_null() => {
                let (peer, key) = (who(message.from), json::hash((message.from, id)));
                if let Some((_, name)) = answered.iter().rfind(|it| it.0 == key && !id.is_null()) {
                    findings.add(look, message.spot, (message.from, name), || {
                        Draft::new(
                            format!("{peer} answered one request ({name}) more than once"),
                            message.text,
                        )
                    });
                } else if id.is_null() && look.json.get("error").is_object() {
                    findings.add(look, message.spot, (message.from, 0), || {
                        Draft::new(format!("{peer} sent an error that names no request"), message.text)
                            .severity(Severity::Warning)
                            .fix("That is right only for input that cannot be read: see the frames before it. A notification gets no response.")
                    });
                } else if look.session.is_whole() {
                    findings.add(look, message.spot, (message.from, 1), || {
                        Draft::new(
                            format!("{peer} sent a response whose id is that of no open request"),
                            message.text,
                        )
                    });
                }
            }
            _ => {}
        }
    })
}
