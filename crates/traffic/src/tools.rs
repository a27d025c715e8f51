//! The `traffic` group: what agents use to read recordings.

mod debug_server;
mod session_resource;

use anyhow::Result;
use oriel_store::{Filter, SetAside, Store, Writer};
use oriel_tool::{Context, Group, Pane, Tool};

oriel_tool::listed_modules! {
    /// In the order of `tools/list`.
    const TOOLS: &[fn() -> Tool] = tool in [
        list_sessions,
        list_calls,
        inspect_call,
        traffic_stats,
        pin_session,
        delete_session,
        pub send_spans,
    ];
}

/// The group of the tools that work on recordings. It applies in every project.
pub static GROUP: Group = Group {
    instructions: |context| {
        let first = context.mention("list_calls", serde_json::json!({ "filter": "status:failed" }))?;
        let check = context.mention("check", serde_json::json!({}));
        let check = check
            .map(|call| format!(" To learn what is wrong with the latest run, call {call}."))
            .unwrap_or_default();
        Some(format!(
            "Oriel records MCP traffic.{check} To find why a call failed or was slow, start with {first}, then inspect the call."
        ))
    },
    ..Group::named("traffic")
};

const NOTHING_YET: &str = "Nothing has been recorded yet. Put `oriel tap --` in front of a server's command in the \
    client's config, or `oriel proxy URL` in front of an HTTP server, and use the client again.";

/// This crate's tools, prompt and resources, and the `otlp` section of config.
pub fn pane() -> Pane {
    Pane {
        // The store masks what it hands out.
        tools: TOOLS.iter().map(|tool| tool().masks_itself()).collect(),
        prompts: vec![debug_server::PROMPT],
        resources: vec![session_resource::TEMPLATE],
        config: vec![oriel_tool::Section::new::<crate::otlp::OtlpConfig>("otlp")],
    }
}

/// The recordings, through the project's masker.
pub fn store(context: &Context) -> Result<Store> {
    let shared = context.service(|| Ok(Store::open(context.home().clone(), context.masker().clone())?))?;
    Ok(Store::clone(&shared))
}

/// A new writer to the store. Fails if the setting for the store's size does not parse.
pub fn writer(context: &Context) -> Result<Writer> {
    Ok(Writer::new(context.home().clone(), oriel_store::max_store_size()?))
}

/// An agent's own calls to a tapped Oriel would otherwise be the newest in every list.
fn agent_filter(text: &str) -> Result<Filter> {
    Ok(text.parse::<Filter>()?.without_oriel())
}

fn filter_link(context: &Context, filter: &str) -> Option<String> {
    let encoded: String =
        url::form_urlencoded::byte_serialize(context.masker().mask(filter.as_bytes()).as_ref()).collect();
    context.panel_link(&format!("filter={}", encoded.replace('+', "%20")))
}

/// Says why a list is empty, and that Oriel's own sessions are left out of it.
fn list_notes(store: &Store, filter: &str, is_empty: bool) -> Result<Vec<String>> {
    let has_any = |filter: Filter| Ok::<_, anyhow::Error>(!store.session_ids(&filter, None, 1)?.is_empty());
    let mut notes =
        Vec::from_iter(SetAside::recent(store.home()).map(|it| format!("Recordings are missing: {it}.")));
    if is_empty && notes.is_empty() && !has_any(agent_filter("")?)? {
        notes.push(NOTHING_YET.to_owned());
    }
    if agent_filter(filter)?.leaves_out_oriel() && has_any("is:oriel".parse()?)? {
        notes.push("Calls to Oriel's own server are left out; the filter is:oriel shows them.".into());
    }
    Ok(notes)
}
