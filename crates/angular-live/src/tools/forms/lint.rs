//! The form rules.

use anyhow::Result;
use oriel_angular_scan::lint::Severity;
use oriel_angular_scan::lint::live::LiveRules;
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::facts::{Binding, Field, Form, Forms};
use super::{join, some};
use crate::page::Page;
use crate::tools::finding::{self, Finding, reported};
use crate::tools::listing;

const MAX_FINDINGS: usize = 100;
const MAX_FORMS: usize = 200;
const MAX_FIELDS: usize = 2000;
const STUCK_AFTER_MS: u64 = 5000;
/// Last words of the names of fields that browsers can fill in.
const PERSONAL: [&str; 12] = [
    "email",
    "phone",
    "username",
    "firstname",
    "lastname",
    "fullname",
    "street",
    "city",
    "zip",
    "postcode",
    "postalcode",
    "country",
];

struct Rule {
    id: &'static str,
    severity: Severity,
    /// Follows the name of the form or the field.
    message: &'static str,
    fix: &'static str,
    check: Check,
}

enum Check {
    Form(fn(&Form) -> bool),
    Field(fn(&Field) -> bool),
    /// For the first of a field's elements that fails it.
    Binding(fn(&Form, &Field, &Binding) -> bool),
}

const SETUP_ERROR: finding::Rule = finding::Rule {
    id: "setup-error",
    severity: Severity::Error,
    fix: "Make the template's form directives agree with the form's controls. explain_error has more.",
};

const DETACHED_CONTROL: finding::Rule = finding::Rule {
    id: "detached-control",
    severity: Severity::Error,
    fix: "In @for over controls, track the control, not $index. Elsewhere, remove the element with its control.",
};

