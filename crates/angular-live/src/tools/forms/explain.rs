//! Why a form is invalid, what is up with a field or a custom control, and what a submit would do.

use anyhow::{Context as _, Result, ensure};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::facts::{Binding, Custom, Field, Form, Forms};
use super::{join, some};
use crate::page::Page;

const MAX_FAILING: usize = 100;
const MAX_SEARCHED: usize = 2000;

/// Why the live page's forms are invalid: each failing field's validator, value and file:line.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Invalid {
    form: Option<String>,
    path: Option<String>,
}

pub(super) async fn invalid(context: Context, page: Page, Invalid { form, path }: Invalid) -> Result<Value> {
    Ok(Forms::ask(&context, &page, faulty(form.as_deref(), path.as_deref())).await?.answer(faults))
}

/// The question for `faults`.
pub(super) fn faulty(form: Option<&str>, path: Option<&str>) -> Value {
    json!({ "form": form, "path": path, "faulty": true, "elements": true, "limit": MAX_FAILING })
}

pub(super) fn faults(form: &Form) -> Value {
    let failing = form.fields.iter().filter(|field| !field.errors.is_empty());
    let pending = form.fields.iter().filter_map(|field| {
        Some(join(json!({ "path": field.path, "pendingMs": field.pending_ms? }), json!(field.place)))
    });
    json!({
        "failing": failing.map(explained).collect::<Vec<_>>(),
        "pending": pending.collect::<Vec<_>>(),
        "moreFields": some(form.more),
    })
}

fn explained(field: &Field) -> Value {
    join(field.row(), json!({ "errors": field.errors, "notes": notes(field), "at": field.place.at }))
}

/// What makes a field's state differ from what a person would expect.
fn notes(field: &Field) -> Vec<String> {
    let bindings = &field.bindings;
    let is_unseen = !bindings.is_empty() && bindings.iter().all(|it| !it.visible);
    let update_on = field.update_on.as_deref().unwrap_or("its debounce");
    let stale_at = field.stale.as_ref().and_then(|it| it.at.as_ref()).map(|at| format!(" at {at}"));
    let notes = [
        (
            field.is_leaf() && !field.bound,
            "No form directive binds an element to it, so only code changes it.".into(),
        ),
        (is_unseen, "Its element is not visible.".into()),
        (field.uncommitted, format!("What was typed is not its value yet: that waits for {update_on}.")),
        (bindings.iter().any(|it| it.out_of_sync), "Its element shows another value.".into()),
        (
            field.has_duplicate_name(),
            "Several ngModel elements have its name, and so share its value.".into(),
        ),
        (
            field.stale.is_some(),
            format!("Its validators were changed{} and have not run since.", stale_at.unwrap_or_default()),
        ),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
}

pub(super) fn why_not_validated(field: &Field) -> Option<&'static str> {
    let reasons = [
        (field.is_disabled(), "it is disabled"),
        (field.hidden, "it is hidden"),
        (field.readonly, "it is read-only"),
        (field.validators == 0 && field.errors.is_empty(), "it has no validator of its own"),
    ];
    reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

/// One field of a form on the live page: where each error comes from, why it is not validated, its binding,
/// label and error text. Give `path`, or its element's `selector`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct OneField {
    form: Option<String>,
    /// Such as items.0.qty
    path: Option<String>,
    /// CSS
    selector: Option<String>,
}

pub(super) async fn field(context: Context, page: Page, it: OneField) -> Result<Value> {
    let OneField { form, path, selector } = it;
    ensure!(form.is_some() || path.is_some() || selector.is_some(), "give form and path, or selector");
    let wanted = json!({ "form": form, "path": path, "selector": selector, "elements": true, "limit": 1 });
    let form = Forms::one(&context, &page, wanted).await?;
    let field = form.fields.first().context("the page's answer is not usable")?;
    let more = json!({
        "required": field.required, "validators": field.validators, "updateOn": field.update_on,
        "notValidated": why_not_validated(field), "disabledBy": field.disabled_by, "pendingMs": field.pending_ms,
        "bindings": field.bindings.iter().map(binding_row).collect::<Vec<_>>(),
    });
    Ok(join(join(json!({ "form": form.summary.id }), explained(field)), more))
}

fn binding_row(it: &Binding) -> Value {
    let element = json!({
        "selector": it.selector, "customControl": it.custom.as_ref().map(|custom| &custom.class),
        "visible": it.visible, "label": it.label, "shows": it.shows, "errorText": it.error_text, "at": it.at,
    });
    join(json!({ "directive": it.directive }), element)
}

/// How a form's custom controls (ControlValueAccessor or model) are bound, and their faults: value drift, a missing
/// setDisabledState.
#[derive(Deserialize, JsonSchema)]
pub(super) struct CustomControl {
    form: Option<String>,
    /// Without it, all of the form's custom controls
    path: Option<String>,
}

