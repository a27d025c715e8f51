//! The `live` group, and what makes a handler a tool that works on any page.

mod export;
mod finding;
mod prompts;
mod resources;

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use oriel_angular_scan::lint::live::LiveRules;
use oriel_tool::{Context, Group, Pane, Section, Tier, Tool};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::config::Live;
use crate::page::Page;
use crate::pages::{Found, find};

oriel_tool::listed_modules! {
    /// In the order of `tools/list`.
    const TOOLS: &[fn() -> Vec<Tool>] = tools in [
        pages,
        action,
        digest,
        components,
        views,
        panel,
        signals,
        injectors,
        router,
        errors,
        http,
        forms,
        ssr,
        analog,
        stores,
        queries,
        performance,
        audit,
        timeline,
    ];
}

pub(crate) static GROUP: Group = Group {
    applies: |context| oriel_angular_scan::is_angular(context.root()),
    instructions: |context| {
        let open = context.mention("open_page", json!({ "url": "http://localhost:4200" }))?;
        (GROUP.applies)(context).then(|| {
            format!("To inspect the running Angular app, call list_pages or {open}, then snapshot. Change a page only when asked to.")
        })
    },
    ..Group::named("live")
};

/// The live tools, with their prompts, resources and the `live` section of config.
pub fn pane() -> Pane {
    Pane {
        tools: TOOLS.iter().flat_map(|tools| tools()).collect(),
        config: vec![Section::new::<Live>("live")],
        prompts: prompts::PROMPTS.into(),
        resources: resources::TEMPLATES.into(),
    }
}

/// The rules of the live tools, for config and the rule reference.
pub fn rules() -> Vec<LiveRules> {
    [forms::rules(), http::rules(), analog::rules()].into_iter().chain(performance::rules()).collect()
}

fn listing(
    tool: &'static str,
    page: &'static str,
    rules: impl IntoIterator<Item = finding::Rule>,
) -> LiveRules {
    LiveRules { tool, page, ids: rules.into_iter().map(|rule| rule.id).collect() }
}

/// A tool that takes `page` as well as `A`, and names the page in its answer, which must be an object. A call for
/// a page that another process holds runs there.
pub(crate) fn page_tool<A, T, F>(
    name: &'static str,
    title: &'static str,
    tier: Tier,
    handler: impl Fn(Context, Page, A) -> F + Send + Sync + 'static,
) -> Tool
where
    A: DeserializeOwned + JsonSchema + Send + 'static,
    T: Serialize,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let handler = Arc::new(handler);
    Tool::new(name, title, tier, &GROUP, move |context, OnPage { page, own, mut json }: OnPage<A>| {
        let handler = handler.clone();
        async move {
            match find(&context, page.as_deref()).await? {
                Found::Here(page) => {
                    let id = page.id.clone();
                    let answer =
                        handler(context.clone(), page, own).await.with_context(|| format!("page {id}"))?;
                    let mut answer = serde_json::to_value(answer)?;
                    crate::masking::mask_angular_shapes(&context, &mut answer);
                    crate::join::place_components(&context, &mut answer).await;
                    Ok(naming_page(&id, answer))
                }
                Found::Elsewhere(server, id) => {
                    json.insert("page".into(), id.into());
                    server.call(name, &json.into()).await
                }
            }
        }
    })
}

/// A tool whose answer is the probe's, to a question with the tool's own arguments.
pub(crate) fn question_tool<A>(
    name: &'static str,
    title: &'static str,
    tier: Tier,
    question: &'static str,
) -> Tool
where
    A: Serialize + DeserializeOwned + JsonSchema + Send + 'static,
{
    page_tool(name, title, tier, move |context, page, arguments: A| async move {
        Ok(crate::masking::mask_value_by_path(&context, page.ask(question, arguments).await?))
    })
}

fn typed<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_json::from_value(answer).context("the page's answer is not usable")
}

pub(crate) fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// A tool that is listed only where its library is used. What config says of `live` still holds for it.
fn of_library(library: &'static Group, mut tool: Tool) -> Tool {
    tool.group = library;
    tool.inspector(GROUP.name)
}

fn naming_page(id: &str, answer: Value) -> Value {
    let mut named = Map::from_iter([("page".into(), id.into())]);
    match answer {
        Value::Object(members) => named.extend(members.into_iter().filter(|(key, _)| key != "page")),
        other => named.extend([("value".into(), other)]),
    }
    named.into()
}

struct OnPage<A> {
    page: Option<String>,
    own: A,
    json: Map<String, Value>,
}

impl<'de, A: DeserializeOwned> Deserialize<'de> for OnPage<A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut json = Map::deserialize(deserializer)?;
        let page = json.shift_remove("page").and_then(|page| page.as_str().map(str::to_owned));
        Ok(Self { page, own: A::deserialize(&json).map_err(D::Error::custom)?, json })
    }
}

impl<A: JsonSchema> JsonSchema for OnPage<A> {
    fn schema_name() -> Cow<'static, str> {
        A::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = A::json_schema(generator);
        schema.ensure_object().entry("properties").or_insert(json!({}))["page"] = json!({ "type": "string" });
        schema
    }
}