const RULES: &[Rule] = &[
    Rule {
        id: "formroot-no-submission",
        severity: Severity::Error,
        message: "has [formRoot] and no submission action, so a submit does nothing",
        fix: "Give form() the option { submission: { action } }.",
        check: Check::Form(Form::lacks_action),
    },
    Rule {
        id: "submit-unreachable",
        severity: Severity::Info,
        message: "has a submit handler, and no submit button that works",
        fix: "Put the fields in a <form>, with an enabled <button type=\"submit\">.",
        check: Check::Form(|form| {
            let is_stuck =
                form.has_only_disabled_buttons() && form.summary.status == "valid" && !form.submit.submitting;
            form.submit.handler.is_some()
                && (!form.submit.has_element || form.lacks_submit_button() || is_stuck)
        }),
    },
    Rule {
        id: "submit-disabled-while-invalid",
        severity: Severity::Info,
        message: "has its submit button disabled while it is invalid, which tells no one what is wrong",
        fix: "Keep the button enabled, and show the errors on submit.",
        check: Check::Form(|form| form.is_invalid() && form.has_only_disabled_buttons()),
    },
    Rule {
        id: "no-focus-on-invalid-submit",
        severity: Severity::Info,
        message: "was submitted while invalid, and the focus did not move to what is wrong",
        fix: "Focus the first invalid field, or a summary of the errors.",
        check: Check::Form(|form| {
            form.submits.last().is_some_and(|it| !it.failing.is_empty() && it.focus_moved == Some(false))
        }),
    },
    Rule {
        id: "stale-validity",
        severity: Severity::Warning,
        message: "has had its validators changed, and they have not run since",
        fix: "Call updateValueAndValidity() after changing validators.",
        check: Check::Field(|field| field.stale.is_some()),
    },
    Rule {
        id: "stuck-pending",
        severity: Severity::Warning,
        message: "has been pending for over 5 s",
        fix: "Have the async validator give a result: catch its errors, as with catchError(), and complete an observable, as with first().",
        check: Check::Field(|field| field.pending_ms > Some(STUCK_AFTER_MS)),
    },
    Rule {
        id: "submission-error",
        severity: Severity::Info,
        message: "keeps an error that no validator gave, such as a server's, until its value changes",
        fix: "Show the error, and clear it when it no longer holds.",
        check: Check::Field(|field| {
            field.errors.iter().any(|it| matches!(it.origin.as_str(), "submission" | "setErrors"))
        }),
    },
    Rule {
        id: "unbound-required",
        severity: Severity::Warning,
        message: "is required and empty, and no element is bound to it",
        fix: "Bind an element to it, or disable it while it is not shown.",
        check: Check::Field(|field| {
            field.is_leaf() && !field.bound && field.errors.iter().any(|it| it.validator == "required")
        }),
    },
    Rule {
        id: "hidden-field-rendered",
        severity: Severity::Warning,
        message: "is hidden in the schema, and still has an element",
        fix: "Wrap the element in @if (!field().hidden()).",
        check: Check::Binding(|_, field, _| field.hidden),
    },
    Rule {
        id: "view-out-of-sync",
        severity: Severity::Warning,
        message: "has a value other than the one that its element shows",
        fix: "Set the value through the form, not the element. For a select, set one of its options.",
        check: Check::Binding(|_, _, it| it.out_of_sync),
    },
    Rule {
        id: "disabled-attr-reactive",
        severity: Severity::Warning,
        message: "and its element disagree on whether it is disabled",
        fix: "Use the control's disable() and enable(), not the disabled attribute.",
        check: Check::Binding(|form, field, it| {
            // One radio button of several may be disabled.
            let is_choice = it.input.as_deref() == Some("radio") && !field.is_disabled();
            form.summary.kind == "reactive" && !is_choice && it.disabled == Some(!field.is_disabled())
        }),
    },
    Rule {
        id: "duplicate-name",
        severity: Severity::Warning,
        message: "is the name of several ngModel elements, so they share one control and one value",
        fix: "Give each its own name, as with [name]=\"'item' + $index\".",
        check: Check::Binding(|_, field, _| field.has_duplicate_name()),
    },
    Rule {
        id: "ngmodel-drift",
        severity: Severity::Info,
        message: "has a value other than the one bound to its ngModel",
        fix: "Use [(ngModel)], or write the value back in (ngModelChange).",
        check: Check::Binding(|_, field, it| it.lags_input && !field.has_duplicate_name()),
    },
    Rule {
        id: "missing-label",
        severity: Severity::Warning,
        message: "has no label",
        fix: "Give its element a <label> or an aria-label. A placeholder is no label.",
        check: Check::Binding(|_, _, it| it.visible && it.label.is_none()),
    },
    Rule {
        id: "aria-invalid-desync",
        severity: Severity::Warning,
        message: "has an aria-invalid that contradicts its status",
        fix: "Bind aria-invalid to the field's being invalid and touched.",
        check: Check::Binding(|_, field, it| match it.aria_invalid.as_deref() {
            Some("true") => field.status == "valid",
            Some("false") => field.is_invalid() && field.touched,
            _ => false,
        }),
    },
    Rule {
        id: "required-not-exposed",
        severity: Severity::Warning,
        message: "is required, and its element does not say so",
        fix: "Add required or aria-required=\"true\".",
        check: Check::Binding(|_, field, it| {
            field.required && !field.is_disabled() && it.visible && !it.required
        }),
    },
    Rule {
        id: "error-not-shown",
        severity: Severity::Info,
        message: "is touched and invalid, and no text near it says why",
        fix: "Show a message after the element while the field is touched and invalid.",
        check: Check::Binding(|_, field, it| {
            field.is_invalid()
                && field.touched
                && it.visible
                && field.bindings.iter().all(|it| it.error_text.is_none())
        }),
    },
    Rule {
        id: "error-not-described",
        severity: Severity::Info,
        message: "has an error text that is not linked to its element",
        fix: "Put the text's id in the element's aria-describedby.",
        check: Check::Binding(|_, field, it| field.touched && it.error_text.is_some() && !it.error_linked),
    },
    Rule {
        id: "missing-autocomplete",
        severity: Severity::Info,
        message: "asks for personal data, and has no autocomplete attribute",
        fix: "Add autocomplete, such as \"email\" or \"current-password\".",
        check: Check::Binding(|_, field, it| {
            let name = field.path.to_lowercase().replace(['_', '-'], "");
            let is_personal = match it.input.as_deref() {
                Some("email" | "tel" | "password") => true,
                Some("text") => PERSONAL.iter().any(|word| name.ends_with(word)),
                _ => false,
            };
            is_personal && it.visible && it.autocomplete.is_none()
        }),
    },
];

pub(crate) fn rules() -> LiveRules {
    listing(
        "lint_forms",
        "live-forms.md",
        [SETUP_ERROR, DETACHED_CONTROL].into_iter().chain(RULES.iter().map(Rule::words)),
    )
}

/// Faults in the live page's forms, with file:line and a fix.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Lint {
    form: Option<String>,
}

