use super::*;

pub(super) const RULE: Rule = Rule {
    id: "id-type",
    severity: Severity::Error,
    finds: "A response whose id is a string where the request's was a number, or the other way round",
    fix: "Send the id back exactly as it came. Many peers do not take \"1\" for 1, and wait until they time out.",
    spec: RESPONSES,
    start: || Box::new(check),
};

fn check(look: &Look<'_>, findings: &mut Findings) {
    if let Event::Message(message @ Message { role: Role::Response(Some(call)), .. }) = look.event
        && call.state.marks.contains(oriel_wire::Marks::ID_TYPE_MISMATCH)
    {
        findings.add(look, message.spot, message.from, || {
            let (sent, asked) =
                if look.json.get("id").is_string() { ("string", "number") } else { ("number", "string") };
            let words = format!(
                "{} answered {} with its id as a {sent}, not a {asked}",
                who(message.from),
                named(call)
            );
            Draft::new(words, message.text)
        });
    }
}
