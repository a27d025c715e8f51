use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use oriel_apps::host::is_whole_result;
use oriel_apps::{Live, Recorded};
use oriel_mask::Masker;
use oriel_store::Store;
use oriel_tool::Options;
use oriel_tool::json::{Path, Step};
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
        let masker = context.masker();
        let result = match (self.source.server()?, self.source.call) {
            (Some((server, tool)), _) => {
                let arguments = self.source.tool_args.as_deref().map_or(Ok(json!({})), json_argument)?;
                let arguments = oriel_apps::parse("--tool-args", arguments)?;
                block_on(until_interrupted(async {
                    let live = Live::connect(&server).await?;
                    let result = live.result(tool, &arguments).await;
                    live.close().await;
                    result
                }))
            }
            (None, Some(id)) => {
                Recorded::load(&Store::open(context.home().clone(), Masker::off())?, id)?.result()
            }
            (None, None) => bail!("give --command or --url with --tool, or --call"),
        };
        let result = result.map_err(|error| anyhow!("{}", masker.mask_str(&format!("{error:#}"))))?;

        let has_failed = result["isError"] == true;
        if has_failed {
            let texts =
                result["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
            tell(&format!("The tool failed: {}", masker.mask_str(&texts.collect::<Vec<_>>().join("\n"))));
        }
        let fixture = match result.get("structuredContent").filter(|it| !it.is_null()) {
            _ if self.full => result,
            _ if has_failed => return refuse("Nothing was written; --full keeps a failed result."),
            None => {
                return refuse(
                    "The result has no structuredContent, so nothing was written; --full keeps all of it.",
                );
            }
            // Bare, this would be read back as something else.
            Some(data) if !data.is_object() || is_whole_result(data) => json!({ "structuredContent": data }),
            Some(data) => data.clone(),
        };
        self.write(&fixture, masker)
    }

    fn write(&self, fixture: &Value, masker: &Masker) -> Result<()> {
        let masked: Value = serde_json::from_str(&masker.mask_str(&fixture.to_string()))?;
        let text = format!("{masked:#}\n");
        match &self.out {
            Some(file) => {
                super::render::write_file(file, text.as_bytes())?;
                tell(&format!("Wrote {}.", file.display()));
            }
            None => std::io::Write::write_all(&mut terminal::json_stream(), text.as_bytes())
                .context("cannot print")?,
        }
        let paths = changed(fixture, &masked, Path::default());
        if !paths.is_empty() {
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

/// Paths are spelled with the masked keys.
fn changed(original: &Value, masked: &Value, at: Path) -> Vec<String> {
    match (original, masked) {
        _ if original == masked => Vec::new(),
        (Value::Object(original), Value::Object(masked)) => (masked.iter())
            .flat_map(|(key, value)| {
                changed(original.get(key).unwrap_or_default(), value, at.with(Step::Key(key.clone())))
            })
            .collect(),
        (Value::Array(original), Value::Array(masked)) => (original.iter().zip(masked).enumerate())
            .flat_map(|(index, (old, new))| changed(old, new, at.with(Step::Index(index))))
            .collect(),
        _ => vec![at.to_string()],
    }
}
