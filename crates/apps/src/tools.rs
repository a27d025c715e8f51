//! The `apps` group of tools.

use anyhow::Result;
use oriel_recordings::Servers;
use oriel_tool::{CONFIG_FILE, Context, Group, Pane, Section, Tier, Tool};
use serde_json::json;
use serde_json::value::RawValue;

use crate::config::{Apps, Panels};
use crate::host::List;
use crate::request::FromServer;
use crate::{Asker, Interaction, Request, render, render_from_server};

const FROM_SERVER: &str = "render_from_server";

static GROUP: Group = Group {
    instructions: |context| {
        let tool = match context.call_of("render_panel", json!({}))?.tool {
            own @ "render_panel" => format!("`{own}`"),
            gateway => format!("`render_panel`, through `{gateway}`,"),
        };
        Some(format!("After editing an MCP Apps panel, check it with {tool} and read its findings first."))
    },
    ..Group::named("apps")
};

/// The tools, and the `panels` and `apps` sections of config.
pub fn pane() -> Pane {
    let mocked = [
        Tool::new("render_panel", "Render a panel", Tier::Action, &GROUP, |context, request: Request| {
            run(context, Interaction { request, steps: Vec::new() })
        }),
        Tool::new("interact", "Use a panel", Tier::Action, &GROUP, run),
    ];
    let real =
        Tool::new(FROM_SERVER, "Use a panel with its server", Tier::Destructive, &GROUP, run_from_server);
    let tools = mocked.map(|tool| tool.listed().stays_when_read_only()).into_iter().chain([real]);
    Pane {
        tools: tools.map(|tool| tool.image_in("screenshot").image_in("steps/*/screenshot")).collect(),
        config: vec![Section::new::<Panels>("panels"), Section::new::<Apps>("apps")],
        ..Pane::default()
    }
}

async fn run(context: Context, interaction: Interaction) -> Result<Box<RawValue>> {
    let mut report = render(&context, interaction, Asker::Agent).await?;
    if !report.activity.get(List::UnmappedToolCalls).is_empty()
        && let Some(call) =
            context.mention(FROM_SERVER, json!({ "server": "NAME", "tool": "TOOL", "steps": [] }))
    {
        report.notes.push(format!(
            "To let the real server answer, add \"servers\": {{\"NAME\": {{\"command\": …, \"args\": […]}}}} to \
             {CONFIG_FILE}, and call {call}."
        ));
    }
    Ok(report.to_json()?)
}

async fn run_from_server(
    context: Context,
    FromServer { server, tool, request, steps }: FromServer,
) -> Result<Box<RawValue>> {
    let server = Servers::find(&context, &server)?;
    let interaction = Interaction { request, steps };
    Ok(render_from_server(&context, interaction, Asker::Agent, (&server, &tool)).await?.to_json()?)
}
