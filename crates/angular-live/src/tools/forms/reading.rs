//! Asks the probe about forms, words their errors, and leaves nothing in the answer that is secret.

use anyhow::{Context as _, Result};
use oriel_mask::MASK;
use oriel_tool::Context;
use serde_json::{Value, json};

use super::facts::{Changes, Failure, Field, Form, Forms};
use crate::masking::mask_at;
use crate::page::Page;
use crate::sources::for_each_with;
use crate::tools::typed;

/// The parts of a built-in validator's error that describe the rule, and not the value.
const RULE_DETAILS: [&str; 7] =
    ["requiredLength", "minLength", "maxLength", "requiredPattern", "pattern", "min", "max"];
const BUILT_IN: [&str; 5] = ["minlength", "maxlength", "pattern", "min", "max"];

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
    typed(facts)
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
}

impl Field {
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
