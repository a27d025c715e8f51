//! What every kind of finding shares: its severity, and SARIF 2.1.0.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

impl Severity {
    /// As JSON spells it. SARIF has `note` for `info`.
    pub fn name(self) -> &'static str {
        ["error", "warning", "info"][self as usize]
    }

    fn level(self) -> &'static str {
        if self == Self::Info { "note" } else { self.name() }
    }
}

/// One run of one tool. Its methods take locations as SARIF writes them, such as from [`Sarif::place`].
#[derive(Default)]
pub struct Sarif {
    rules: Vec<Value>,
    results: Vec<Value>,
    notices: Vec<Value>,
}

impl Sarif {
    /// `file` is relative to the root, with `/` between its parts.
    pub fn place(file: &str, line: u64, column: u32) -> Value {
        json!({ "physicalLocation": {
            "artifactLocation": { "uri": uri(file), "uriBaseId": "ROOT" },
            "region": { "startLine": line, "startColumn": column },
        } })
    }

    /// Describes a rule. Results refer to it by its place in the order of adding, from 0.
    pub fn add_rule(&mut self, id: &str, severity: Severity, finds: &str, fix: &str) {
        self.rules.push(json!({
            "id": id,
            "shortDescription": { "text": finds },
            "help": { "text": fix },
            "defaultConfiguration": { "level": severity.level() },
        }));
    }

    /// `rule` counts the rules in the order of adding. More properties can be set on what is returned.
    pub fn add_result(
        &mut self,
        rule: usize,
        severity: Severity,
        text: &str,
        at: Option<Value>,
    ) -> &mut Value {
        self.results.push_mut(json!({
            "ruleId": self.rules[rule]["id"],
            "ruleIndex": rule,
            "level": severity.level(),
            "message": { "text": text },
            "locations": Vec::from_iter(at),
        }))
    }

    /// Something that could not be examined.
    pub fn add_notice(&mut self, text: &str, at: Option<Value>) {
        self.notices.push(
            json!({ "level": "warning", "message": { "text": text }, "locations": Vec::from_iter(at) }),
        );
    }

    /// The whole log. `root`, which files are relative to, must be absolute.
    pub fn finish(self, root: &Path) -> Value {
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "oriel", "version": env!("CARGO_PKG_VERSION"), "rules": self.rules } },
                "originalUriBaseIds": { "ROOT": { "uri": url::Url::from_directory_path(root).map(String::from).ok() } },
                "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": self.notices }],
                "columnKind": "utf16CodeUnits",
                "results": self.results,
            }],
        })
    }
}

fn uri(path: &str) -> String {
    utf8_percent_encode(path, URI_PATH).to_string()
}
