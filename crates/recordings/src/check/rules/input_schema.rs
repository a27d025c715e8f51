use super::*;

pub(super) const RULE: Rule = Rule {
    id: "input-schema",
    severity: Severity::Error,
    finds: "Arguments that fail the tool's inputSchema",
    fix: "Send arguments that fit the schema. If a model wrote them, make the descriptions say what is wanted; if they are right, correct the schema.",
    spec: TOOL_DEFINITION,
    start,
};

fn start() -> Check {
    let mut unlisted = 0u64;
    Box::new(move |look, findings| match look.event {
        Event::Message(message @ Message { role: Role::Request(Call { tool: Some(name), .. }), .. }) => {
            let Some(tool) = look.known.tools.get(&**name) else { return unlisted += 1 };
            let arguments = match look.params().get("arguments") {
                Json::Null if !look.json.is_null() => Value::Object(Default::default()),
                arguments @ Json::Object(_) => arguments.into(),
                _ => return,
            };
            if let Some((key, why)) =
                tool.input(look.schemas).and_then(|schema| misfit(look, findings, name, schema, &arguments))
            {
                findings.add(look, message.spot, (name, key), || {
                    Draft::new(format!("The arguments for {name} fail its inputSchema: {why}"), message.text)
                });
            }
        }
        Event::End(_) if unlisted > 0 => {
            let text = format!(
                "{unlisted} of its calls were of a tool that had not been listed, and were not held against its schemas"
            );
            findings.note(look.session, &text);
        }
        _ => {}
    })
}
