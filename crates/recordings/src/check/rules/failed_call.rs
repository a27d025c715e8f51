use super::*;

/// Errors fold by their start, since their end tends to hold the arguments.
const FOLDED_WORDS: usize = 4;

pub(super) const RULE: Rule = Rule {
    id: "failed-call",
    severity: Severity::Warning,
    finds: "A call that ended in a JSON-RPC error, isError, or an HTTP refusal",
    fix: "Mend the cause that the error names. `oriel show CALL` has the arguments, and what the server logged meanwhile.",
    spec: TOOL_ERRORS,
    start: || Box::new(check),
};

fn check(look: &Look<'_>, findings: &mut Findings) {
    let Event::Finished(call, spot, reply) = look.event else { return };
    // `handshake` reports a refused initialize that nothing made up for.
    if !call.has_failed() || &*call.method == "initialize" {
        return;
    }
    let reason = call.reason(reply);
    let words = reason
        .split_whitespace()
        .filter(|word| word.trim_end_matches([':', ',', '.']).chars().all(char::is_alphabetic));
    let key: Vec<&str> = words.take(FOLDED_WORDS).collect();
    findings.add(look, spot, (call.name(), call.state.http_status, key), || {
        let draft = Draft::new(
            format!("{} failed: {reason}", capitalized(&named(call))),
            reply.unwrap_or(&call.request),
        )
        .stderr(look.known.stderr.after(call.spot.frame));
        if call.tool.is_some() { draft } else { draft.spec(RESPONSES) }
    });
}
