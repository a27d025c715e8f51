use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use oriel_apps::host::{failure, is_whole_result};
use oriel_apps::{Live, Recorded};
use oriel_mask::MASK;
use oriel_tool::Options;
use oriel_tool::json::{Path, Step};
use oriel_wire::raw::{members, parse};
use serde_json::{Value, json};

use super::call::json_argument;
use super::live_server::{CallSource, until_interrupted};
use super::project::{Project, block_on};
use crate::AtFault;
use crate::terminal::{self, counted, tell};

#[derive(clap::Args)]
pub struct CaptureFixture {
    #[command(flatten)]
    source: CallSource,
    /// The file to write [default: print it]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Keep the whole result, not only its structuredContent
    #[arg(long)]
    full: bool,
    /// Keep secrets instead of masking them
    #[arg(long)]
    reveal: bool,
}

impl CaptureFixture {
    pub fn run(self) -> Result<()> {
        let context =
            Project::from_env().open_with(Options { reveal: self.reveal, ..Options::default() })?.context();
        let arguments = self.source.tool_args.as_deref().map_or(Ok(json!({})), json_argument)?;
        let masker = context.masker().knowing(context.masker().secrets_in(&arguments.to_string()).into());
        let text = self
            .result(&context, arguments)
            .map_err(|error| anyhow!("{}", masker.mask_str(&format!("{error:#}"))))?;
        let members = members(&text);
        let member = |key: &str| members.get(key).map(|it| it.get()).filter(|&it| it != "null");
        // A large result is parsed only if it has to be.
        let outcome = Ok(if member("isError").is_some() { parse(&text)? } else { Value::Null });
        let failure =
            failure(&outcome).inspect(|words| tell(&format!("The tool failed: {}", masker.mask_str(words))));
        let fixture = match member("structuredContent") {
            _ if self.full => text.clone(),
            _ if failure.is_some() => return refuse("Nothing was written; --full keeps a failed result."),
            None => {
                return refuse(
                    "The result has no structuredContent, so nothing was written; --full keeps all of it.",
                );
            }
            // Bare, this would be read back as something else.
            Some(data) if !data.starts_with('{') || is_whole_result(&parse(data)?) => {
                format!(r#"{{"structuredContent":{data}}}"#)
            }
            Some(data) => data.into(),
        };
        self.write(&masker.mask_str(&fixture))
    }

    /// The CallToolResult, as JSON.
    fn result(&self, context: &oriel_tool::Context, arguments: Value) -> Result<String> {
        let (server, tool) = match (self.source.server()?, self.source.recorded(context)?) {
            (Some(live), _) => live,
            (None, Some(id)) => {
                let recorded = Recorded::load(&oriel_traffic::tools::store(context)?, id)?;
                return Ok(recorded.exact_result()?.into());
            }
            (None, None) => bail!("give --command or --url with --tool, or --call"),
        };
        let arguments = oriel_apps::parse("--tool-args", arguments)?;
        block_on(until_interrupted(async {
            let live = Live::connect(&server, context.masker()).await?;
            let result = live.result(tool, &arguments).await;
            live.close().await;
            result
        }))
    }

    fn write(&self, masked: &str) -> Result<()> {
        let text = terminal::indented(masked);
        match &self.out {
            Some(file) => {
                super::render::write_file(file, text.as_bytes())?;
                tell(&format!("Wrote {}.", file.display()));
            }
            None => std::io::Write::write_all(&mut terminal::json_stream(), text.as_bytes())
                .context("cannot print")?,
        }
        if masked.contains(MASK) && !self.reveal {
            let paths = masked_paths(&parse(masked)?, Path::default());
            tell(&format!(
                "Masked {} (--reveal keeps them): {}",
                counted(paths.len() as u64, "value"),
                paths.join(", ")
            ));
        }
        Ok(())
    }
}

fn refuse(why: &str) -> Result<()> {
    tell(why);
    Err(AtFault.into())
}

fn masked_paths(value: &Value, at: Path) -> Vec<String> {
    match value {
        Value::Object(members) => (members.iter())
            .flat_map(|(key, value)| {
                let at = at.with(Step::Key(key.clone()));
                if key.contains(MASK) { vec![at.to_string()] } else { masked_paths(value, at) }
            })
            .collect(),
        Value::Array(items) => (items.iter().enumerate())
            .flat_map(|(index, item)| masked_paths(item, at.with(Step::Index(index))))
            .collect(),
        Value::String(text) if text.contains(MASK) => vec![at.to_string()],
        _ => Vec::new(),
    }
}
