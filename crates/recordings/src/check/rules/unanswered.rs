use super::*;

use oriel_store::EndedBy;
use oriel_wire::Outcome;

pub(super) const RULE: Rule = Rule {
    id: "unanswered",
    severity: Severity::Error,
    finds: "A request that got no response before its sender gave up, the call timeout passed, or the session ended",
    fix: "Answer every request, with a result or an error, on every path through its handler. For long work, send progress.",
    spec: RESPONSES,
    start,
};

fn start() -> Check {
    // The call that was just cancelled for taking too long.
    let mut timed_out = None;
    Box::new(move |look, findings| match look.event {
        Event::Message(Message {
            role: Role::Notification("notifications/cancelled", Some(call)), ..
        }) => {
            let reason = look.params().get("reason").as_str().unwrap_or_default().to_lowercase();
            timed_out = (reason.contains("timed out") || reason.contains("timeout")).then_some(call.ordinal);
        }
        Event::Finished(call, end, _)
            if !call.is_answered && !call.is_negotiation() && !call.is_subscription() =>
        {
            let Some(how) = fate(look, call, end.at, timed_out == Some(call.ordinal)) else { return };
            findings.add(look, call.spot, (call.from, call.name(), how), || {
                let (peer, waited) =
                    (who(call.from.peer()), show_micros(end.at.saturating_sub(call.spot.at)));
                Draft::new(
                    format!("{peer} never answered {}: {how} after {waited}", named(call)),
                    &call.request,
                )
            });
        }
        _ => {}
    })
}

fn fate(look: &Look<'_>, call: &Call, end: i64, is_timed_out: bool) -> Option<&'static str> {
    let facts = look.session.facts;
    // A live session is as old as the clock says; an export, as its last frame.
    let now =
        if facts.ending.is_none() && call.spot.line.is_none() { oriel_store::units::now() } else { end };
    let is_overdue = call.state.deadline.is_some_and(|deadline| deadline <= now);
    match (call.state.outcome, facts.ending.as_ref().map(|it| it.ended_by)) {
        _ if facts.missed_frames > 0 => None,
        (Outcome::Cancelled, _)
            if is_timed_out || end.saturating_sub(call.spot.at) >= look.session.call_timeout =>
        {
            Some("its sender gave up")
        }
        // It never got as far as a handler, and `crash` says why.
        (Outcome::Open, _)
            if !look.known.has_spoken && facts.ending.as_ref().is_some_and(|it| it.crashed) =>
        {
            None
        }
        // A client may leave while it is being asked something.
        (Outcome::Open, _) if call.from == Side::Server && !is_overdue => None,
        (Outcome::Open, Some(EndedBy::Client | EndedBy::Server)) => Some("the session ended"),
        (Outcome::Open, _) if is_overdue => Some("it is past the call timeout, and the recording stops"),
        _ => None,
    }
}
