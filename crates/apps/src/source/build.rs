//! A panel's `buildCommand`.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use oriel_os::Tree;
use regex::Regex;
use tokio::process::Command;

const OUTPUT_BYTES: u64 = 12_000;

static COLOUR: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").ok());

/// Ends a build that has timed out or been cancelled, with everything that it started.
struct Unfinished(Option<Tree>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        if let Some(tree) = &self.0 {
            tree.kill();
        }
    }
}

/// The error holds the build's output.
pub async fn run(command: &str, folder: &Path, limit: Duration) -> Result<()> {
    // Not a pipe, which a daemon that the build leaves behind would hold open.
    let mut output = tempfile::tempfile()?;
    let mut shell = oriel_os::shell(command);
    Tree::detach(&mut shell).current_dir(folder);
    shell.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let mut child = Command::from(shell).kill_on_drop(true).spawn().context("cannot start the build")?;
    let mut unfinished = Unfinished(child.id().map(Tree::of).transpose().context("cannot watch the build")?);
    let how = match tokio::time::timeout(limit, child.wait()).await {
        Ok(status) => {
            unfinished.0 = None;
            match status? {
                status if status.success() => return Ok(()),
                status => format!("failed ({status})"),
            }
        }
        Err(_) => format!("timed out after {} ms", limit.as_millis()),
    };
    drop(unfinished);

    let skipped = output.metadata()?.len().saturating_sub(OUTPUT_BYTES);
    let mut bytes = Vec::new();
    output.seek(SeekFrom::Start(skipped))?;
    output.take(OUTPUT_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let (which, text) = match skipped {
        0 => ("Its output", &*text),
        _ => ("The end of its output", text.split_once('\n').map_or(&*text, |(_, whole_lines)| whole_lines)),
    };
    let text = COLOUR.as_ref().map_or(text.into(), |colour| colour.replace_all(text, ""));
    bail!("the build `{command}` {how}, so nothing was rendered. {which}:\n{}", text.trim_end())
}
