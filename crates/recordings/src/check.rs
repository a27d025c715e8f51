//! Finds what is wrong in recordings. Each check is a file in `rules/`, and sees every event once.

mod known;
mod report;
mod rules;
mod schemas;
mod shapes;
mod stderr;

use anyhow::Result;
use oriel_tool::Severity;
use schemars::JsonSchema;
use serde::Deserialize;

use self::known::Known;
use self::report::Findings;
pub use self::report::{Finding, Report};
pub use self::rules::RULES;
use self::schemas::Schemas;
use crate::json::{self, Json};
use crate::revision::{Revision, Sections};
use crate::transcript::{Event, Message, Role, Session};
use crate::{Source, Watch};

/// Changes what `oriel check`, its tool and the panel's Problems report.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// Checks to leave out.
    #[schemars(extend("items" = { "type": "string", "enum": Vec::from_iter(RULES.iter().map(|rule| rule.id)) }))]
    pub skip: Vec<String>,
    /// A call that is silent for this long is slow; 2,000 unless set.
    #[schemars(range(min = 1))]
    pub slow_ms: u64,
    /// A result of more tokens floods a context window; 25,000 unless set.
    #[schemars(range(min = 1))]
    pub result_tokens: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { skip: Vec::new(), slow_ms: 2000, result_tokens: 25_000 }
    }
}

/// One kind of fault in a recording: how it is found, described and fixed.
pub struct Rule {
    pub id: &'static str,
    severity: Severity,
    finds: &'static str,
    fix: &'static str,
    spec: Sections,
    /// Makes the check for one session.
    start: fn() -> Check,
}

type Check = Box<dyn FnMut(&Look<'_>, &mut Findings)>;

/// One event, and what was known before it.
struct Look<'a> {
    event: Event<'a>,
    /// The message. Null for any other event, and for a message that is cut or cannot be parsed.
    json: &'a Json<'a>,
    revision: Revision,
    session: &'a Session<'a>,
    known: &'a Known,
    schemas: &'a Schemas,
    settings: &'a Settings,
}

impl<'a> Look<'a> {
    fn params(&self) -> &'a Json<'a> {
        self.json.get("params")
    }

    fn result(&self) -> &'a Json<'a> {
        self.json.get("result")
    }

    /// The message, if it answers this method with a result.
    fn result_of(&self, method: &str) -> Option<Message<'a>> {
        let Event::Message(message @ Message { role: Role::Response(Some(call)), .. }) = self.event else {
            return None;
        };
        (&*call.method == method && self.result().is_object()).then_some(message)
    }

    /// The tools that this message lists, by name.
    fn listed_tools(&self) -> impl Iterator<Item = (&'a str, &'a Json<'a>)> + use<'a> {
        let tools = self.result_of("tools/list").map(|_| json::items(self.result().get("tools")));
        tools.into_iter().flatten().filter_map(|tool| Some((tool.get("name").as_str()?, tool)))
    }
}

/// Runs every rule that the settings do not skip, in one pass over the source's sessions.
pub fn check(source: &Source, settings: &Settings, watch: Watch<'_>) -> Result<Report> {
    let start = || {
        let chosen =
            RULES.iter().enumerate().filter(|(_, rule)| !settings.skip.iter().any(|id| id == rule.id));
        (Known::default(), chosen.map(|(index, rule)| (index, (rule.start)())).collect::<Vec<_>>())
    };
    let (mut known, mut checks) = start();
    let schemas = Schemas::default();
    let mut findings = Findings::new(source.since);
    source.read(watch, &mut |session, event| {
        let json = match event {
            Event::Message(message) => {
                let json = json::parse(message.text).filter(|_| !message.is_cut);
                findings.count_message(&message, json.is_some());
                json.unwrap_or_default()
            }
            _ => Json::Null,
        };
        let revision = known.revision_of(event, &json);
        let look = Look { event, json: &json, revision, session, known: &known, schemas: &schemas, settings };
        for (rule, check) in &mut checks {
            findings.rule = *rule;
            check(&look, &mut findings);
        }
        if let Event::End(_) = event {
            findings.end_session(session);
            (known, checks) = start();
        } else {
            known.learn(event, &json);
        }
        Ok(())
    })?;
    Ok(findings.into_report())
}
