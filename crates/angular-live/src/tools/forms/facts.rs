//! What the probe knows of forms.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{join, some};
use crate::tools::finding::Place;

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
    pub detached: Vec<Detached>,
    pub more: usize,
}

/// An element whose control has been taken out of the form.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Detached {
    pub selector: Option<String>,
    pub at: Option<String>,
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
    pub holds_secret: bool,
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
    pub details: Value,
    /// Where a group is given its own rule.
    #[serde(
        rename(serialize = "attachedAt"),
        serialize_with = "line_alone",
        skip_serializing_if = "Place::is_unknown"
    )]
    attached: Place,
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

/// Its code may give a secret field a value.
fn line_alone<S: serde::Serializer>(place: &Place, serializer: S) -> Result<S::Ok, S::Error> {
    place.at.serialize(serializer)
}

fn has_no_details(details: &Value) -> bool {
    details.is_null() || details.is_boolean() || *details == json!({})
}

impl Forms {
    /// Each form's summary, with what `more` makes of the form.
    pub fn answer(&self, more: impl Fn(&Form) -> Value) -> Value {
        let forms: Vec<_> = self.forms.iter().map(|form| join(&form.summary, more(form))).collect();
        let note = match (self.total, forms.len()) {
            (0, _) => {
                Some("No Angular form is rendered on this page. One that no template binds is not found.")
            }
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

    /// Radio buttons share a name on purpose, and so may two views of one value.
    pub fn has_duplicate_name(&self) -> bool {
        let models: Vec<_> = self.bindings.iter().filter(|it| it.directive == "ngModel").collect();
        models.windows(2).any(|pair| {
            let (a, b) = (pair[0], pair[1]);
            let is_own_value = a.custom.is_none() && a.input.as_deref().is_some_and(|it| it != "radio");
            let is_in_loop = a.at.is_some() && a.at == b.at && a.input == b.input;
            a.lags_input != b.lags_input || (is_own_value && is_in_loop)
        })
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
}
