use super::*;

use oriel_store::STDERR_LAG;
use oriel_wire::Channel;

use crate::transcript::Spot;

/// Errors fold by their start, since their end tends to hold the arguments.
const FOLDED_WORDS: usize = 4;

pub(super) const RULE: Rule = Rule {
    id: "failed-call",
    severity: Severity::Warning,
    finds: "A call that ended in a JSON-RPC error, isError, or an HTTP refusal",
    fix: "Mend the cause that the error names. `oriel show CALL` has the arguments, and what the server logged meanwhile.",
    spec: TOOL_ERRORS,
    start,
};

fn start() -> Check {
    // Reported once the stderr that follows it has come.
    let mut failed: Option<(Call, Spot, Option<String>)> = None;
    Box::new(move |look, findings| {
        let is_over = |(_, end, _): &mut (_, Spot, _)| match look.event {
            Event::Frame(spot, frame) => {
                frame.channel != Channel::Stderr || spot.at > end.at.saturating_add(STDERR_LAG)
            }
            _ => true,
        };
        if let Some((call, spot, reply)) = failed.take_if(is_over) {
            report(look, findings, (&call, spot, reply.as_deref()));
        }
        // `handshake` reports a refused initialize that nothing made up for.
        if let Event::Finished(call, spot, reply) = look.event
            && call.has_failed()
            && &*call.method != "initialize"
        {
            failed = Some((call.clone(), spot, reply.map(String::from)));
        }
    })
}

fn report(look: &Look<'_>, findings: &mut Findings, (call, spot, reply): (&Call, Spot, Option<&str>)) {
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
