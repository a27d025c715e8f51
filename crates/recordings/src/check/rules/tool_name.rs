use super::*;

pub(super) const RULE: Rule = Rule {
    id: "tool-name",
    severity: Severity::Error,
    finds: "A tool name that is repeated, or that clients and model APIs reject",
    fix: "Give each tool a name of its own, of 1 to 64 ASCII letters, digits, _ and -. Put the words for people in title.",
    spec: &[(Nov2024, TOOLS, "Tool"), (Nov2025, TOOLS, "Tool Names")],
    start: || Box::new(check),
};

fn check(look: &Look<'_>, findings: &mut Findings) {
    let Some(message) = look.result_of("tools/list") else { return };
    let mut seen = rustc_hash::FxHashSet::default();
    for (name, tool) in look.listed_tools() {
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-' | '.');
        let (severity, fault) = match name.chars().find(|it| !is_allowed(*it)) {
            _ if !seen.insert(name) => (Severity::Error, "is listed twice".into()),
            _ if name.is_empty() => (Severity::Error, "is empty".into()),
            _ if name.contains(oriel_mask::MASK) => continue,
            Some(odd) => (Severity::Error, format!("has {odd:?}, which the Claude and OpenAI APIs reject")),
            None if name.len() > 128 => {
                (Severity::Error, format!("has {} characters, and the most is 128", name.len()))
            }
            None if name.len() > 64 => {
                (Severity::Warning, format!("has {} characters, and the OpenAI API takes 64", name.len()))
            }
            None if name.contains('.') => (
                Severity::Warning,
                "has a dot, which MCP allows but the Claude and OpenAI APIs reject".into(),
            ),
            None => continue,
        };
        let quote = Value::from(tool).to_string();
        findings.add(look, message.spot, (name, &fault), || {
            Draft::new(format!("The tool name {:?} {fault}", json::shortened(name, 80)), &quote)
                .severity(severity)
        });
    }
}
