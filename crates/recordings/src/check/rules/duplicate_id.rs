use super::*;

pub(super) const RULE: Rule = Rule {
    id: "duplicate-id",
    severity: Severity::Error,
    finds: "A request with the id of another that is still open, on stdio",
    fix: "Give each request a new id, such as from a counter: responses are told apart by nothing else.",
    spec: REQUESTS,
    start,
};

fn start() -> Check {
    let mut open = rustc_hash::FxHashSet::default();
    let mut ids = rustc_hash::FxHashMap::default();
    Box::new(move |look, findings| match look.event {
        // Over HTTP, each POST may be another client's.
        _ if !look.session.is_stdio() || look.session.facts.missed_frames > 0 => {}
        Event::Message(message @ Message { role: Role::Request(call), .. }) if !look.json.is_null() => {
            let id = look.json.get("id");
            let key = json::hash((call.from, id));
            if open.insert(key) {
                ids.insert(call.ordinal, key);
            } else {
                findings.add(look, message.spot, call.from, || {
                    let words = format!(
                        "{} used the id {} while an earlier request with it was open",
                        who(call.from),
                        Value::from(id)
                    );
                    Draft::new(words, message.text)
                });
            }
        }
        Event::Message(Message { role: Role::Response(Some(call)), .. }) | Event::Finished(call, ..) => {
            if let Some(key) = ids.remove(&call.ordinal) {
                open.remove(&key);
            }
        }
        _ => {}
    })
}