pub(super) async fn lint(context: Context, page: Page, Lint { form }: Lint) -> Result<Value> {
    let wanted = json!({ "form": form, "elements": true, "limit": MAX_FIELDS, "maxForms": MAX_FORMS });
    let mut errors = setup_errors(&page).await?;
    let forms = match Forms::ask(&context, &page, wanted).await {
        // Such an error may be why there is nothing to inspect.
        Err(_) if form.is_none() && !errors.is_empty() => Forms::default(),
        forms => forms?,
    };
    // An error names no form, so it counts for those of the component that it came from.
    let owners: Vec<_> = forms.forms.iter().map(|it| it.summary.component.split(' ').next()).collect();
    errors.retain(|(component, _)| {
        form.is_none() || component.is_none() || owners.contains(&component.as_deref())
    });
    let mut findings: Vec<_> = errors.into_iter().map(|(_, finding)| finding).collect();
    findings.extend(forms.forms.iter().flat_map(detached_controls));
    findings.extend(forms.forms.iter().flat_map(|form| RULES.iter().flat_map(|rule| rule.findings(form))));
    let findings = reported(&context, findings);
    let counts = json!({
        "moreFindings": some(findings.len().saturating_sub(MAX_FINDINGS)),
        "formsNotChecked": some(forms.more_forms),
        "fieldsNotChecked": some(forms.forms.iter().map(|it| it.more).sum()),
    });
    let mut answer = join(json!({ "formsChecked": forms.forms.len() }), counts);
    answer["findings"] = findings.iter().take(MAX_FINDINGS).map(|it| json!(it)).collect();
    Ok(answer)
}

fn detached_controls(form: &Form) -> impl Iterator<Item = Finding> {
    let id = &form.summary.id;
    form.detached.iter().map(move |it| {
        let element = it.selector.as_deref().unwrap_or("An element");
        let message = format!(
            "{element} is bound to a control that is no longer in {id}, so what is entered there is lost"
        );
        DETACHED_CONTROL.finding(message, it.at.clone().or_else(|| form.summary.at.clone())).with("form", id)
    })
}

/// Those of `@angular/forms`, each with its component: NG01000 to NG01999, and one that has no code in older Angulars.
async fn setup_errors(page: &Page) -> Result<Vec<(Option<String>, Finding)>> {
    let text = |row: &Value, key: &str| row[key].as_str().map(str::to_owned);
    let log = page.ask("errors", json!({ "limit": MAX_FINDINGS })).await?;
    // Angular sets a directive up after its template has run, so the stack has no frame of that.
    let broken = page.ask("brokenFormDirectives", ()).await.unwrap_or_default();
    let broken = broken.as_array().map_or(&[][..], Vec::as_slice);
    let finding = |error: &Value| {
        let message = text(error, "message")?.lines().next()?.to_owned();
        let has_code = text(error, "ngCode").is_some_and(|code| code.len() == 7 && code.starts_with("NG01"));
        let is_named = |it: &&Value| {
            text(it, "name").is_some_and(|name| !name.is_empty() && message.contains(&format!("{name}'")))
        };
        let only = broken.first().filter(|_| broken.len() == 1 && !message.contains('\''));
        let source = broken.iter().find(is_named).or(only).unwrap_or(error);
        (has_code || message.contains("Cannot find control with"))
            .then(|| (text(source, "component"), SETUP_ERROR.finding(message, text(source, "at"))))
    };
    Ok(log["errors"].as_array().into_iter().flatten().filter_map(finding).collect())
}

impl Rule {
    fn words(&self) -> finding::Rule {
        finding::Rule { id: self.id, severity: self.severity, fix: self.fix }
    }

    fn findings(&self, form: &Form) -> Vec<Finding> {
        let id = &form.summary.id;
        let finding = |field: Option<&Field>, at: Option<&String>| {
            let path = field.map(|it| it.path.clone()).filter(|path| !path.is_empty());
            let message = format!("{} {}", path.as_ref().unwrap_or(id), self.message);
            let at = at.or(form.summary.at.as_ref()).cloned();
            self.words().finding(message, at).with("form", id).with("path", path)
        };
        let of_field = |field: &Field| match self.check {
            Check::Field(fails) if fails(field) => {
                let changed = field.stale.as_ref().filter(|_| self.id == "stale-validity");
                Some(finding(Some(field), changed.and_then(|it| it.at.as_ref()).or(field.place.at.as_ref())))
            }
            Check::Binding(fails) => field
                .bindings
                .iter()
                .find(|it| fails(form, field, it))
                .map(|it| finding(Some(field), it.at.as_ref())),
            _ => None,
        };
        match self.check {
            Check::Form(fails) => {
                fails(form).then(|| finding(None, form.submit.at.as_ref())).into_iter().collect()
            }
            _ => form.fields.iter().filter_map(of_field).collect(),
        }
    }
}
