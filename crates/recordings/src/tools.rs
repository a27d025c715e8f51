//! What agents use of this crate. The tools are in the `traffic` group.

use anyhow::{Result, ensure};
use oriel_tool::{Context, Pane, Section, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::replay::{Chosen, replay_in_project};
use crate::Source;

oriel_tool::listed_modules! {
    /// In the order of `tools/list`.
    const TOOLS: &[fn() -> Tool] = tool in [
        check,
        replay,
        diff,
    ];
}

/// The `check`, `replay` and `diff` tools, and the `check` and `servers` sections of config.
pub fn pane() -> Pane {
    Pane {
        // A source masks what it hands on.
        tools: TOOLS.iter().map(|tool| tool().masks_itself()).collect(),
        config: vec![
            Section::new::<crate::check::Settings>("check"),
            Section::new::<crate::Servers>("servers"),
        ],
        ..Pane::default()
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum SessionName {
    Id(i64),
    Text(String),
}

impl SessionName {
    fn source(&self, context: &Context) -> Result<Source> {
        match self {
            Self::Id(id) => Source::in_project(context, Some(&id.to_string())),
            Self::Text(text) => Source::in_project(context, Some(text)),
        }
    }
}

/// Reports progress to the caller, and stops when it has left.
fn watch(context: &Context) -> impl Fn(u64, u64) -> Result<()> + Sync {
    let reported = std::sync::atomic::AtomicU64::new(0);
    move |done, total| {
        ensure!(!context.is_cancelled(), "cancelled");
        let percent = (done * 100).checked_div(total).unwrap_or(0);
        if reported.fetch_max(percent, std::sync::atomic::Ordering::Relaxed) < percent {
            context.report_progress(percent as f64, Some(100.0), "reading");
        }
        Ok(())
    }
}
