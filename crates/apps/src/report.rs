//! What a render answers.

use oriel_browser::Miss;
use oriel_mask::KnownSecrets;
use oriel_tool::Severity;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Finding;
use crate::host::{Activity, List};

/// What the panel showed and did, and what is wrong with it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// No error, failed step or finding that is an error.
    pub ok: bool,
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_step: Option<FailedStep>,
    pub settled: bool,
    /// What was still going on when the wait reached its cap.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub busy: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub text: String,
    /// The steps that asked for their text or screenshot.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepState>,
    #[serde(flatten)]
    pub activity: Activity,
    pub unused_mocks: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dom: Option<String>,
    /// A PNG in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
    /// Those that the panel was given under their names, and may show under none.
    #[serde(skip)]
    pub(crate) secrets: KnownSecrets,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FailedStep {
    /// Counts from 1.
    pub step: usize,
    pub action: String,
    pub reason: String,
    pub near_matches: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct StepState {
    pub step: usize,
    pub action: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
}

impl FailedStep {
    pub(crate) fn new(step: usize, action: String, Miss { reason, near_matches }: Miss) -> Self {
        Self { step, action, reason, near_matches }
    }
}

impl Report {
    /// Without the secrets that the panel was given. Any other is still to be masked.
    pub fn to_json(&self) -> serde_json::Result<Box<RawValue>> {
        RawValue::from_string(self.secrets.scrub_str(&serde_json::to_string(self)?).into_owned())
    }

    pub(crate) fn judged(self) -> Self {
        let has_error = self.findings.iter().any(|finding| finding.severity == Severity::Error);
        Self {
            ok: !has_error && self.failed_step.is_none() && self.activity.get(List::Errors).is_empty(),
            ..self
        }
    }
}
