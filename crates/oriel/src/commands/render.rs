mod summary;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use oriel_apps::image::{self, Difference};
use oriel_apps::{Asker, Interaction, Report};
use oriel_tool::Options;
use serde_json::{Value, json};

use super::call::json_argument;
use super::live_server::{CallSource, until_interrupted};
use super::project::{Project, block_on};
use crate::AtFault;
use crate::terminal::Output;

#[derive(clap::Args)]
#[command(
    after_help = "Each JSON may be @FILE. Exits 1 when the panel is at fault, and 2 when it could not be rendered."
)]
pub struct Render {
    /// A built HTML file
    #[arg(long, value_name = "FILE", group = "source")]
    panel_path: Option<String>,
    /// The panel's HTML itself
    #[arg(long, group = "source")]
    html: Option<String>,
    /// A page of a running dev server
    #[arg(long, value_name = "URL", group = "source")]
    panel_url: Option<String>,
    /// A name under "panels" in config; it is built first
    #[arg(long, value_name = "NAME", group = "source")]
    panel: Option<String>,
    /// Where the search for config starts
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    call: CallSource,
    /// The tool's result: its structuredContent, or all of it
    #[arg(long, value_name = "JSON")]
    fixture: Option<String>,
    /// What to do in the panel, as the tool interact takes it
    #[arg(long, value_name = "JSON")]
    steps: Option<String>,
    /// Standing answers to the panel's own calls
    #[arg(long, value_name = "JSON")]
    mocks: Option<String>,
    /// What the host grants [default: everything]
    #[arg(long, value_name = "JSON")]
    capabilities: Option<String>,
    /// Fields of hostContext
    #[arg(long, value_name = "JSON")]
    host_context: Option<String>,
    /// The resource's _meta.ui.csp, or off
    #[arg(long, value_name = "JSON")]
    csp: Option<String>,
    /// What --json holds [default: both]
    #[arg(long, value_parser = ["dom", "screenshot", "both"])]
    mode: Option<String>,
    /// [default: 800x600]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_viewport)]
    viewport: Option<Value>,
    /// [default: chromium]
    #[arg(long, value_parser = ["chromium", "jsdom"])]
    runner: Option<String>,
    /// [default: light]
    #[arg(long, value_parser = ["light", "dark"])]
    theme: Option<String>,
    /// How long --panel-url or a build may take
    #[arg(long, value_name = "DURATION", value_parser = super::parse_timeout)]
    timeout: Option<std::time::Duration>,
    /// Save the screenshot, and beside it those that steps ask for
    #[arg(long, value_name = "FILE.png")]
    out: Option<PathBuf>,
    /// Fail unless the screenshot looks like this one
    #[arg(long, value_name = "FILE.png")]
    expect: Option<PathBuf>,
    #[command(flatten)]
    reading: super::Reading,
}

impl Render {
    pub fn run(self) -> Result<()> {
        let options = Options { reveal: self.reading.reveal, ..Options::default() };
        let context = Project::from_env().open_with(options)?.context();
        let masker = context.masker();
        let interaction = self.interaction(&context)?;
        let read =
            |file: &PathBuf| std::fs::read(file).with_context(|| format!("cannot read {}", file.display()));
        let expected = self.expect.as_ref().map(read).transpose()?;
        let report = block_on(until_interrupted(self.render(&context, interaction)));
        let mut report = report.map_err(|error| anyhow!("{}", masker.mask_str(&format!("{error:#}"))))?;

        let screenshot = report.screenshot.take();
        let step_screenshots: Vec<_> = report.steps.iter_mut().map(|step| step.screenshot.take()).collect();
        let mut answer: Value = serde_json::from_str(&masker.mask_str(report.to_json()?.get()))?;
        for (index, png) in
            step_screenshots.into_iter().enumerate().filter_map(|(index, png)| Some((index, png?)))
        {
            if let Some(out) = &self.out {
                let file = out.with_extension(format!("step-{}.png", report.steps[index].step));
                write_file(&file, &BASE64_STANDARD.decode(&png)?)?;
            }
            answer["steps"][index]["screenshot"] = png.into();
        }
        if let Some(png) = screenshot {
            let bytes = BASE64_STANDARD.decode(&png)?;
            if let Some(out) = &self.out {
                write_file(out, &bytes)?;
            }
            if let Some(difference) =
                expected.map(|expected| self.compare(&bytes, &expected)).transpose()?.flatten()
            {
                (answer["ok"], answer["visualDifference"]) = (false.into(), difference.into());
            }
            answer["screenshot"] = png.into();
        }

        let mut out = Output::new();
        let printed = match self.reading.json {
            true => out.json(&answer),
            false => summary::print(&mut out, &answer, self.out.as_deref()),
        };
        let printed = printed.and_then(|()| out.flush());
        // The verdict stands even if nobody reads to the end.
        if answer["ok"] == true { printed } else { Err(AtFault.into()) }
    }

