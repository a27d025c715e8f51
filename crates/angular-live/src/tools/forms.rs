//! Forms: reactive, template-driven and Signal Forms.

mod act;
mod explain;
mod export;
mod facts;
mod history;
mod lint;
mod reading;

use anyhow::Result;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::facts::{Field, Forms};
pub(super) use self::lint::rules;
use super::page_tool;
use crate::page::Page;

const MAX_LISTED_FIELDS: usize = 200;

pub(super) fn tools() -> Vec<Tool> {
    let tools = [
        page_tool("inspect_forms", "Inspect forms", Tier::Read, inspect).listed(),
        page_tool("explain_invalid_forms", "Why is a form invalid", Tier::Read, explain::invalid).listed(),
        page_tool("explain_field", "Explain a form field", Tier::Read, explain::field),
        page_tool("explain_submit", "Explain a form's submit", Tier::Read, explain::submit),
        page_tool("explain_custom_control", "Explain a custom control", Tier::Read, explain::custom_control),
        page_tool("inspect_form_payload", "What a form would send", Tier::Read, export::payload),
        page_tool("export_form", "Export a form", Tier::Read, export::export),
        page_tool("list_form_changes", "List form changes", Tier::Read, history::list),
        page_tool("explain_form_changes", "Net form changes", Tier::Read, history::net),
        page_tool("lint_forms", "Lint forms", Tier::Read, lint::lint).listed(),
        page_tool("fill_form", "Fill a form", Tier::Action, act::fill).listed(),
        page_tool("run_form_action", "Act on a form", Tier::Action, act::run),
    ];
    tools.map(|tool| tool.inspector("forms")).into()
}

/// The live page's forms, or one form's fields.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Inspect {
    /// An id, or part of one
    form: Option<String>,
    /// Such as items.0.qty
    path: Option<String>,
    only_invalid: Option<bool>,
    include_values: Option<bool>,
    offset: Option<usize>,
}

async fn inspect(context: Context, page: Page, it: Inspect) -> Result<Value> {
    let has_fields = it.form.is_some() || it.path.is_some() || it.include_values.is_some();
    let limit = if has_fields { MAX_LISTED_FIELDS } else { 0 };
    let offset = it.offset.unwrap_or_default();
    let wanted = json!({
        "form": it.form, "path": it.path, "faulty": it.only_invalid, "offset": offset, "limit": limit,
    });
    let forms = Forms::ask(&context, &page, wanted).await?;
    let row = |field: &Field| {
        let mut row = field.row();
        if let (Some(false), Some(members)) = (it.include_values, row.as_object_mut()) {
            members.shift_remove("value");
        }
        let validators: Vec<_> = field.errors.iter().map(|error| &error.validator).collect();
        join(row, json!({ "errors": validators }))
    };
    Ok(forms.answer(|form| match has_fields {
        true => json!({
            "fields": form.fields.iter().map(row).collect::<Vec<_>>(),
            "moreFields": some(form.more),
            "nextOffset": some(form.more).map(|_| offset + limit),
        }),
        false => json!({}),
    }))
}

/// The members of both objects, without those that are null or empty lists.
fn join(first: impl Serialize, second: Value) -> Value {
    let members = [json!(first), second].into_iter().flat_map(|object| match object {
        Value::Object(members) => members,
        _ => Default::default(),
    });
    // A field's value may well be one of those.
    let is_told = |(key, value): &(String, Value)| {
        matches!(key.as_str(), "value" | "from" | "to") || !(value.is_null() || *value == json!([]))
    };
    members.filter(is_told).collect()
}

fn some(count: usize) -> Option<usize> {
    (count > 0).then_some(count)
}

fn is_below(path: &str, top: &str) -> bool {
    top.is_empty() || path.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
