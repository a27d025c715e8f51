//! Folds what the checks find, and puts the worst first.

use std::cmp::Reverse;
use std::hash::Hash;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use oriel_tool::{Sarif, Severity};
use oriel_wire::Micros;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Look, RULES};
use crate::json::{hash, shortened};
use crate::revision::{Citation, Sections};
use crate::transcript::{Message, Role, Session, Spot};

const MAX_PER_CHECK: usize = 50;
const MAX_NOTES: usize = 50;
const MESSAGE_CHARS: usize = 600;
const QUOTE_CHARS: usize = 300;

/// What was checked, and what was found, the worst first.
#[derive(Debug, Serialize)]
pub struct Report {
    /// What could not be checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub sessions: Vec<i64>,
    pub calls: u64,
    pub findings: Vec<Finding>,
}

/// One fault of one server, at the first place where it shows.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub fix: &'static str,
    pub count: u64,
    pub server: String,
    pub session: i64,
    pub frame: Option<u64>,
    /// In the store: what `oriel show` takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<i64>,
    /// In an export.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    pub quote: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stderr: Vec<String>,
    pub spec: Citation,
    /// Of repeats, the one with the highest is shown.
    #[serde(skip)]
    weight: u64,
}

/// A finding as a check words it. What is not set comes from the check's rule.
#[derive(Default)]
pub(super) struct Draft<'a> {
    message: String,
    quote: &'a str,
    severity: Option<Severity>,
    fix: Option<&'static str>,
    spec: Option<Sections>,
    stderr: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(message: String, quote: &'a str) -> Self {
        Self { message, quote, ..Self::default() }
    }

    pub fn severity(self, severity: Severity) -> Self {
        Self { severity: Some(severity), ..self }
    }

    pub fn fix(self, fix: &'static str) -> Self {
        Self { fix: Some(fix), ..self }
    }

    pub fn spec(self, spec: Sections) -> Self {
        Self { spec: Some(spec), ..self }
    }

    pub fn stderr(self, stderr: Vec<String>) -> Self {
        Self { stderr, ..self }
    }
}

#[derive(Default)]
pub(super) struct Findings {
    /// The index of the check that is running.
    pub rule: usize,
    since: Micros,
    /// By check and server, then by the check's own key.
    found: IndexMap<(usize, u64), IndexMap<u64, Finding>>,
    omitted: FxHashMap<usize, u64>,
    notes: IndexSet<String>,
    sessions: Vec<i64>,
    calls: u64,
    unread: u64,
}

impl Findings {
    pub fn new(since: Micros) -> Self {
        Self { since, ..Self::default() }
    }

