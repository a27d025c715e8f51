//! A form as data: what it would send, a snapshot, a test fixture, and a Playwright replay.

use std::iter::Peekable;

use anyhow::Result;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::explain::why_not_validated;
use super::facts::{Change, Changes, Field, Form, Forms, Input};
use super::{is_below, join, some};
use crate::page::Page;

const MAX_FIELDS: usize = 5000;
const MAX_STEPS: usize = 200;
/// The probe cuts an element's text at 1,000 characters.
const MAX_EXPECTED_BYTES: usize = 500;

/// What a form on the live page would send: `value` against the raw value, fields that are not validated, and
/// fields that the user changed.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Payload {
    form: Option<String>,
    path: Option<String>,
}

pub(super) async fn payload(context: Context, page: Page, Payload { form, path }: Payload) -> Result<Value> {
    let wanted = json!({ "form": form, "path": path, "whole": true, "limit": MAX_FIELDS });
    let form = Forms::one(&context, &page, wanted).await?;
    let leaves = || form.fields.iter().filter(|field| field.is_leaf());
    let paths =
        |keep: fn(&Field) -> bool| leaves().filter(|it| keep(it)).map(|it| &it.path).collect::<Vec<_>>();
    let unvalidated =
        leaves().filter_map(|it| Some(json!({ "path": it.path, "why": why_not_validated(it)? })));
    let (value, raw) = (value_of(&form, form.is_signal()), value_of(&form, true));
    let differences =
        (value != raw).then(|| json!({ "rawValue": raw, "leftOutOfValue": paths(Field::is_disabled) }));
    let more = json!({
        "unvalidated": unvalidated.collect::<Vec<_>>(), "changedByUser": paths(|it| it.dirty),
        "notYetCommitted": paths(|it| it.uncommitted), "moreFields": some(form.more),
    });
    Ok(join(join(json!({ "form": form.summary.id, "value": value }), json!(differences)), more))
}

fn value_of(form: &Form, is_raw: bool) -> Value {
    let mut fields = form.fields.iter().peekable();
    fields.next().map(|top| nested(top, &mut fields, is_raw)).unwrap_or_default()
}

/// Takes the fields below `top`, which follow it. As in Angular, a disabled group keeps its disabled members.
fn nested<'a>(top: &Field, rest: &mut Peekable<impl Iterator<Item = &'a Field>>, is_raw: bool) -> Value {
    if top.is_leaf() {
        return top.value.clone();
    }
    let mut members = Map::new();
    while let Some(field) = rest.next_if(|it| is_below(&it.path, &top.path)) {
        let value = nested(field, rest, is_raw);
        if is_raw || top.is_disabled() || !field.is_disabled() {
            members.insert(field.path[top.path.len()..].trim_start_matches('.').into(), value);
        }
    }
    if top.r#type == "array" { members.into_values().collect() } else { members.into() }
}

/// Exports a form on the live page: a JSON snapshot, a unit test's fixture, or a Playwright test that replays what
/// was done to it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Export {
    form: Option<String>,
    #[serde(default)]
    format: Format,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Format {
    #[default]
    Snapshot,
    Fixture,
    Playwright,
}

pub(super) async fn export(context: Context, page: Page, Export { form, format }: Export) -> Result<Value> {
    let wanted =
        json!({ "form": form, "whole": true, "elements": format == Format::Playwright, "limit": MAX_FIELDS });
    let form = Forms::one(&context, &page, wanted).await?;
    let exported = match format {
        Format::Snapshot => {
            let rows = form.fields.iter().map(|it| join(it.row(), json!({ "errors": it.errors })));
            json!({ "value": value_of(&form, true), "fields": rows.collect::<Vec<_>>() })
        }
        Format::Fixture => fixture(&form),
        Format::Playwright => replay(&form, &Changes::ask(&context, &page, Some(&form.summary.id)).await?),
    };
    Ok(join(join(&form.summary, json!({ "moreFields": some(form.more) })), exported))
}

fn fixture(form: &Form) -> Value {
    let mut lines = vec![format!("const value = {:#};", value_of(form, true))];
    if form.is_signal() {
        lines.push("form().value.set(value);".into());
        lines.push(format!("expect(form().invalid()).toBe({});", form.is_invalid()));
    } else {
        lines.push("form.patchValue(value);".into());
        let disabled = form.fields.iter().filter(|it| it.is_disabled() && !it.path.is_empty());
        lines.extend(disabled.map(|it| format!("form.get({})?.disable();", json!(it.path))));
        for field in &form.fields {
            let path = if field.path.is_empty() { String::new() } else { format!(", {}", json!(field.path)) };
            let errors =
                field.errors.iter().filter(|it| matches!(it.origin.as_str(), "validator" | "directive"));
            lines.extend(
                errors.map(|it| format!("expect(form.hasError({}{path})).toBe(true);", json!(it.validator))),
            );
        }
        lines.push(format!("expect(form.invalid).toBe({});", form.is_invalid()));
    }
    let masked = form.fields.iter().filter(|it| it.secret && it.is_leaf() && !it.empty).map(|it| &it.path);
    json!({ "source": lines.join("\n"), "toFillIn": masked.collect::<Vec<_>>() })
}

#[derive(Default)]
struct Replay<'a> {
    steps: Vec<String>,
    variables: Vec<String>,
    not_replayed: Vec<&'a str>,
    /// Where the last click is, until a submit has followed it.
    click: Option<usize>,
}

fn locator(selector: &str) -> String {
    format!("page.locator({})", json!(selector))
}

