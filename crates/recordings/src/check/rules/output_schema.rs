use super::*;

pub(super) const RULE: Rule = Rule {
    id: "output-schema",
    severity: Severity::Error,
    finds: "A result whose structuredContent is missing or fails the tool's outputSchema",
    fix: "Return structuredContent that fits the outputSchema, or correct the schema: SDK clients refuse such a result.",
    spec: &[(Jun2025, TOOLS, "Output Schema")],
    start,
};

fn start() -> Check {
    // The tools of open tasks, whose results come in a later message.
    let mut tasks = rustc_hash::FxHashMap::default();
    Box::new(move |look, findings| {
        let Event::Message(message @ Message { role: Role::Response(Some(call)), .. }) = look.event else {
            return;
        };
        let (name, result) = match &*call.method {
            "tools/call" if call.state.marks.contains(oriel_wire::Marks::TASK) => {
                return tasks.extend(call.tool.clone().map(|tool| (call.ordinal, tool)));
            }
            "tools/call" => (call.tool.clone(), look.result()),
            "tasks/result" => (call.parent.and_then(|task| tasks.remove(&task)), look.result()),
            "tasks/get" if look.result().get("result").is_object() => {
                (call.parent.and_then(|task| tasks.remove(&task)), look.result().get("result"))
            }
            _ => return,
        };
        if let Some(name) = name {
            check(look, findings, &message, &name, result);
        }
    })
}

fn check(look: &Look<'_>, findings: &mut Findings, message: &Message<'_>, name: &str, result: &Json<'_>) {
    let is_final = result.get("resultType").as_str().is_none_or(|it| it == "complete");
    if !result.is_object()
        || !is_final
        || result.get("isError").as_bool() == Some(true)
        || look.revision < Jun2025
    {
        return;
    }
    let Some(schema) = look.known.tools.get(name).and_then(|tool| tool.output(look.schemas)) else { return };
    let Some(content) = json::member(result, "structuredContent") else {
        return findings.add(look, message.spot, name, || {
            Draft::new(
                format!("{name} has an outputSchema, but its result has no structuredContent"),
                message.text,
            )
        });
    };
    if let Some((key, why)) = misfit(look, findings, name, schema, &content.into()) {
        findings.add(look, message.spot, (name, key), || {
            Draft::new(format!("The structuredContent of {name} fails its outputSchema: {why}"), message.text)
        });
    }
}
