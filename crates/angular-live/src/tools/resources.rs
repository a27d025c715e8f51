//! Each page's resources. One is a tool's answer for that page, so config and masking apply to it alike.

use anyhow::Result;
use oriel_tool::{Context, Resource, ResourceTemplate};
use serde_json::{Value, json};
use tokio::runtime::Handle;

use crate::pages;

pub(super) const TEMPLATES: &[ResourceTemplate] = &[
    ResourceTemplate {
        uri_template: "oriel://pages/{pageId}/component-tree",
        name: "component-tree",
        title: "A page's component tree",
        description: "The outline of a live page's components, with each class's file and line.",
        needs_tools: &["list_components"],
        list: |context| of_each_page(context, "Components"),
        read: |context, page| answer_of(context, page, "list_components", json!({})),
    },
    ResourceTemplate {
        uri_template: "oriel://pages/{pageId}/signal-graph",
        name: "signal-graph",
        title: "A page's signal graph",
        description: "A live page's signals, computeds and effects, and what each reads.",
        needs_tools: &["inspect_signals"],
        list: |context| of_each_page(context, "Signals"),
        read: |context, page| answer_of(context, page, "inspect_signals", json!({})),
    },
    ResourceTemplate {
        uri_template: "oriel://pages/{pageId}/injector-tree",
        name: "injector-tree",
        title: "A page's injectors",
        description: "A live page's environment and element injectors, and what each provides.",
        needs_tools: &["inspect_providers"],
        list: |context| of_each_page(context, "Injectors"),
        read: |context, page| answer_of(context, page, "inspect_providers", json!({})),
    },
    ResourceTemplate {
        uri_template: "oriel://pages/{pageId}/forms",
        name: "forms",
        title: "A page's forms",
        description: "A live page's forms with their fields, and their recent changes.",
        needs_tools: &["inspect_forms", "list_form_changes"],
        list: |context| of_each_page(context, "Forms"),
        read: forms,
    },
    ResourceTemplate {
        uri_template: "oriel://pages/{pageId}/router",
        name: "router",
        title: "A page's router",
        description: "A live page's active routes and recent navigations.",
        needs_tools: &["snapshot", "inspect_route"],
        list: |context| of_each_page(context, "Router"),
        read: |context, page| {
            answer_of(context, page, "snapshot", json!({ "sections": ["route", "navigations"], "limit": 20 }))
        },
    },
    ResourceTemplate {
        uri_template: "oriel://pages/{pageId}/ngrx-store",
        name: "ngrx-store",
        title: "A page's NgRx store",
        description: "The state of a live page's NgRx stores, and their change log.",
        needs_tools: &["ngrx_inspect_store"],
        list: |context| of_each_page(context, "NgRx store"),
        read: stores_with_history,
    },
];

fn forms(context: &Context, page: &str) -> Result<Option<String>> {
    let forms = answer_of(context, page, "inspect_forms", json!({ "includeValues": true }))?;
    let changes = answer_of(context, page, "list_form_changes", json!({ "limit": 20 }))?;
    let Some((forms, changes)) = forms.zip(changes) else { return Ok(None) };
    let mut both: Value = serde_json::from_str(&forms)?;
    both["recentChanges"] = serde_json::from_str::<Value>(&changes)?["events"].take();
    Ok(Some(both.to_string()))
}

fn stores_with_history(context: &Context, page: &str) -> Result<Option<String>> {
    let Ok(Some(stores)) = answer_of(context, page, "ngrx_inspect_store", json!({ "limit": 50 })) else {
        // A page without a store has the resource all the same, which says so.
        return answer_of(context, page, "snapshot", json!({ "sections": ["stores"] }));
    };
    let mut answer: Value = serde_json::from_str(&stores)?;
    if let Ok(Some(history)) = answer_of(context, page, "ngrx_history", json!({})) {
        answer["history"] = serde_json::from_str::<Value>(&history)?["entries"].take();
    }
    Ok(Some(answer.to_string()))
}

pub(super) fn of_each_page(context: &Context, what: &str) -> Result<Vec<Resource>> {
    let mut ids = Handle::current().block_on(pages::ids(context))?;
    // The list has not changed when only the default page has.
    ids.sort();
    Ok(ids.into_iter().map(|id| Resource { title: format!("{what} of page {id}"), variable: id }).collect())
}

pub(super) fn answer_of(
    context: &Context,
    page: &str,
    tool: &str,
    mut arguments: Value,
) -> Result<Option<String>> {
    Handle::current().block_on(async {
        if !pages::ids(context).await?.iter().any(|id| id == page) {
            return Ok(None);
        }
        arguments["page"] = page.into();
        context.call(tool, arguments).await.map(Some)
    })
}
