//! The `apps` group: `render_panel` and `interact`.

use oriel_tool::{Context, Group, Pane, Section, Tier, Tool};

use crate::config::{Apps, Panels};
use crate::{Asker, Interaction, Report, Request, render};

static GROUP: Group = Group {
    instructions: |context| {
        let tool = context.call_of("render_panel", serde_json::json!({}))?.tool;
        Some(format!("After editing an MCP Apps panel, check it with `{tool}` and read its findings first."))
    },
    ..Group::named("apps")
};

/// Both tools, and the `panels` and `apps` sections of config.
pub fn pane() -> Pane {
    let tools = [
        Tool::new("render_panel", "Render a panel", Tier::Action, &GROUP, |context, request: Request| {
            run(context, Interaction { request, steps: Vec::new() })
        }),
        Tool::new("interact", "Use a panel", Tier::Action, &GROUP, run),
    ];
    Pane {
        tools: tools
            .map(|tool| {
                tool.listed().stays_when_read_only().image_in("screenshot").image_in("steps/*/screenshot")
            })
            .into(),
        config: vec![Section::new::<Panels>("panels"), Section::new::<Apps>("apps")],
        ..Pane::default()
    }
}

async fn run(context: Context, interaction: Interaction) -> anyhow::Result<Report> {
    render(&context, interaction, Asker::Agent).await
}
