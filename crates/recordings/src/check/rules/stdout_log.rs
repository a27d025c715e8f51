use super::*;

const SENDING: Sections = &[(Nov2024, TRANSPORTS, "stdio"), (Jul2026, STDIO, "")];
const STREAMS: Sections = &[
    (Nov2024, TRANSPORTS, "HTTP with SSE"),
    (Mar2025, TRANSPORTS, "Streamable HTTP"),
    (Jul2026, Page("Streamable HTTP", "basic/transports/streamable-http"), "Receiving Messages"),
];

pub(super) const RULE: Rule = Rule {
    id: "stdout-log",
    severity: Severity::Error,
    finds: "Logs on stdout, or anything else that is not JSON-RPC where only messages may be",
    fix: "Write logs to stderr: console.error in Node, print(..., file=sys.stderr) in Python.",
    spec: SENDING,
    start: || Box::new(check),
};

pub(super) const NON_FINITE: &str = "Send null or a string for such a number. Python's json.dumps raises an error for it with allow_nan=False.";
const FRAMING: &str = "Write each message as one line of compact JSON, with no headers.";

fn check(look: &Look<'_>, findings: &mut Findings) {
    let Event::Stray(spot, from, text) = look.event else { return };
    let is_header = text.get(..15).is_some_and(|it| it.eq_ignore_ascii_case("content-length:"));
    let (what, fix) = match () {
        _ if is_header => ("a Content-Length header", FRAMING),
        _ if json::raw_at(text, &["jsonrpc"]).is_some() => (
            "a message with no method, result or error",
            "Give every response a result, {} at least, or an error. JavaScript leaves out a result that is undefined.",
        ),
        _ if without_non_finite(text).is_some() => {
            ("a message with NaN or Infinity, which are not JSON", NON_FINITE)
        }
        _ if text == "{" => ("JSON that is spread over several lines", FRAMING),
        _ if buried(text).is_some() => ("text in front of a message, which was lost", RULE.fix),
        _ if from == Side::Client || !look.session.is_stdio() => {
            ("something that is not JSON-RPC", "Send only JSON-RPC messages there.")
        }
        _ => ("a line that is not JSON-RPC", RULE.fix),
    };
    findings.add(look, spot, (from, what), || {
        let (place, spec) = match (look.session.is_stdio(), from) {
            (true, Side::Server) => ("stdout", SENDING),
            (true, Side::Client) => ("the server's stdin", SENDING),
            (false, _) => ("the stream of messages", STREAMS),
        };
        Draft::new(format!("{} wrote to {place} {what}", who(from)), text).fix(fix).spec(spec)
    });
}
