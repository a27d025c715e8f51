use anyhow::{Result, ensure};
use oriel_tool::{Context, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::{Answer, Page};
use super::scan;
use crate::Model;
use crate::lint::{Group, RULES, Settings, Severity};

pub fn tools() -> Vec<Tool> {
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
        scan("analog_lint", "Lint an Analog app", |context, model, it: AnalogLint| {
            super::analog::apps(model)?;
            it.narrowed.answer(context, model, &[Group::Analog])
        })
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

/// Faults in Analog's pages, endpoints, content and config, each with a fix.
#[derive(Deserialize, JsonSchema)]
struct AnalogLint {
    #[serde(flatten)]
    narrowed: Narrowed,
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
        let ids: Vec<_> =
            RULES.iter().filter(|rule| groups.contains(&rule.group)).map(|rule| rule.id).collect();
        if let Some(rule) = &self.rule {
            ensure!(ids.contains(&rule.as_str()), "\"{rule}\" is not one of the rules: {}", ids.join(", "));
        }
        let mut findings = context.config().section::<Settings>().check(model, groups)?;
        findings.retain(|it| {
            self.rule.iter().all(|rule| *rule == it.rule)
                && self.severity.is_none_or(|severity| severity == it.severity)
                && self.file.iter().all(|file| it.location.iter().any(|at| at.file.contains(file)))
        });
        Ok(self.page.of("findings", findings))
    }
}