impl<'a> Replay<'a> {
    fn add(&mut self, change: &'a Change, field: Option<&Field>) {
        let update_on = field.and_then(|it| it.update_on.as_deref());
        let Some(input) = &change.input else {
            // A custom control's value follows from the click on it.
            if change.r#type == "value" && (change.origin == "agent" || self.click.is_none()) {
                self.not_replayed.push(&change.path);
            }
            return;
        };
        let calls = match change.r#type.as_str() {
            "click" => {
                self.click = Some(self.steps.len());
                vec!["click()".into()]
            }
            "submit" if self.click.take().is_some_and(|at| at + 1 == self.steps.len()) => Vec::new(),
            "submit" => vec!["evaluate((form: HTMLFormElement) => form.requestSubmit())".into()],
            "touched" if self.steps.last().is_some_and(|it| it.contains(&locator(&input.selector))) => {
                vec!["blur()".into()]
            }
            "touched" => vec!["focus()".into(), "blur()".into()],
            _ => self
                .entering(change, input, field)
                .into_iter()
                .chain((update_on == Some("blur")).then(|| "blur()".into()))
                .collect(),
        };
        // Such a field takes its value at the submit, after the click that was logged first.
        let at = match self.steps.iter().rposition(|step| step.ends_with("click();")) {
            Some(click) if update_on == Some("submit") => click,
            _ => self.steps.len(),
        };
        self.steps
            .splice(at..at, calls.iter().map(|call| format!("await {}.{call};", locator(&input.selector))));
    }

    fn entering(&mut self, change: &'a Change, input: &Input, field: Option<&Field>) -> Vec<String> {
        let mut text = input.shows.to_string();
        if text.contains(oriel_mask::MASK) {
            let letters = change.path.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
            let name = format!("FORM_{}", letters.collect::<String>().to_uppercase());
            text = format!("process.env[{}]!", json!(name));
            if !self.variables.contains(&name) {
                self.variables.push(name);
            }
        }
        // A custom control draws its own box over the input, and Playwright would wait for that to go.
        let is_custom = field.is_some_and(|it| it.bindings.iter().any(|it| it.custom.is_some()));
        let options = if is_custom { ", { force: true }" } else { "" };
        match (input.r#type.as_str(), &input.shows) {
            ("checkbox" | "radio", Value::Bool(is_checked)) => {
                vec![format!("setChecked({is_checked}{options})")]
            }
            ("checkbox" | "radio" | "file", _) => {
                self.not_replayed.push(&change.path);
                Vec::new()
            }
            ("select-one" | "select-multiple", _) => vec![format!("selectOption({text})")],
            // A mask or a date picker acts on keys.
            ("text" | "tel", _) if is_custom => vec!["clear()".into(), format!("pressSequentially({text})")],
            _ => vec![format!("fill({text})")],
        }
    }
}

fn replay(form: &Form, changes: &Changes) -> Value {
    let mut replay = Replay::default();
    let is_input = |it: &&Change| it.since == form.since && matches!(it.origin.as_str(), "user" | "agent");
    for change in changes.events.iter().filter(is_input) {
        let field = form.fields.iter().find(|it| it.is_leaf() && it.path == change.path);
        replay.add(change, field);
    }
    let Replay { mut steps, variables, not_replayed, .. } = replay;
    let more = some(steps.len().saturating_sub(MAX_STEPS));
    steps.truncate(MAX_STEPS);
    // What was left out would have led somewhere else.
    if more.is_none() {
        let fields = form.fields.iter().filter(|it| !not_replayed.contains(&it.path.as_str()));
        steps.extend(fields.flat_map(|field| expectations(form, field)).take(MAX_STEPS));
    }
    let body: String = steps.iter().map(|step| format!("  {step}\n")).collect();
    let source = format!(
        "import {{ expect, test }} from '@playwright/test';\n\ntest({}, async ({{ page }}) => {{\n  await page.goto({});\n{body}}});\n",
        json!(form.summary.id),
        json!(form.url),
    );
    let answer = json!({ "source": source, "needsEnvironment": variables, "notReplayed": not_replayed, "moreSteps": more });
    join(answer, changes.gaps(Some(form.since)))
}

/// That the field ends up as it is now.
fn expectations(form: &Form, field: &Field) -> Vec<String> {
    let Some((binding, selector)) = field.bindings.first().and_then(|it| Some((it, it.selector.as_ref()?)))
    else {
        return Vec::new();
    };
    let value = match &binding.shows {
        Value::String(text) if text.len() <= MAX_EXPECTED_BYTES => {
            Some(format!("toHaveValue({})", binding.shows))
        }
        Value::Bool(is_checked) => Some(format!("toBeChecked({{ checked: {is_checked} }})")),
        _ => None,
    };
    // Signal Forms set no classes.
    let has_class = !form.is_signal() && matches!(field.status.as_str(), "valid" | "invalid");
    let status = has_class.then(|| format!("toHaveClass(/\\bng-{}\\b/)", field.status));
    value
        .into_iter()
        .chain(status)
        .map(|check| format!("await expect({}).{check};", locator(selector)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_custom_checkbox_is_forced() {
        let input = json!({ "selector": "input", "type": "checkbox", "shows": true });
        let change: Change = serde_json::from_value(json!({ "type": "value", "input": input })).unwrap();
        let mut replay = Replay::default();
        for binding in [json!({}), json!({ "custom": {} })] {
            replay.add(&change, Some(&serde_json::from_value(json!({ "bindings": [binding] })).unwrap()));
        }
        assert!(replay.steps[0].ends_with("setChecked(true);"));
        assert!(replay.steps[1].ends_with("setChecked(true, { force: true });"));
    }
}
