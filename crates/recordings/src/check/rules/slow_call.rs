use super::*;

use oriel_wire::{Marks, Outcome};

/// This many times the limit is a warning, and is what a server's start may take.
const VERY: u64 = 5;

pub(super) const RULE: Rule = Rule {
    id: "slow-call",
    severity: Severity::Info,
    finds: "A call that was silent for 2 s; from 10 s, a warning. Time spent waiting for the client does not count",
    fix: "Make it quicker, or send notifications/progress while it works, so that the client neither looks stuck nor times out.",
    spec: &[
        (Nov2024, Page("Progress", "basic/utilities/progress"), ""),
        (Mar2025, LIFECYCLE, "Timeouts"),
        (Jul2026, Page("Cancellation", "basic/patterns/cancellation"), "Timeouts"),
    ],
    start,
};

fn start() -> Check {
    // When the server first spoke, and when the client last answered a request of the server's.
    let (mut started_at, mut answered_at) = (i64::MAX, i64::MIN);
    // For calls with progress: when it last came, and the longest silence before that.
    let mut progress = rustc_hash::FxHashMap::<u64, (i64, i64)>::default();
    Box::new(move |look, findings| match look.event {
        Event::Message(message) => {
            if message.from == Side::Server {
                started_at = started_at.min(message.spot.at);
            }
            if let Role::Notification("notifications/progress", Some(call)) = message.role {
                let (last, longest) = progress.entry(call.ordinal).or_insert((call.spot.at, 0));
                (*longest, *last) =
                    (message.spot.at.saturating_sub(answered_at.max(*last)).max(*longest), message.spot.at);
            }
        }
        Event::Finished(call, end, _) if call.from == Side::Server => answered_at = end.at,
        Event::Finished(call, end, reply) => {
            let (last, longest) = progress.remove(&call.ordinal).unwrap_or((call.spot.at, 0));
            let is_meant_to_wait = call.is_subscription()
                || call.state.marks.contains(Marks::TASK)
                || &*call.method == "tasks/result";
            let silence = end.at.saturating_sub(last.max(answered_at)).max(longest);
            let times = silence.max(0) as u64 / look.settings.slow_ms.saturating_mul(1000).max(1);
            // Over HTTP a client's timeout looks like any cancel. `unanswered` has those that are known.
            let was_left = call.state.outcome == Outcome::Cancelled && !look.session.gave_up_on(call, end.at);
            if reply.is_none() && !was_left
                || is_meant_to_wait
                || times < if call.spot.at <= started_at { VERY } else { 1 }
            {
                return;
            }
            findings.add_weighed(look, call.spot, call.name(), silence as u64, || {
                let took = show_micros(call.duration().unwrap_or(silence));
                let how = if was_left { "was cancelled after" } else { "took" };
                let silent = Some(show_micros(silence))
                    .filter(|it| *it != took)
                    .map(|it| format!(", and was silent for {it} of it"));
                Draft::new(
                    format!("{} {how} {took}{}", capitalized(&named(call)), silent.unwrap_or_default()),
                    &call.request,
                )
                .severity(if times >= VERY { Severity::Warning } else { Severity::Info })
            });
        }
        _ => {}
    })
}