    /// Findings of one check and one server fold if their keys are equal. `draft` runs only for the first.
    pub fn add<'a>(
        &mut self,
        look: &Look<'_>,
        spot: Spot,
        key: impl Hash,
        draft: impl FnOnce() -> Draft<'a>,
    ) {
        self.add_weighed(look, spot, key, 0, draft);
    }

    /// As [`Self::add`], but the heaviest of the repeats is shown.
    pub fn add_weighed<'a>(
        &mut self,
        look: &Look<'_>,
        spot: Spot,
        key: impl Hash,
        weight: u64,
        draft: impl FnOnce() -> Draft<'a>,
    ) {
        // What the handshake and the tool list say holds for every later run too.
        let is_lasting = ["initialize", "tools/list"].iter().any(|method| look.result_of(method).is_some());
        if spot.at < self.since && !is_lasting {
            return;
        }
        let (facts, rule, key) = (look.session.facts, &RULES[self.rule], hash(key));
        let found = self.found.entry((self.rule, hash(&facts.server))).or_default();
        let is_full = found.len() >= MAX_PER_CHECK;
        let count = match found.get_mut(&key) {
            Some(first) if first.weight >= weight => return first.count += 1,
            Some(lighter) => lighter.count + 1,
            None if is_full => return *self.omitted.entry(self.rule).or_default() += 1,
            None => 1,
        };
        let draft = draft();
        let finding = Finding {
            rule: rule.id,
            severity: draft.severity.unwrap_or(rule.severity),
            message: shortened(&draft.message, MESSAGE_CHARS),
            fix: draft.fix.unwrap_or(rule.fix),
            count,
            server: facts.server.clone(),
            session: facts.id,
            frame: Some(spot.frame).filter(|&frame| frame > 0),
            call: spot.call,
            line: spot.line,
            quote: Some(shortened(draft.quote, QUOTE_CHARS)).filter(|it| !it.is_empty()),
            stderr: draft.stderr,
            spec: Citation::of(draft.spec.unwrap_or(rule.spec), look.revision),
            weight,
        };
        found.insert(key, finding);
    }

    /// Says what could not be checked.
    pub fn note(&mut self, session: &Session<'_>, text: &str) {
        if self.notes.len() < MAX_NOTES {
            let note = format!("Session {} ({}): {text}.", session.facts.id, session.facts.server);
            self.notes.insert(shortened(&note, MESSAGE_CHARS));
        }
    }

    pub fn count_message(&mut self, message: &Message<'_>, is_read: bool) {
        self.calls += u64::from(matches!(message.role, Role::Request(_)) && message.spot.at >= self.since);
        self.unread += u64::from(!is_read);
    }

    pub fn end_session(&mut self, session: &Session<'_>) {
        self.sessions.push(session.facts.id);
        if !session.is_whole() {
            self.note(session, "frames are missing, so checks that need them all were left out");
        }
        if let unread @ 1.. = std::mem::take(&mut self.unread) {
            let why = "cut, nested over 128 deep, or holding a number out of range";
            self.note(session, &format!("the content of {unread} of its messages was not checked ({why})"));
        }
    }

    pub fn into_report(self) -> Report {
        let mut findings: Vec<(usize, Finding)> = self
            .found
            .into_iter()
            .flat_map(|((rule, _), found)| found.into_values().map(move |it| (rule, it)))
            .collect();
        findings.sort_by_key(|(rule, it)| (it.severity, *rule, Reverse((it.weight, it.count))));
        let omitted = RULES.iter().enumerate().filter_map(|(index, rule)| {
            let count = self.omitted.get(&index)?;
            Some(format!("{count} more of {} are left out, past {MAX_PER_CHECK} for one server.", rule.id))
        });
        Report {
            notes: self.notes.into_iter().chain(omitted).collect(),
            sessions: self.sessions,
            calls: self.calls,
            findings: findings.into_iter().map(|(_, it)| it).collect(),
        }
    }
}

impl Report {
    /// `file` is the export that was checked, if it was one.
    pub fn to_sarif(&self, file: Option<&Path>, root: &Path) -> Value {
        let file = file.and_then(|it| oriel_os::canonicalize(it).ok());
        // A file outside the project is placed from its own folder.
        let root = oriel_os::canonicalize(root).unwrap_or_else(|_| root.into());
        let root =
            file.as_deref().filter(|it| !it.starts_with(&root)).and_then(Path::parent).unwrap_or(&root);
        let name = file.as_deref().and_then(|it| it.strip_prefix(root).ok());
        let name = name.map(|it| it.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));

        let mut sarif = Sarif::default();
        RULES.iter().for_each(|rule| sarif.add_rule(rule.id, rule.severity, rule.finds, rule.fix));
        self.notes.iter().for_each(|note| sarif.add_notice(note, None));
        for it in &self.findings {
            let Some(rule) = RULES.iter().position(|rule| rule.id == it.rule) else { continue };
            let mut place =
                name.as_ref().zip(it.line).map_or(json!({}), |(name, line)| Sarif::place(name, line, 1));
            let frame = it.frame.map(|frame| format!("/frame {frame}")).unwrap_or_default();
            place["logicalLocations"] =
                json!([{ "fullyQualifiedName": format!("{}/session {}{frame}", it.server, it.session) }]);
            let result =
                sarif.add_result(rule, it.severity, &format!("{}. {}", it.message, it.fix), Some(place));
            result["occurrenceCount"] = it.count.into();
            result["properties"] = json!({ "quote": it.quote, "stderr": it.stderr, "spec": it.spec });
        }
        sarif.finish(root)
    }
}
