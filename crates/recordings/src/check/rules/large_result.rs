use super::*;

use oriel_store::units::approximate_tokens;

pub(super) const RULE: Rule = Rule {
    id: "large-result",
    severity: Severity::Warning,
    finds: "A result, or a list of tools, whose text floods a context window",
    fix: "Return less: page or filter it, or return a resource link to the whole. Some clients cut or refuse a result this large.",
    spec: &[(Nov2024, TOOLS, "Tool Result")],
    start: || Box::new(check),
};

fn check(look: &Look<'_>, findings: &mut Findings) {
    let Event::Message(message @ Message { role: Role::Response(Some(call)), .. }) = look.event else {
        return;
    };
    let (limit, size) = (look.settings.result_tokens, call.state.reply.map_or(0, |it| it.bytes));
    if approximate_tokens(size) <= limit {
        return;
    }
    let result = look.result();
    let compact = |value: &Json<'_>| if value.is_null() { 0 } else { Value::from(value).to_string().len() };
    // Images and audio do not count by their bytes, and a panel's resource is not for the model.
    let text_in = |block: &Json<'_>| {
        [block, block.get("resource")]
            .iter()
            .filter_map(|it| it.get("text").as_str())
            .map(str::len)
            .sum::<usize>()
    };
    let bytes = match &*call.method {
        "tools/call" | "tasks/result" if look.json.is_null() => size as usize,
        // A client gives the model one or the other.
        "tools/call" | "tasks/result" => match json::items(result.get("content")).iter().map(text_in).sum() {
            0 => compact(result.get("structuredContent")),
            text => text,
        },
        "prompts/get" => {
            json::items(result.get("messages")).iter().map(|it| text_in(it.get("content"))).sum()
        }
        "tools/list" => look
            .listed_tools()
            .flat_map(|(_, tool)| ["name", "description", "inputSchema"].map(|key| compact(tool.get(key))))
            .sum(),
        _ => return,
    };
    let tokens = approximate_tokens(bytes as u64);
    if tokens > limit {
        findings.add_weighed(look, message.spot, call.name(), tokens, || {
            let draft = Draft::new(format!("The result of {} takes about {tokens} tokens of a context window", call.name()), message.text);
            if &*call.method != "tools/list" {
                return draft;
            }
            draft.fix("List fewer tools, or shorten their descriptions: a model is given them with every request.").spec(TOOL_DEFINITION)
        });
    }
}
