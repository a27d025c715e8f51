use super::*;

use oriel_store::EndedBy;

pub(super) const RULE: Rule = Rule {
    id: "crash",
    severity: Severity::Error,
    finds: "A server that did not start, or failed without being told to stop",
    fix: "Mend what its stderr names, and answer a request that fails with an error instead of exiting.",
    spec: &[(Nov2024, LIFECYCLE, "Shutdown"), (Jul2026, STDIO, "Unexpected Termination")],
    start,
};

fn start() -> Check {
    let mut waiting = None;
    Box::new(move |look, findings| match look.event {
        Event::Finished(call, _, None)
            if call.state.outcome == oriel_wire::Outcome::Open && !call.is_subscription() =>
        {
            waiting = Some((call.spot, named(call)));
        }
        Event::End(end) => {
            let Some(ending) = &look.session.facts.ending else { return };
            // Status 0 is no excuse for leaving in mid-call.
            let has_walked_out =
                ending.ended_by == EndedBy::Server && ending.exit_code.is_some() && waiting.is_some();
            if !ending.crashed && !has_walked_out {
                return;
            }
            let lines = look.known.stderr.after(0);
            let telling = oriel_store::telling_line(&lines).unwrap_or_default();
            let said_at = look.known.stderr.spot_of(telling);
            let spot = waiting.as_ref().map(|it| it.0).or(said_at).unwrap_or(end);
            findings.add(look, crate::transcript::Spot { at: end.at, ..spot }, (&ending.reason, without_digits(telling)), || {
                let during = waiting.as_ref().map(|(_, call)| format!(", with {call} open")).unwrap_or_default();
                let draft = Draft::new(format!("{}{during}", capitalized(&ending.reason)), telling).stderr(lines.clone());
                if look.known.has_spoken {
                    return draft;
                }
                draft.fix("It never spoke. Run its command by hand; `oriel sessions ID` shows the folder and PATH that the client gave it.")
            });
        }
        _ => {}
    })
}
