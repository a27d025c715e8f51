//! What a stage has told of its panel, apart from messages to the host.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::json;
use url::Url;

use crate::csp::Csp;
use crate::host::{Activity, List};
use crate::runner::{SANDBOX_ORIGIN, Sighting, Violation};

const MAX_DISTINCT: usize = 200;

#[derive(Default)]
pub struct Seen {
    pub violations: Vec<Violation>,
    /// Relative URLs that were asked for.
    pub missing: BTreeSet<String>,
    /// URLs that a browser would have fetched.
    pub unfetched: BTreeSet<String>,
    invalid_fields: BTreeSet<String>,
    pub reads_openai: bool,
    pub halt: Option<Halt>,
    pub busy: Vec<String>,
    pub ignored: Vec<String>,
    /// Whether a late handshake has been waited for.
    pub was_awaited: bool,
    pub is_flushed: bool,
}

/// Why a panel can no longer be driven.
#[derive(Debug, PartialEq)]
pub enum Halt {
    Stuck,
    Crashed,
    Left,
    Broken(String),
}

impl Halt {
    pub fn of(error: &anyhow::Error) -> Self {
        match error.downcast_ref() {
            Some(oriel_browser::Error::Closed) => Self::Crashed,
            Some(oriel_browser::Error::Script(text)) if text.contains("SecurityError") => Self::Left,
            _ => Self::Broken(error.to_string()),
        }
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stuck => {
                formatter.write_str("the panel stopped responding and was ended: it is in an endless loop, or the machine is overloaded")
            }
            Self::Crashed => formatter.write_str("the panel's process crashed or was ended"),
            Self::Left => {
                formatter.write_str("the panel navigated its own frame away; open links with ui/open-link, and call preventDefault() when a form is submitted")
            }
            Self::Broken(cause) => write!(formatter, "the panel could no longer be read: {cause}"),
        }
    }
}

impl Violation {
    /// Zod compiles an empty function to see whether it may, and older libraries find the global object so.
    pub fn is_test_for_eval(&self) -> bool {
        let code = self.sample.split_once("\n) {").map_or(&*self.sample, |(_, body)| body);
        let code = code.trim_matches(|it: char| it.is_whitespace() || matches!(it, '}' | ')' | ';'));
        self.blocked == "eval" && matches!(code, "" | "return this")
    }
}

impl Seen {
    pub(super) fn note(&mut self, sighting: Sighting, csp: &Csp, activity: &mut Activity) {
        match sighting {
            Sighting::Console { level, text } if level == "debug" && is_sdk_trace(&text) => {}
            Sighting::Console { level, text } => {
                activity.add(List::ConsoleMessages, json!({ "level": level, "text": text }));
            }
            Sighting::Error { text } => activity.add(List::Errors, text.into()),
            Sighting::Violation(violation) => self.violate(violation, activity),
            Sighting::Load(load) => match Url::parse(&load.blocked) {
                Ok(url) if url.scheme() == "data" => {}
                _ if load.blocked.starts_with(SANDBOX_ORIGIN) && load.directive != "connect-src" => {
                    keep(&mut self.missing, load.blocked[SANDBOX_ORIGIN.len()..].into());
                }
                Ok(url) if csp.allows(&load.directive, &url) => keep(&mut self.unfetched, load.blocked),
                Ok(_) => self.violate(load, activity),
                Err(_) => {}
            },
            Sighting::Missing { url } => keep(&mut self.missing, url),
            Sighting::Invalid { field, reason } => {
                keep(&mut self.invalid_fields, format!("{field}: {reason}"))
            }
            Sighting::Openai => self.reads_openai = true,
            Sighting::Flushed => self.is_flushed = true,
            Sighting::Message { .. } | Sighting::Password { .. } | Sighting::Ready => {}
        }
    }

    fn violate(&mut self, violation: Violation, activity: &mut Activity) {
        if violation.is_test_for_eval() || self.violations.contains(&violation) {
            return;
        }
        activity.add(List::CspViolations, json!(violation));
        if self.violations.len() < MAX_DISTINCT {
            self.violations.push(violation);
        }
    }

    pub(super) fn notes(&self, has_layout: bool) -> Vec<String> {
        let invalid = self.invalid_fields.iter();
        let mut notes: Vec<_> = invalid
            .map(|it| format!("The browser found a form invalid, and submits no such form. {it}"))
            .collect();
        if !self.ignored.is_empty() {
            notes.push(format!("Not waited for: {}. A wait step waits longer.", self.ignored.join(", ")));
        }
        if !has_layout {
            notes.push(
                "jsdom draws nothing: there is no screenshot, and sizes and the theme are not checked."
                    .into(),
            );
        }
        if !self.unfetched.is_empty() {
            notes.push(format!(
                "jsdom did not fetch {}.",
                Vec::from_iter(self.unfetched.iter().cloned()).join(", ")
            ));
        }
        notes
    }
}

/// The SDK logs every message that it sends or gets, which would bury the panel's own lines.
fn is_sdk_trace(text: &str) -> bool {
    ["Sending message {", "Parsed message {"].iter().any(|start| text.starts_with(start))
}

fn keep(kept: &mut BTreeSet<String>, one: String) {
    if kept.len() < MAX_DISTINCT {
        kept.insert(one);
    }
}
