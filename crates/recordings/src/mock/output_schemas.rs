//! Keeps a mask from failing a tool's `outputSchema`, over which the official clients would throw.

use indexmap::{IndexMap, IndexSet};
use oriel_mask::MASK;
use oriel_tool::Schema;
use oriel_wire::raw;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::{raw_at, with_member};
use crate::script::{Exchange, Script};

type Definition<'a> = IndexMap<String, &'a RawValue>;

/// Takes those schemas out of the script's lists of tools, and returns the tools' names.
pub(super) fn drop_unmet(script: &mut Script) -> IndexSet<String> {
    let mut masked = IndexMap::<String, IndexSet<String>>::new();
    for exchange in script.exchanges.iter().filter(|it| it.reply.as_ref().is_some_and(|it| it.contains(MASK)))
    {
        let content = exchange.result().and_then(|it| raw_at(it, &["structuredContent"]));
        if let Some(content) = content.filter(|it| it.contains(MASK)) {
            masked.entry(exchange.call.name().into()).or_default().insert(content.into());
        }
    }
    let (mut dropped, mut judged) = (IndexSet::new(), IndexSet::new());
    for list in
        script.exchanges.iter_mut().filter(|it| !masked.is_empty() && &*it.call.method == "tools/list")
    {
        let mut is_unmet = |tool: &Definition<'_>| {
            let name: String = raw::parse(tool.get("name")?.get()).ok()?;
            let (contents, schema) = (masked.get(&name)?, tool.get("outputSchema")?.get());
            if judged.insert((name.clone(), schema.to_owned())) && fails(schema, contents) {
                dropped.insert(name.clone());
            }
            Some(dropped.contains(&name))
        };
        if let Some(reply) = without_schemas(list, |tool| is_unmet(tool) == Some(true)) {
            list.reply = Some(reply);
        }
    }
    dropped
}

fn fails(schema: &str, contents: &IndexSet<String>) -> bool {
    let schema = raw::parse(schema).ok().and_then(|it| Schema::foreign(it).ok());
    let contents = contents.iter().filter_map(|it| raw::parse::<Value>(it).ok());
    schema.is_some_and(|it| it.refuses_a_mask_in(contents))
}

/// `None` if no tool is picked, so that the reply keeps its bytes.
fn without_schemas(list: &Exchange, mut is_picked: impl FnMut(&Definition<'_>) -> bool) -> Option<String> {
    let mut tools: Vec<Definition<'_>> = serde_json::from_str(raw_at(list.result()?, &["tools"])?).ok()?;
    let mut is_changed = false;
    for tool in tools.iter_mut().filter(|it| is_picked(it)) {
        is_changed |= tool.shift_remove("outputSchema").is_some();
    }
    let tools = serde_json::to_string(&tools).ok().filter(|_| is_changed)?;
    Some(with_member(list.reply.as_deref()?, &["result", "tools"], &tools))
}
