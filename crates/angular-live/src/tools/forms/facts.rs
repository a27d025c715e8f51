//! What the probe knows of forms. Nothing that is secret is left in it once it has been read.

use anyhow::{Context as _, Result};
use oriel_mask::MASK;
use oriel_tool::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{join, some};
use crate::masking::mask_at;
use crate::page::Page;
use crate::sources::for_each_with;

/// The parts of a built-in validator's error that describe the rule, and not the value.
const RULE_DETAILS: [&str; 7] =
    ["requiredLength", "minLength", "maxLength", "requiredPattern", "pattern", "min", "max"];
const BUILT_IN: [&str; 5] = ["minlength", "maxlength", "pattern", "min", "max"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Forms {
    pub total: usize,
    pub forms: Vec<Form>,
    pub more_forms: usize,
    pub marker: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Form {
    #[serde(flatten)]
    pub summary: Summary,
    pub since: u64,
    pub url: String,
    pub submit: Submit,
    pub submits: Vec<Change>,
    pub fields: Vec<Field>,
    pub more: usize,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Summary {
    pub id: String,
    pub kind: String,
    pub status: String,
    touched: bool,
    dirty: bool,
    field_count: usize,
    error_count: usize,
    pub component: String,
    pub at: Option<String>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
pub(super) struct Place {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Field {
    pub path: String,
    pub r#type: String,
    pub status: String,
    pub touched: bool,
    pub dirty: bool,
    pub value: Value,
    pub secret: bool,
    holds_secret: bool,
    pub empty: bool,
    /// Whether an element shows it, or a group that it is in.
    pub bound: bool,
    pub uncommitted: bool,
    pub pending_ms: Option<u64>,
    pub validators: usize,
    pub required: bool,
    pub hidden: bool,
    pub readonly: bool,
    pub disabled_by: Vec<Value>,
    pub update_on: Option<String>,
    /// Where its validators were changed, if they have not run since.
    pub stale: Option<Place>,
    pub errors: Vec<Failure>,
    pub bindings: Vec<Binding>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Failure {
    pub validator: String,
    pub message: String,
    pub origin: String,
    /// Of the function or the directive.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "has_no_details")]
    details: Value,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Binding {
    pub directive: String,
    pub selector: Option<String>,
    /// The type of its native input.
    pub input: Option<String>,
    pub visible: bool,
    pub label: Option<String>,
    pub shows: Value,
    pub out_of_sync: bool,
    pub lags_input: bool,
    pub disabled: Option<bool>,
    pub required: bool,
    pub aria_invalid: Option<String>,
    pub autocomplete: Option<String>,
    pub error_text: Option<String>,
    pub error_linked: bool,
    pub custom: Option<Custom>,
    pub at: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Custom {
    pub class: String,
    pub through: String,
    pub missing: Vec<String>,
    pub empty: Vec<String>,
    pub property: Option<String>,
    pub holds: Value,
    pub drifts: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Submit {
    pub has_element: bool,
    pub directive: Option<String>,
    pub handler: Option<String>,
    pub ignore_validators: Option<String>,
    pub submitting: bool,
    pub buttons: Vec<Button>,
    pub text_inputs: usize,
    pub refused_by_browser: Vec<String>,
    pub at: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Button {
    text: String,
    pub disabled: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Change {
    pub form: String,
    pub since: u64,
    pub marker: u64,
    pub r#type: String,
    pub path: String,
    pub origin: String,
    pub from: Value,
    pub to: Value,
    pub secret: bool,
    pub input: Option<Input>,
    pub outcome: Option<String>,
    pub failing: Vec<String>,
    pub focus_moved: Option<bool>,
    pub error: Value,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Input {
    pub selector: String,
    pub r#type: String,
    pub shows: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Changes {
    pub events: Vec<Change>,
    pub dropped: usize,
    pub oldest: u64,
    pub loaded_at: u64,
    pub marker: u64,
}

async fn ask<T: serde::de::DeserializeOwned>(
    context: &Context,
    page: &Page,
    question: &str,
    wanted: Value,
) -> Result<T> {
    let mut facts = page.ask(question, wanted).await?;
    crate::join::place_components(context, &mut facts).await;
    // A line that declares a secret field may give it a value too.
    for_each_with(&["at"], &mut facts, &mut |place| {
        let mut words = place.get("code").and_then(Value::as_str).unwrap_or_default().split(is_no_letter);
        if words.any(|word| is_secret(context, word, &json!("a1234"))) {
            place.shift_remove("code");
        }
    });
    serde_json::from_value(facts).context("the page's answer is not usable")
}

fn is_no_letter(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

pub(super) fn is_secret(context: &Context, path: &str, value: &Value) -> bool {
    hide(context, path, &mut value.clone())
}

/// Masks a value as its path requires, and tells whether any of it is masked.
fn hide(context: &Context, path: &str, value: &mut Value) -> bool {
    mask_at(context, path, value);
    value.to_string().contains(MASK)
}

fn has_no_details(details: &Value) -> bool {
    details.is_null() || details.is_boolean() || *details == json!({})
}

impl Forms {
    pub async fn ask(context: &Context, page: &Page, wanted: Value) -> Result<Self> {
        let mut all: Self = ask(context, page, "forms", wanted).await?;
        for form in &mut all.forms {
            for field in &mut form.fields {
                field.place.at = field.place.at.take().or_else(|| form.summary.at.clone());
                field.complete(context);
            }
        }
        Ok(all)
    }

    /// The one form that the arguments mean.
    pub async fn one(context: &Context, page: &Page, mut wanted: Value) -> Result<Form> {
        wanted["one"] = true.into();
        Self::ask(context, page, wanted).await?.forms.pop().context("the page's answer is not usable")
    }

    /// Each form's summary, with what `more` makes of the form.
    pub fn answer(&self, more: impl Fn(&Form) -> Value) -> Value {
        let forms: Vec<_> = self.forms.iter().map(|form| join(&form.summary, more(form))).collect();
        let note = match (self.total, forms.len()) {
            (0, _) => Some("No Angular form is rendered on this page."),
            (_, 0) => Some("No form is invalid or pending."),
            _ => None,
        };
        let mut answer = join(json!({ "total": self.total, "note": note }), json!({ "marker": self.marker }));
        answer["forms"] = forms.into();
        if let Some(count) = some(self.more_forms) {
            answer["moreForms"] = count.into();
        }
        answer
    }
}

impl Form {
    pub fn is_signal(&self) -> bool {
        self.summary.kind == "signal"
    }

    pub fn is_invalid(&self) -> bool {
        self.summary.status == "invalid"
    }
}

impl Field {
    pub fn is_leaf(&self) -> bool {
        self.r#type == "control"
    }

    pub fn is_invalid(&self) -> bool {
        self.status == "invalid"
    }

    pub fn is_disabled(&self) -> bool {
        self.status == "disabled"
    }

    pub fn row(&self) -> Value {
        let mut row = json!({ "path": self.path });
        match self.is_leaf() {
            true => row["value"] = self.value.clone(),
            false => row["type"] = self.r#type.as_str().into(),
        }
        let only_if = |flag: bool| flag.then_some(true);
        let state = json!({
            "empty": (self.secret && self.is_leaf()).then_some(self.empty), "status": self.status,
            "touched": self.touched, "dirty": self.dirty,
            "hidden": only_if(self.hidden), "readonly": only_if(self.readonly),
        });
        join(row, state)
    }

    /// Words its errors, and takes out all that tells a secret or its length.
    fn complete(&mut self, context: &Context) {
        let plain = self.value.as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        self.secret |= hide(context, &self.path, &mut self.value);
        let is_guarded = self.secret || self.holds_secret;
        let guard = |text: &mut String| {
            if is_guarded {
                let rest = plain.as_ref().map_or(text.clone(), |secret| text.replace(secret, MASK));
                *text = without_numbers(&rest);
            }
        };
        for error in &mut self.errors {
            let given = error.take_message().map(|mut message| {
                guard(&mut message);
                message
            });
            if is_guarded {
                error.keep_only_the_rule();
                error.place.code = None;
            }
            error.message = given.unwrap_or_else(|| error.wording());
            error.place.at = error.place.at.take().or_else(|| self.place.at.clone());
        }
        for binding in &mut self.bindings {
            binding.error_text.iter_mut().chain(&mut binding.label).for_each(guard);
            // What is typed is secret before it is committed.
            if self.secret || hide(context, &self.path, &mut binding.shows) {
                binding.shows = Value::Null;
                binding.custom.iter_mut().for_each(|custom| custom.holds = Value::Null);
            }
        }
        if self.secret {
            self.place.code = None;
        }
    }
}

/// Each run of digits becomes one `#`.
fn without_numbers(text: &str) -> String {
    let mut characters: Vec<char> =
        text.chars().map(|it| if it.is_ascii_digit() { '#' } else { it }).collect();
    characters.dedup_by(|a, b| *a == '#' && *b == '#');
    characters.into_iter().collect()
}

impl Failure {
    fn take_message(&mut self) -> Option<String> {
        let message = match &mut self.details {
            Value::Object(members) if members.get("message").is_some_and(Value::is_string) => {
                members.shift_remove("message")?
            }
            text @ Value::String(_) => text.take(),
            _ => return None,
        };
        message.as_str().map(str::to_owned)
    }

    fn keep_only_the_rule(&mut self) {
        let is_built_in = BUILT_IN.contains(&self.validator.to_lowercase().as_str());
        match &mut self.details {
            Value::Object(members) if is_built_in => {
                members.retain(|key, _| RULE_DETAILS.contains(&key.as_str()))
            }
            other => *other = Value::Null,
        }
    }

    fn wording(&self) -> String {
        let limit = RULE_DETAILS.iter().find_map(|key| self.details.get(key));
        let limit = limit.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        match (self.validator.to_lowercase().as_str(), limit) {
            ("required", _) => "is required".into(),
            ("email", _) => "is not an email address".into(),
            ("minlength", Some(limit)) => format!("must have a length of at least {limit}"),
            ("maxlength", Some(limit)) => format!("must have a length of at most {limit}"),
            ("min", Some(limit)) => format!("must be at least {limit}"),
            ("max", Some(limit)) => format!("must be at most {limit}"),
            ("pattern", Some(limit)) => format!("does not match {limit}"),
            _ => format!("has the error {}", self.validator),
        }
    }
}

impl Changes {
    pub async fn ask(context: &Context, page: &Page, form: Option<&str>) -> Result<Self> {
        let mut all: Self = ask(context, page, "formChanges", json!({ "form": form })).await?;
        for change in all.events.iter_mut().filter(|it| it.r#type == "value") {
            change.secret |= hide(context, &change.path, &mut change.from);
            change.secret |= hide(context, &change.path, &mut change.to);
        }
        for change in &mut all.events {
            if let Some(input) = &mut change.input {
                hide(context, &change.path, &mut input.shows);
            }
            if change.secret {
                change.place.code = None;
            }
        }
        Ok(all)
    }
}
