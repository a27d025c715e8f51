use super::*;

const KEPT_LINES: usize = 30;
const LINE_CHARS: usize = 300;

pub(super) const RULE: Rule = Rule {
    id: "crash",
    severity: Severity::Error,
    finds: "A server that did not start, or failed without being told to stop",
    fix: "Mend what its stderr names, and answer a request that fails with an error instead of exiting.",
    spec: &[(Nov2024, LIFECYCLE, "Shutdown"), (Jul2026, STDIO, "Unexpected Termination")],
    start,
};

fn start() -> Check {
    let (mut stderr, mut waiting) = (std::collections::VecDeque::new(), None);
    Box::new(move |look, findings| match look.event {
        Event::Frame(spot, frame) if frame.channel == oriel_wire::Channel::Stderr => {
            let line = String::from_utf8_lossy(frame.bytes);
            let line = line.trim_end();
            if !line.is_empty() {
                stderr.push_back((spot, line.chars().take(LINE_CHARS).collect::<String>()));
            }
            if stderr.len() > KEPT_LINES {
                stderr.pop_front();
            }
        }
        Event::Finished(call, _, None)
            if call.state.outcome == oriel_wire::Outcome::Open && !call.is_subscription() =>
        {
            waiting = Some((call.spot, named(call)));
        }
        Event::End(end) => {
            let Some(ending) = look.session.facts.ending.as_ref().filter(|it| it.crashed) else { return };
            let lines: Vec<String> = stderr.iter().map(|(_, line)| line.clone()).collect();
            let telling = oriel_store::telling_line(&lines).unwrap_or_default();
            let said_at = stderr.iter().rfind(|(_, line)| line == telling).map(|it| it.0);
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
