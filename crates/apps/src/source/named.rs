//! A panel by its name in the nearest config file that has it.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use oriel_tool::json::Typed;
use oriel_tool::{CONFIG_FILE, Context};
use serde_json::Value;

use crate::config::{Panel, Panels};
use crate::parse;

/// Another tool's file, whose other keys are not Oriel's to judge.
const INSPECT_TOOLS_FILE: &str = ".inspect-tools.json";

pub struct Named {
    pub panel: Panel,
    /// The config file's.
    pub folder: PathBuf,
}

/// Files are read anew each time, so an edit needs no restart.
pub fn find(context: &Context, name: &str, cwd: &Path) -> Result<Named> {
    let mut names = Vec::new();
    for file in files(context, cwd) {
        let Panels(mut panels) = panels_in(context, &file)?;
        if let Some(mut panel) = panels.remove(name) {
            let folder = file.parent().unwrap_or(cwd).to_owned();
            for value in [&mut panel.fixture, &mut panel.mocks].into_iter().flatten() {
                if let Value::String(path) = value {
                    let file = folder.join(path);
                    *value = read_json(&file)?;
                    ensure!(!value.is_null(), "{} is empty", file.display());
                }
            }
            return Ok(Named { panel, folder });
        }
        names.extend(panels.into_keys());
    }
    let others =
        if names.is_empty() { "there are none".into() } else { format!("there are {}", names.join(", ")) };
    bail!(
        "found no panel \"{name}\" under \"panels\" in {CONFIG_FILE} or {INSPECT_TOOLS_FILE}, from {} upward; {others}",
        cwd.display()
    )
}

/// The `url` of every panel in config.
pub fn urls(context: &Context, cwd: &Path) -> Result<Vec<String>> {
    let mut urls = Vec::new();
    for file in files(context, cwd) {
        urls.extend(panels_in(context, &file)?.0.into_values().filter_map(|panel| panel.url));
    }
    Ok(urls)
}

/// A file named with `--config` stands in for the root's own.
fn files(context: &Context, cwd: &Path) -> Vec<PathBuf> {
    let chosen = context.config().file();
    let own = |folder: &Path| match chosen {
        Some(chosen) if folder == context.root() => chosen.to_owned(),
        _ => folder.join(CONFIG_FILE),
    };
    let upward = cwd.ancestors().flat_map(|folder| [own(folder), folder.join(INSPECT_TOOLS_FILE)]);
    let outside = chosen.filter(|_| !cwd.starts_with(context.root())).map(Path::to_owned);
    upward.chain(outside).filter(|file| file.is_file()).collect()
}

fn panels_in(context: &Context, file: &Path) -> Result<Panels> {
    if !file.ends_with(INSPECT_TOOLS_FILE) {
        return Ok(Panels::clone(&context.read_config(file)?.section()));
    }
    let panels = read_json(file)?.get("panels").cloned().unwrap_or_else(|| Value::Object(Default::default()));
    parse("panels", panels).with_context(|| format!("cannot use {}", file.display()))
}

fn read_json(file: &Path) -> Result<Value> {
    let read = || Typed::data(&oriel_os::text::read(file)?);
    read().with_context(|| format!("cannot use {}", file.display()))
}
