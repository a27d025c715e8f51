//! Builds the web bundles. They are committed, so that installing Oriel needs no Node.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::setup;
use crate::shell::{all, npm_tool, root, run};

/// Each Vite project, and the flat folder, inside the crate that embeds it, that holds its bundle.
const BUNDLES: &[(&str, &str)] = &[
    ("web/panel", "crates/server/bundle"),
    ("web/host", "crates/apps/bundle"),
    ("web/locator", "crates/browser/bundle"),
    ("web/probe", "crates/angular-live/bundle"),
    ("web/overlay", "crates/angular-live/overlay"),
    ("web/hook", "crates/angular-live/hook"),
    ("web/axe", "crates/angular-live/axe"),
];

pub fn write() -> Result<()> {
    setup::npm_packages()?;
    all(BUNDLES.iter().map(|(project, bundle)| build(project, &root().join(bundle))))
}

pub fn check() -> Result<()> {
    setup::npm_packages()?;
    all(BUNDLES.iter().map(|(project, bundle)| {
        let fresh = root().join("target/bundles").join(project);
        build(project, &fresh)?;
        ensure!(
            contents(&fresh)? == contents(&root().join(bundle))?,
            "{bundle} is not what {project} builds; run `cargo xtask bundle`"
        );
        Ok(())
    }))
}

fn build(project: &str, out: &Path) -> Result<()> {
    let args = ["build", project, "--logLevel=warn", "--emptyOutDir", "--outDir"];
    run(npm_tool("vite", &args)?.arg(out).env("NODE_ENV", "production"))
}

fn contents(folder: &Path) -> Result<BTreeMap<OsString, Vec<u8>>> {
    let files = fs::read_dir(folder).with_context(|| format!("could not list {}", folder.display()))?;
    files.map(|file| Ok(file.and_then(|file| Ok((file.file_name(), fs::read(file.path())?)))?)).collect()
}
