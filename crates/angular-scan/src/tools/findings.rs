use anyhow::{Result, ensure};
use oriel_tool::{Context, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::page::{Answer, Page};
use super::{scan, scan_with_live};
use crate::Model;
use crate::lint::{Finding, Group, RULES, Settings, Severity, live};

pub fn tools(rules: live::Listing) -> Vec<Tool> {
    vec![
        scan("lint_source", "Lint the source", |context, model, it: LintSource| {
            it.narrowed.answer(context, model, it.only.as_deref().unwrap_or(&Group::ALL))
        })
        .listed(),
        scan("scan_templates", "Lint templates", |context, model, it: ScanTemplates| {
            it.narrowed.answer(context, model, &[Group::Templates])
        }),
        scan("scan_pipe_usage", "Lint the use of pipes", |context, model, it: ScanPipeUsage| {
            it.narrowed.answer(context, model, &[Group::Pipes])
        }),
        scan_with_live(
            "analog_lint",
            "Lint an Analog app",
            |it: &AnalogLint| Some(("analog_lint_live", json!({ "page": it.live_page }))),
            move |context, model, it, live| {
                analog_lint(context, model, it, live, &live::ids_of(rules, "analog_lint"))
            },
        )
        .listed(),
    ]
}

/// Faults in templates, pipes and routes, found in source, errors first, each with file:line and a fix.
#[derive(Deserialize, JsonSchema)]
struct LintSource {
    only: Option<Vec<Group>>,
    #[serde(flatten)]
    narrowed: Narrowed,
}

/// Faults in inline and external templates, errors first, each with file:line and a fix.
#[derive(Deserialize, JsonSchema)]
struct ScanTemplates {
    #[serde(flatten)]
    narrowed: Narrowed,
}

/// Pipes that are used in a slow or stale way, each with file:line and a fix.
#[derive(Deserialize, JsonSchema)]
struct ScanPipeUsage {
    #[serde(flatten)]
    narrowed: Narrowed,
}

/// Faults in Analog's pages, endpoints, content and config, and in the running app if there is one, each with a fix.
#[derive(Deserialize, JsonSchema)]
struct AnalogLint {
    #[serde(rename = "page")]
    live_page: Option<String>,
    #[serde(flatten)]
    narrowed: Narrowed,
}

fn analog_lint(
    context: &Context,
    model: &Model,
    arguments: AnalogLint,
    live: Result<Value>,
    live_rules: &[&str],
) -> Result<Answer> {
    super::analog::apps(model)?;
    let live = match live {
        Err(error) if arguments.live_page.is_none() => {
            json!({ "findings": [], "unchecked": [{ "rules": live_rules, "why": error.to_string() }] })
        }
        live => live?,
    };
    let found = Vec::deserialize(&live["findings"])?;
    let answer = arguments.narrowed.answer_with(context, model, &[Group::Analog], live_rules, found)?;
    Ok(answer.with_any("unchecked", live["unchecked"].as_array().map_or(&[][..], Vec::as_slice)))
}

#[derive(Deserialize, JsonSchema)]
struct Narrowed {
    rule: Option<String>,
    /// Part of a path.
    file: Option<String>,
    severity: Option<Severity>,
    #[serde(flatten)]
    page: Page,
}

impl Narrowed {
    fn answer(&self, context: &Context, model: &Model, groups: &[Group]) -> Result<Answer> {
        self.answer_with(context, model, groups, &[], Vec::new())
    }

    fn answer_with(
        &self,
        context: &Context,
        model: &Model,
        groups: &[Group],
        live_rules: &[&str],
        live: Vec<Finding>,
    ) -> Result<Answer> {
        let ids = RULES.iter().filter(|rule| groups.contains(&rule.group)).map(|rule| rule.id);
        let ids: Vec<_> = ids.chain(live_rules.iter().copied()).collect();
        if let Some(rule) = &self.rule {
            ensure!(ids.contains(&rule.as_str()), "\"{rule}\" is not one of the rules: {}", ids.join(", "));
        }
        let mut findings = context.config().section::<Settings>().check(model, groups)?;
        findings.extend(live);
        findings.sort();
        findings.retain(|it| {
            self.rule.iter().all(|rule| *rule == it.rule)
                && self.severity.is_none_or(|severity| severity == it.severity)
                && self.file.iter().all(|file| it.location.iter().any(|at| at.file.contains(file)))
        });
        Ok(self.page.of("findings", findings))
    }
}
