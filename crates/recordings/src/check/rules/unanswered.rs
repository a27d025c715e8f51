use super::*;

use oriel_store::EndedBy;
use oriel_wire::{HttpEvent, Outcome};

pub(super) const RULE: Rule = Rule {
    id: "unanswered",
    severity: Severity::Error,
    finds: "A request that got no response before its sender gave up, the call timeout passed, or the session ended",
    fix: "Answer every request, with a result or an error, on every path through its handler. For long work, send progress.",
    spec: RESPONSES,
    start,
};

const MAX_LOST: usize = 4096;
/// Why no client could read a response, and the fix.
const BURIED: (&str, &str) = ("was lost behind other text", stdout_log::RULE.fix);
const NON_FINITE: (&str, &str) = ("holds NaN or Infinity", stdout_log::NON_FINITE);
const BROKEN_FIX: &str =
    "See in the server's log why the response ended, as by a crash or an uncaught error.";

fn start() -> Check {
    // The frames of responses that no client could read, by their ids.
    let mut lost = rustc_hash::FxHashMap::default();
    // Why a response ended early, by its exchange.
    let mut broken = rustc_hash::FxHashMap::default();
    Box::new(move |look, findings| match look.event {
        Event::Frame(_, frame) if broken.len() < MAX_LOST => {
            if let Some(HttpEvent::Closed { error: Some(cause), .. }) = frame.http_event() {
                broken.insert(frame.exchange, cause);
            }
        }
        Event::Stray(spot, from, line) if lost.len() < MAX_LOST => {
            let mended = without_non_finite(line);
            let cause = if mended.is_some() { NON_FINITE } else { BURIED };
            let response =
                mended.as_deref().or(buried(line)).filter(|it| json::raw_at(it, &["method"]).is_none());
            lost.extend(response.and_then(|it| Some(((from.peer(), id_of(it)?), (spot.frame, cause)))));
        }
        Event::Finished(call, end, _)
            if !call.is_answered && !call.is_negotiation() && !call.is_subscription() =>
        {
            let Some(how) = fate(look, call, end.at) else { return };
            let lost_in = id_of(&call.request).and_then(|id| lost.remove(&(call.from, id)));
            let cause = broken.get(&call.exchange);
            let key = (call.from, call.name(), how, lost_in.map(|it| it.1), cause.is_some());
            findings.add(look, call.spot, key, || {
                let (peer, waited) =
                    (who(call.from.peer()), show_micros(end.at.saturating_sub(call.spot.at)));
                let (name, fate) = (named(call), format!("{how} after {waited}"));
                if let Some(cause) = cause {
                    let message = format!("The response to {name} broke off ({cause}), and {fate}");
                    return Draft::new(message, &call.request).fix(BROKEN_FIX);
                }
                let Some((frame, (cause, fix))) = lost_in else {
                    return Draft::new(format!("{peer} never answered {name}: {fate}"), &call.request);
                };
                let message = format!("The answer to {name} {cause}, in frame {frame}: {fate}");
                Draft::new(message, &call.request).fix(fix)
            });
        }
        _ => {}
    })
}

fn id_of(message: &str) -> Option<String> {
    json::raw_at(message, &["id"]).map(|id| id.to_string())
}

fn fate(look: &Look<'_>, call: &Call, end: i64) -> Option<&'static str> {
    let facts = look.session.facts;
    // A live session is as old as the clock says; an export, as its last frame.
    let now =
        if facts.ending.is_none() && call.spot.line.is_none() { oriel_store::units::now() } else { end };
    let is_overdue = call.state.deadline.is_some_and(|deadline| deadline <= now);
    match (call.state.outcome, facts.ending.as_ref().map(|it| it.ended_by)) {
        _ if facts.missed_frames > 0 => None,
        (Outcome::Cancelled, _) if look.session.gave_up_on(call, end) => Some("its sender gave up"),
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