pub(super) async fn custom_control(context: Context, page: Page, it: CustomControl) -> Result<Value> {
    let wanted = json!({ "form": it.form, "path": it.path, "elements": true, "limit": MAX_SEARCHED });
    let form = Forms::one(&context, &page, wanted).await?;
    let controls = form.fields.iter().flat_map(|field| {
        field.bindings.iter().filter_map(move |binding| {
            let custom = binding.custom.as_ref()?;
            let holds =
                custom.property.as_ref().map(|name| json!({ "property": name, "value": custom.holds }));
            let mut row = join(field.row(), binding_row(binding));
            row = join(row, json!({ "through": custom.through, "holds": holds }));
            row["problems"] = problems(field, custom).into();
            Some(row)
        })
    });
    let controls: Vec<_> = controls.collect();
    let note =
        controls.is_empty().then_some("No custom control is bound there; explain_field has the binding.");
    let mut answer =
        join(json!({ "form": form.summary.id }), json!({ "note": note, "moreFields": some(form.more) }));
    answer["controls"] = controls.into();
    Ok(answer)
}

fn problems(field: &Field, custom: &Custom) -> Vec<String> {
    let effect = |method: &str| match method {
        "writeValue" => "the form's value never reaches it",
        "registerOnChange" => "what a person enters never reaches the form",
        "registerOnTouched" => "the field never becomes touched",
        _ if field.is_disabled() => "it stays usable although the field is disabled",
        _ => "it stays usable when the field is disabled",
    };
    let missing = custom.missing.iter().map(|method| format!("It has no {method}, so {}.", effect(method)));
    let empty = custom.empty.iter().map(|method| format!("Its {method} is empty, so {}.", effect(method)));
    let drift = custom.property.iter().filter(|_| custom.drifts);
    missing
        .chain(empty)
        .chain(drift.map(|name| format!("Its property {name} differs from the field's value.")))
        .collect()
}

/// What submitting a form on the live page would do, or why nothing, with recent outcomes and the fields at fault.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Submitting {
    form: Option<String>,
}

pub(super) async fn submit(context: Context, page: Page, Submitting { form }: Submitting) -> Result<Value> {
    let form = Forms::one(&context, &page, faulty(form.as_deref(), None)).await?;
    let (blockers, submit) = (blockers(&form), &form.submit);
    let effect = match submit.handler.as_deref() {
        _ if !blockers.is_empty() => "Nothing.",
        Some("action") => "It marks all fields touched, and runs the form's submission action.",
        Some("click") => "A click on its submit button, or Enter, calls that button's (click) handler.",
        Some(_) if form.is_invalid() => "It calls the handler, although the form is invalid.",
        Some(_) => "It calls the handler.",
        None => {
            "It fires the <form>'s submit event. No form directive is on that, so its handler is not known."
        }
    };
    let facts = json!({
        "submitDoes": effect, "blockedBy": blockers, "handler": submit.handler, "submitAt": submit.at,
        "buttons": submit.buttons, "recent": form.submits.iter().rev().map(|it| it.row()).collect::<Vec<_>>(),
    });
    Ok(join(join(&form.summary, facts), faults(&form)))
}

impl Form {
    pub fn has_only_disabled_buttons(&self) -> bool {
        !self.submit.buttons.is_empty() && self.submit.buttons.iter().all(|button| button.disabled)
    }

    /// Enter submits a form without a button only if it has one text input.
    pub fn lacks_submit_button(&self) -> bool {
        self.submit.has_element && self.submit.buttons.is_empty() && self.submit.text_inputs != 1
    }

    pub fn lacks_action(&self) -> bool {
        self.submit.directive.as_deref() == Some("formRoot") && self.submit.handler.is_none()
    }
}

fn blockers(form: &Form) -> Vec<String> {
    let submit = &form.submit;
    let is_refused = match submit.ignore_validators.as_deref() {
        Some("all") => false,
        Some("none") => form.summary.status != "valid",
        _ => form.is_invalid(),
    };
    let blockers = [
        (!submit.has_element, "It is in no <form>, so no submit event reaches it.".into()),
        (form.lacks_submit_button(), "It has no submit button.".into()),
        (form.has_only_disabled_buttons(), "Its submit button is disabled.".into()),
        (
            !submit.refused_by_browser.is_empty(),
            format!("The browser's own validation refuses {}.", submit.refused_by_browser.join(", ")),
        ),
        (form.lacks_action(), "It has [formRoot], and form() was given no submission action.".into()),
        (
            submit.directive.as_deref() == Some("ngSubmit") && submit.handler.is_none(),
            "Nothing listens to (ngSubmit).".into(),
        ),
        (submit.submitting, "An earlier submit is still running.".into()),
        (
            form.is_signal() && is_refused,
            format!("The form is {}, so submit() only marks its fields touched.", form.summary.status),
        ),
    ];
    blockers.into_iter().filter_map(|(applies, reason)| applies.then_some(reason)).collect()
}
