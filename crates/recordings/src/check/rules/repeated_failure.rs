use super::*;

const TIMES: u64 = 3;
/// How many different failing calls are followed at once.
const FOLLOWED: usize = 4096;

pub(super) const RULE: Rule = Rule {
    id: "repeated-failure",
    severity: Severity::Warning,
    finds: "The same call, with the same arguments, failing three times with no success between",
    fix: "Make the error say what to do differently, in a result with isError: a model repeats a call whose failure teaches it nothing.",
    spec: TOOL_ERRORS,
    start,
};

fn start() -> Check {
    let mut failures = rustc_hash::FxHashMap::<u64, u64>::default();
    // Spares parsing the calls of tools that have never failed.
    let mut failing = rustc_hash::FxHashSet::<u64>::default();
    Box::new(move |look, findings| {
        let Event::Finished(call, _, reply) = look.event else { return };
        let is_success = call.state.outcome == oriel_wire::Outcome::Ok;
        let name = || json::hash(call.name());
        if call.from == Side::Server
            || !(call.has_failed() || is_success && !failing.is_empty() && failing.contains(&name()))
        {
            return;
        }
        let key = json::fingerprint(&call.method, &call.request);
        if is_success {
            failures.remove(&key);
            return;
        }
        if failures.len() >= FOLLOWED || failing.len() >= FOLLOWED {
            failures.retain(|_, times| *times > 1);
            failures = failures.drain().take(FOLLOWED / 2).collect();
            failing = failing.drain().take(FOLLOWED / 2).collect();
        }
        failing.insert(name());
        let times = *failures.entry(key).and_modify(|times| *times += 1).or_insert(1);
        if times >= TIMES {
            findings.add_weighed(look, call.spot, call.name(), times, || {
                let words = format!(
                    "The client made {} {times} times with the same arguments, and it failed each time: {}",
                    named(call),
                    call.reason(reply)
                );
                Draft::new(words, &call.request)
            });
        }
    })
}
