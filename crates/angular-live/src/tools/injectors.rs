//! Injectors: what they provide, a provider's value, and why a lookup ends as it does.

use anyhow::{Result, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{page_tool, question_tool};
use crate::masking::mask_at;
use crate::page::Page;

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        question_tool::<Inspect>("inspect_providers", "Inspect injectors", Tier::Read, "providers").listed(),
        page_tool("read_provider_value", "Read a service", Tier::Read, read).listed(),
        page_tool("explain_injection", "Explain an injection", Tier::Read, explain),
    ];
    tools.map(|tool| tool.inspector("injectors")).into()
}

/// Live injectors and what they provide; one's lookup path; or where a token is provided and who holds it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Inspect {
    /// A component, an id, Root or Platform
    injector: Option<String>,
    token: Option<String>,
    token_id: Option<String>,
}

/// The fields of a service that the live app has created. Creates none, and runs no getter.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Read {
    token: Option<String>,
    token_id: Option<String>,
    injector: Option<String>,
    path: Option<String>,
    #[schemars(range(min = 1, max = 5))]
    depth: Option<u32>,
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<u32>,
}

async fn read(context: Context, page: Page, arguments: Read) -> Result<Value> {
    ensure!(arguments.token.is_some() || arguments.token_id.is_some(), "give token or tokenId");
    let mut answer = page.ask("providerValue", &arguments).await?;
    // A token such as API_KEY names its value.
    let path =
        format!("{}.{}", answer["name"].as_str().unwrap_or_default(), arguments.path.unwrap_or_default());
    if let Some(value) = answer.get_mut("value") {
        mask_at(&context, &path, value);
    }
    Ok(answer)
}

/// Each injector that inject(token) would ask in the live app, and why it provides the token or not (NG0201).
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Explain {
    /// Where the lookup starts: a component, an id, Root or Platform
    injector: String,
    token: Option<String>,
    token_id: Option<String>,
    #[serde(default, rename = "self")]
    only_self: bool,
    #[serde(default)]
    skip_self: bool,
    #[serde(default)]
    host: bool,
    #[serde(default)]
    optional: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lookup {
    is_known: bool,
    provided_in: Option<String>,
    at: Option<String>,
    path: Vec<Stop>,
    elsewhere: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stop {
    injector: String,
    /// The components and directives on its element that have providers.
    declared_by: Vec<Value>,
    is_element: bool,
    /// The component in whose template the way here began.
    is_host: bool,
    in_providers: bool,
    in_view_providers: bool,
    is_component: bool,
}

async fn explain(_: Context, page: Page, flags: Explain) -> Result<Value> {
    ensure!(flags.token.is_some() || flags.token_id.is_some(), "give token or tokenId");
    let lookup: Lookup = serde_json::from_value(page.ask("lookup", &flags).await?)?;
    let mut provider = None;
    let mut is_over = false;
    let mut steps = Vec::new();
    for (index, stop) in lookup.path.iter().enumerate() {
        is_over |= flags.host && !stop.is_element && lookup.path[0].is_element;
        let verdict = match index {
            _ if is_over && provider.is_some() && stop.in_providers => "shadowed",
            _ if is_over => "not asked",
            0 if flags.skip_self => "skipped",
            _ => verdict(stop, index == 0, flags.host, lookup.provided_in.as_deref()),
        };
        if verdict == "provides" {
            provider = Some(stop);
        }
        is_over |= provider.is_some() || flags.only_self || flags.host && stop.is_host;
        steps.push(json!({ "injector": stop.injector, "verdict": verdict }));
    }
    let outcome = match provider {
        Some(stop) => format!("{} provides it.", stop.injector),
        None if !lookup.is_known => {
            "Unknown: no injector provides a token of that name or has been asked for one. \
            If it is providedIn root, Root would create it; otherwise the lookup would fail."
                .into()
        }
        None if flags.optional => "No injector on the path provides it, so the result is null.".into(),
        None => "No injector on the path provides it, so Angular throws NG0201.".into(),
    };
    let mut answer = json!({ "outcome": outcome, "at": lookup.at, "steps": steps, "providedOffThePath": lookup.elsewhere });
    if let Some(stop) = provider.filter(|it| !it.declared_by.is_empty()) {
        answer["providedBy"] = json!(stop.declared_by);
    }
    Ok(answer)
}

fn verdict(stop: &Stop, is_start: bool, stops_at_host: bool, provided_in: Option<&str>) -> &'static str {
    let is_scope = |scope: &str| {
        !stop.is_element && (scope == "any" || stop.injector.to_lowercase().starts_with(&format!("{scope} ")))
    };
    // `viewProviders` are for a component and its template. Under `host`, they and the component are all that
    // the host shows.
    let sees_view_providers = is_start || stop.is_host;
    let sees_providers = !(stops_at_host && stop.is_host) || stop.is_component;
    if stop.in_view_providers && sees_view_providers
        || stop.in_providers && sees_providers
        || provided_in.is_some_and(is_scope)
    {
        "provides"
    } else if stop.in_view_providers || stop.in_providers {
        "hidden"
    } else {
        "not provided"
    }
}
