//! The `source` and `analog` groups.

mod findings;
mod page;

use std::sync::Arc;

use anyhow::Result;
use oriel_tool::{Context, Group, Pane, Section, Tier, Tool};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::page::Answer;
use crate::{Model, Workspace, detect, lint};

oriel_tool::listed_modules! {
    /// In the order of `tools/list`.
    const TOOLS: &[fn() -> Vec<Tool>] = tools in [
        routes,
        scans,
        analog,
        nitro,
    ];
}

/// The tools that read source. They apply in an Angular project.
pub static SOURCE: Group = Group {
    name: "source",
    applies: |context| detect::is_angular(context.root()),
    instructions: |context| {
        let advice = "The scan_ tools read this Angular project's source as it is now, following imports; prefer them to text search.";
        Some(refusal(context).unwrap_or_else(|| advice.into()))
    },
    warning: refusal,
};

/// The `analog_` tools that read source. They apply where the workspace depends on Analog.
pub static ANALOG: Group =
    Group { applies: |context| detect::uses_analog(context.root()), ..Group::named("analog") };

fn refusal(context: &Context) -> Option<String> {
    detect::require_angular(context.root())
        .err()
        .map(|error| format!("{error} Until then the source tools refuse."))
}

/// The tools of both groups, and the `lint` section of config.
pub fn pane(live: lint::live::Listing) -> Pane {
    Pane {
        tools: TOOLS.iter().flat_map(|tools| tools()).chain(findings::tools(live)).collect(),
        config: vec![
            Section::new::<lint::Settings>("lint")
                .amended(move |schema| lint::live::add_switches(live, schema)),
        ],
        ..Pane::default()
    }
}

/// The project's warm state. Fails for a folder that is not an Angular project.
pub fn workspace(context: &Context) -> Result<Arc<Workspace>> {
    context.service(|| Workspace::open(context.root()))
}

/// A tool that reads the model. Its answer names what was skipped.
fn scan<A: DeserializeOwned + JsonSchema + Send + 'static>(
    name: &'static str,
    title: &'static str,
    answer: fn(&Context, &Model, A) -> Result<Answer>,
) -> Tool {
    Tool::blocking(name, title, Tier::Read, group_of(name), move |context, arguments| {
        read(context, |model| answer(context, model, arguments))
    })
}

/// A scan that first calls a live tool, if `ask` names one, and gets its outcome as well.
fn scan_with_live<A: DeserializeOwned + JsonSchema + Send + 'static>(
    name: &'static str,
    title: &'static str,
    ask: fn(&A) -> Option<(&'static str, Value)>,
    answer: impl Fn(&Context, &Model, A, Result<Value>) -> Result<Answer> + Copy + Send + Sync + 'static,
) -> Tool {
    Tool::new(name, title, Tier::Read, group_of(name), move |context, arguments: A| async move {
        let live = match ask(&arguments) {
            Some((tool, given)) => {
                context.call(tool, given).await.and_then(|text| Ok(serde_json::from_str(&text)?))
            }
            None => Ok(Value::Null),
        };
        tokio::task::spawn_blocking(move || read(&context, |model| answer(&context, model, arguments, live)))
            .await?
    })
}

fn group_of(name: &str) -> &'static Group {
    if name.starts_with("analog_") { &ANALOG } else { &SOURCE }
}

fn read(context: &Context, answer: impl FnOnce(&Model) -> Result<Answer> + Send) -> Result<Answer> {
    workspace(context)?.read(|model| {
        let answer = answer(model)?;
        // A reason quotes source, and some tools mask their own rows only.
        let mut skipped = model.skipped();
        skipped.iter_mut().for_each(|it| it.reason = context.masker().mask_str(&it.reason).into_owned());
        Ok(answer.with_any("skipped", &skipped))
    })
}
