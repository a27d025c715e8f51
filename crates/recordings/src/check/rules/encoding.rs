use super::*;

use oriel_wire::Channel;

pub(super) const RULE: Rule = Rule {
    id: "encoding",
    severity: Severity::Error,
    finds: "A frame that is not UTF-8, or that starts with a byte order mark",
    fix: "Write UTF-8 with no byte order mark. On Windows, set the stream's encoding: its default is often another.",
    spec: &[(Mar2025, TRANSPORTS, ""), (Jul2026, TRANSPORTS, "Messages")],
    start: || Box::new(check),
};

fn check(look: &Look<'_>, findings: &mut Findings) {
    let Event::Frame(spot, frame) = look.event else { return };
    let from = match frame.channel {
        Channel::Client => Side::Client,
        Channel::Server => Side::Server,
        Channel::Stderr | Channel::Http => return,
    };
    // An HTTP error page may be in any encoding.
    let is_message = frame.exchange.is_none() || frame.bytes.trim_ascii_end().ends_with(b"}");
    let fault = match str::from_utf8(frame.bytes) {
        Err(_) if frame.cut_from.is_none() && is_message => "bytes that are not UTF-8",
        Ok(text) if text.starts_with('\u{feff}') && is_message => {
            "a byte order mark, which many JSON parsers refuse"
        }
        _ => return,
    };
    let text = String::from_utf8_lossy(frame.bytes);
    findings.add(look, spot, (from, fault), || Draft::new(format!("{} sent {fault}", who(from)), &text));
}
