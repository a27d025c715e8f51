//! Rules, and what they find. Route rules see only a [`RouteTree`], so they serve a running page too.

pub mod live;
mod output;
mod rules;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
pub use oriel_tool::Severity;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

pub use self::output::{reference, sarif};
pub use self::rules::RULES;
use crate::analog::App;
use crate::eval::Term;
use crate::files::File;
use crate::model::View;
use crate::routes::{Entry, RouteTree};
use crate::{Location, Model};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Templates,
    Pipes,
    Routes,
    Analog,
}

impl Group {
    /// In the order of the rule reference.
    pub const ALL: [Self; 4] = [Self::Templates, Self::Pipes, Self::Routes, Self::Analog];

    /// As arguments and SARIF rule ids spell it.
    pub fn name(self) -> &'static str {
        ["templates", "pipes", "routes", "analog"][self as usize]
    }
}

/// One check, with the words that the rule reference and SARIF give for it.
pub struct Rule {
    pub id: &'static str,
    pub group: Group,
    pub severity: Severity,
    pub finds: &'static str,
    pub fix: &'static str,
    check: Check,
}

enum Check {
    Template(fn(&View, &mut Report)),
    Project(fn(&Model, &mut Report)),
    Routes(fn(&RouteTree, &[Entry], &mut Report)),
    Analog(for<'p> fn(&Model<'p>, &App<'p>, &mut Report)),
    /// It needs a running page, so a live tool checks it and calls [`Settings::finding`].
    Live,
}

/// One breach of a rule. Findings sort by severity, the worst first, and then by place.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(flatten)]
    pub location: Option<Location>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    pub rule: String,
    pub message: String,
    pub fix: String,
}

/// Changes what `oriel lint` and the lint tools report.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// `false` switches a rule off.
    #[schemars(schema_with = "rule_switches")]
    rules: BTreeMap<String, bool>,
    /// A JSON Schema for the front matter of Analog's content.
    content_schema: Option<serde_json::Map<String, serde_json::Value>>,
}

fn rule_switches(_: &mut SchemaGenerator) -> Schema {
    let ids = RULES.iter().map(|rule| rule.id);
    let switches: serde_json::Map<_, _> =
        ids.map(|id| (id.into(), serde_json::json!({ "type": "boolean" }))).collect();
    json_schema!({ "type": "object", "properties": switches, "additionalProperties": false })
}

struct Report<'a> {
    rule: &'static Rule,
    root: &'a str,
    content_schema: Option<&'a jsonschema::Validator>,
    findings: &'a mut Vec<Finding>,
}

impl Rule {
    fn finding(&self, location: Option<Location>, message: String) -> Finding {
        let Self { id, severity, fix, .. } = *self;
        Finding { severity, location, column: None, rule: id.into(), message, fix: fix.into() }
    }
}

impl Finding {
    /// For a case in which the rule's own fix would be wrong.
    fn fix_by(&mut self, fix: Option<String>) {
        if let Some(fix) = fix {
            self.fix = fix;
        }
    }
}

impl Report<'_> {
    fn add(&mut self, location: Option<Location>, message: impl Into<String>) -> &mut Finding {
        self.findings.push_mut(self.rule.finding(location, message.into()))
    }

    fn at(&mut self, file: &File, offset: u32, message: impl Into<String>) -> &mut Finding {
        let location =
            Location { file: crate::paths::relative(&file.path, self.root), line: file.line(offset) };
        let finding = self.add(Some(location), message);
        finding.column = Some(file.column(offset));
        finding
    }

    fn at_term(&mut self, term: &Term, message: impl Into<String>) {
        self.at(term.file(), term.expr.span.start, message);
    }

    fn in_view(&mut self, view: &View, at: usize, message: impl Into<String>) -> &mut Finding {
        self.at(view.file, view.offset(at), message)
    }

    fn on(&mut self, entry: &Entry, message: String) -> &mut Finding {
        self.add(entry.route.location.clone(), message)
    }
}

impl Settings {
    /// A rule is on unless config sets it to `false`.
    pub fn is_on(&self, rule: &str) -> bool {
        self.rules.get(rule) != Some(&false)
    }

    fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        RULES.iter().filter(|rule| self.is_on(rule.id))
    }

    /// `None` if the rule is switched off.
    pub fn finding(&self, rule: &str, location: Option<Location>, message: String) -> Option<Finding> {
        Some(self.rules().find(|it| it.id == rule)?.finding(location, message))
    }

    /// The route rules alone, for a tree from anywhere. Errors first.
    pub fn check_routes(&self, tree: &RouteTree) -> Vec<Finding> {
        let (entries, mut findings) = (tree.entries(), Vec::new());
        for rule in self.rules() {
            if let Check::Routes(check) = rule.check {
                check(
                    tree,
                    &entries,
                    &mut Report { rule, root: "", content_schema: None, findings: &mut findings },
                );
            }
        }
        ordered(findings)
    }

    /// Errors first.
    pub fn check(&self, model: &Model, groups: &[Group]) -> Result<Vec<Finding>> {
        let mut findings = self.check_source(model, groups)?;
        if groups.contains(&Group::Routes) {
            findings.extend(model.routing().apps.iter().flat_map(|tree| self.check_routes(tree)));
        }
        Ok(ordered(findings))
    }

    /// The rules that need more than a route tree, in no order.
    pub fn check_source(&self, model: &Model, groups: &[Group]) -> Result<Vec<Finding>> {
        let schema = self.content_schema.clone().map(|schema| {
            jsonschema::validator_for(&schema.into()).map_err(|error| anyhow::anyhow!("{error}"))
        });
        let schema = schema.transpose().context("lint.contentSchema is not a JSON Schema")?;
        let mut findings = Vec::new();
        for rule in self.rules().filter(|rule| groups.contains(&rule.group)) {
            let report = &mut Report {
                rule,
                root: model.files.root,
                content_schema: schema.as_ref(),
                findings: &mut findings,
            };
            match rule.check {
                Check::Template(check) => model.distinct_views().for_each(|view| check(view, report)),
                Check::Project(check) => check(model, report),
                Check::Analog(check) => model.analog_apps().iter().for_each(|app| check(model, app, report)),
                Check::Routes(_) | Check::Live => {}
            }
        }
        Ok(findings)
    }
}

/// Errors first. A list of routes that is mounted twice is reported once.
pub fn ordered(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort();
    findings.dedup_by(|a, b| {
        let is_same_place =
            a.location.is_some() && (&a.rule, &a.location, a.column) == (&b.rule, &b.location, b.column);
        let without_paths =
            |it: &Finding| it.message.split(' ').filter(|word| !word.starts_with('/')).collect::<String>();
        is_same_place && without_paths(a) == without_paths(b)
    });
    findings
}