    async fn render(&self, context: &oriel_tool::Context, interaction: Interaction) -> Result<Report> {
        match self.call.server()? {
            Some((server, tool)) => {
                oriel_apps::render_from_server(context, interaction, Asker::Person, (&server, tool)).await
            }
            None => oriel_apps::render(context, interaction, Asker::Person).await,
        }
    }

    fn interaction(&self, context: &oriel_tool::Context) -> Result<Interaction> {
        let json = |flag: &str, argument: &Option<String>| {
            let value =
                argument.as_deref().map(json_argument).transpose().with_context(|| format!("--{flag}"))?;
            ensure!(value != Some(Value::Null), "--{flag} is empty");
            Ok(value)
        };
        let needs_screenshot = self.out.is_some() || self.expect.is_some();
        ensure!(
            !needs_screenshot
                || (self.mode.as_deref() != Some("dom") && self.runner.as_deref() != Some("jsdom")),
            "--out and --expect need a screenshot, which --mode dom and --runner jsdom do not take"
        );
        let is_known = self.call.call.is_some() || self.call.server()?.is_some();
        ensure!(
            is_known
                || [&self.panel_path, &self.html, &self.panel_url, &self.panel].iter().any(|it| it.is_some()),
            "give one of --panel-path, --html, --panel-url, --panel and --call, or --command or --url with --tool"
        );
        // With both a server and a dev server, the headers are the server's.
        let headers = super::live_server::filled_in(&self.call.headers)?;
        let headers = headers.iter().filter(|_| !self.call.has_url());
        let headers = headers.map(|line| line.split_once(':').context("write a header as 'Name: value'"));
        let mut request = oriel_apps::parse::<oriel_apps::Request>(
            "bad option",
            json!({
                "panelPath": self.panel_path.as_ref().map(|path| self.cwd.clone().unwrap_or_default().join(path)).map(std::path::absolute).transpose()?,
                "html": self.html,
                "panelUrl": self.panel_url,
                "panel": self.panel,
                "cwd": std::path::absolute(self.cwd.as_deref().unwrap_or(Path::new(".")))?,
                "call": self.call.recorded(context)?,
                "fixture": json("fixture", &self.fixture)?,
                "toolArgs": json("tool-args", &self.call.tool_args)?,
                "mocks": json("mocks", &self.mocks)?,
                "capabilities": json("capabilities", &self.capabilities)?,
                "hostContext": json("host-context", &self.host_context)?,
                "csp": if self.csp.as_deref() == Some("off") { Some("off".into()) } else { json("csp", &self.csp)? },
                "mode": self.mode,
                "viewport": self.viewport,
                "runner": self.runner,
                "headers": headers.collect::<Result<std::collections::BTreeMap<_, _>>>()?,
                "timeoutMs": self.timeout.map(|timeout| timeout.as_millis()),
            }),
        )?;
        if let Some(theme) = &self.theme {
            request.host_context.get_or_insert_default().insert("theme".into(), theme.as_str().into());
        }
        let steps = oriel_apps::parse("--steps", json("steps", &self.steps)?.unwrap_or(json!([])))?;
        Ok(Interaction { request, steps })
    }

    /// How the screenshot differs, in words.
    fn compare(&self, actual: &[u8], expected: &[u8]) -> Result<Option<String>> {
        let file = self.expect.as_deref().unwrap_or(Path::new(""));
        let difference =
            image::compare(actual, expected).with_context(|| format!("cannot use {}", file.display()))?;
        Ok(match difference {
            None => None,
            Some(Difference::Size { actual: (width, height), expected }) => Some(format!(
                "The screenshot is {width}x{height}, and {} is {}x{}.",
                file.display(),
                expected.0,
                expected.1
            )),
            Some(Difference::Pixels { count, total, picture }) => {
                let marked = self.out.as_deref().unwrap_or(file).with_extension("diff.png");
                write_file(&marked, &picture)?;
                Some(format!(
                    "{count} of {total} pixels differ from {}; {} marks them.",
                    file.display(),
                    marked.display()
                ))
            }
        })
    }
}

pub(super) fn write_file(file: &Path, bytes: &[u8]) -> Result<()> {
    let written =
        file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(file, bytes));
    written.with_context(|| format!("cannot write {}", file.display()))
}

fn parse_viewport(text: &str) -> Result<Value> {
    if text.starts_with(['{', '@']) {
        return json_argument(text);
    }
    let (width, height) = text.split_once(['x', 'X', ',']).context("write it as 800x600")?;
    Ok(json!({ "width": width.trim().parse::<u32>()?, "height": height.trim().parse::<u32>()? }))
}
