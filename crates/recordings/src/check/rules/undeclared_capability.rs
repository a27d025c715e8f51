use super::*;

use crate::check::known::Known;

pub(super) const RULE: Rule = Rule {
    id: "undeclared-capability",
    severity: Severity::Error,
    finds: "Use of a feature whose capability was not declared",
    fix: "Declare the capability if the feature is there, and otherwise look at the peer's capabilities before using it.",
    spec: &[(Nov2024, LIFECYCLE, "Capability Negotiation"), (Jul2026, OVERVIEW, "_meta")],
    start: || Box::new(check),
};

const DISCOVERY: Sections = &[
    (Nov2024, LIFECYCLE, "Capability Negotiation"),
    (Jul2026, Page("Discovery", "server/discover"), "DiscoverResult"),
];

fn check(look: &Look<'_>, findings: &mut Findings) {
    let Event::Message(message) = look.event else { return };
    let mut require = |method: &str, params: &Json<'_>, client: Option<&Value>| {
        let Some((owner, path)) = needed(look, method, params) else { return };
        let declared = if owner == Side::Client { client } else { look.known.server_capabilities.as_ref() };
        if declared.is_none_or(|it| it.pointer(path).is_some_and(|it| *it != false && !it.is_null())) {
            return;
        }
        // Asking and being refused does no harm; being asked by a server, or told, can break a client.
        let is_mild = message.from == Side::Client || path.ends_with("/listChanged");
        findings.add(look, message.spot, (message.from, path), || {
            let by = if owner == message.from { "it".into() } else { who(owner).to_lowercase() };
            let words = format!(
                "{} sent {method}, but {by} did not declare the capability {}",
                who(message.from),
                path[1..].replace('/', ".")
            );
            Draft::new(words, message.text)
                .severity(if is_mild { Severity::Warning } else { Severity::Error })
                .spec(if owner == Side::Server { DISCOVERY } else { RULE.spec })
        });
    };
    let client = look.known.client_capabilities.as_ref();
    match message.role {
        Role::Request(call) => require(&call.method, look.params(), client),
        Role::Notification(method, _) => require(method, look.params(), client),
        Role::Response(Some(call)) => {
            for (_, asked) in look.result().get("inputRequests").iter_object().into_iter().flatten() {
                let method = asked.get("method").as_str().unwrap_or_default();
                require(method, asked.get("params"), Known::capabilities_in(&call.request).as_ref());
            }
        }
        _ => {}
    }
    // A server that serves what it did not declare is at fault itself: most clients would never ask.
    if let Role::Response(Some(call)) = message.role
        && let Some((Side::Server, path)) = needed(look, &call.method, &Json::Null)
        && look.result().is_object()
        && look.known.server_capabilities.as_ref().is_some_and(|it| it.pointer(path).is_none())
    {
        findings.add(look, message.spot, path, || {
            let words = format!(
                "The server serves {}, but did not declare the capability {}",
                call.method,
                path[1..].replace('/', ".")
            );
            Draft::new(words, message.text)
                .fix("Declare it: most clients never ask for what is not declared.")
                .spec(DISCOVERY)
        });
    }
}

/// Who must have declared what, as a JSON Pointer into its capabilities.
fn needed(look: &Look<'_>, method: &str, params: &Json<'_>) -> Option<(Side, &'static str)> {
    use Side::{Client, Server};
    Some(match method {
        "tools/call" if look.revision == Nov2025 && params.get("task").is_object() => {
            (Server, "/tasks/requests/tools/call")
        }
        "tools/list" | "tools/call" => (Server, "/tools"),
        "prompts/list" | "prompts/get" => (Server, "/prompts"),
        "resources/list" | "resources/templates/list" | "resources/read" => (Server, "/resources"),
        "resources/subscribe" | "resources/unsubscribe" | "notifications/resources/updated" => {
            (Server, "/resources/subscribe")
        }
        "logging/setLevel" | "notifications/message" => (Server, "/logging"),
        "completion/complete" if look.revision >= Mar2025 => (Server, "/completions"),
        "notifications/tools/list_changed" => (Server, "/tools/listChanged"),
        "notifications/prompts/list_changed" => (Server, "/prompts/listChanged"),
        "notifications/resources/list_changed" => (Server, "/resources/listChanged"),
        "sampling/createMessage" if params.get("tools").is_array() => (Client, "/sampling/tools"),
        "sampling/createMessage" => (Client, "/sampling"),
        "elicitation/create" if params.get("mode").as_str() == Some("url") => (Client, "/elicitation/url"),
        "elicitation/create" => (Client, "/elicitation"),
        "roots/list" => (Client, "/roots"),
        "notifications/roots/list_changed" => (Client, "/roots/listChanged"),
        _ => return None,
    })
}
