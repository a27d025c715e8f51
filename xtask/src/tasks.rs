//! Checks, tests, soaks and benchmarks.

use std::path::{self, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::shell::{all, cargo, command, npm_tool, root, run, run_all};
use crate::{bundle, setup};

/// Node's default leaves a core free, and so runs one file at a time on two.
const TEST_FLAGS: &[&str] = &["--test-timeout=180000", "--test-concurrency=2"];
/// One file at a time: each soak loads the whole machine.
const SOAK_FLAGS: &[&str] = &["--test-concurrency=1"];

pub fn lint() -> Result<()> {
    setup::npm_packages()?;
    run_all([
        rustfmt(&["--check"])?,
        cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]),
        npm_tool("biome", &["check", "--error-on-warnings"])?,
        npm_tool("tsc", &[])?,
        npm_tool("tsc", &["--project", "npm", "--noEmit"])?,
        npm_tool("tsc", &["--project", "web/panel"])?,
        npm_tool("tsc", &["--project", "web/host"])?,
        npm_tool("tsc", &["--project", "web/probe"])?,
        npm_tool("tsc", &["--project", "web/hook"])?,
        npm_tool("tsc", &["--project", "web/overlay"])?,
    ])
}

pub fn format() -> Result<()> {
    setup::npm_packages()?;
    run_all([rustfmt(&[])?, npm_tool("biome", &["check", "--write"])?])
}

/// Names every file, since `cargo fmt` does not follow the modules that `listed_modules!` declares.
fn rustfmt(flags: &[&str]) -> Result<Command> {
    let mut rustfmt = command("rustfmt", &["--edition=2024"]);
    rustfmt.args(flags);
    for folder in ["crates", "fuzz", "xtask"] {
        for entry in WalkDir::new(root().join(folder)) {
            let path = entry?.into_path();
            rustfmt.args(path.strip_prefix(root()).ok().filter(|it| it.extension() == Some("rs".as_ref())));
        }
    }
    Ok(rustfmt)
}

pub fn test_all() -> Result<()> {
    setup::for_tests()?;
    all([
        lint(),
        bundle::check(),
        run(&mut cargo(&["test", "--no-fail-fast"])),
        end_to_end(&files("tests", "", ".test.mjs")?),
    ])
}

pub fn test_matching(filter: &str) -> Result<()> {
    let files = files("tests", filter, ".test.mjs")?;
    if !files.is_empty() {
        setup::for_tests()?;
        return end_to_end(&files);
    }
    let listing = cargo(&["test", filter, "--", "--list"]).stderr(Stdio::inherit()).output()?;
    ensure!(listing.status.success(), "the Rust tests did not build");
    let found = String::from_utf8_lossy(&listing.stdout).lines().any(|line| line.ends_with(": test"));
    ensure!(found, "no file in tests/ and no Rust test has `{filter}` in its name");
    run(&mut cargo(&["test", "--no-fail-fast", filter]))
}

pub fn soak(filter: &str) -> Result<()> {
    let files = files("tests/soak", filter, ".mjs")?;
    ensure!(!files.is_empty(), "no file in tests/soak/ has `{filter}` in its name");
    setup::for_tests()?;
    node_test(&files, SOAK_FLAGS, release_binary()?)
}

pub fn bench(name: &str) -> Result<()> {
    let files = files("bench", name, ".mjs")?;
    ensure!(!files.is_empty(), "no file in bench/ has `{name}` in its name");
    setup::for_benchmarks()?;
    let binary = release_binary()?;
    all(files.iter().map(|file| run(npm_tool("node", &[file])?.env("ORIEL_BIN", &binary))))
}

fn end_to_end(files: &[String]) -> Result<()> {
    // With the test targets, features resolve as they do for `cargo test`, so one build serves both.
    run(&mut cargo(&["build", "--bins", "--tests"]))?;
    node_test(files, TEST_FLAGS, built_binary("debug"))
}

fn node_test(files: &[String], flags: &[&str], binary: PathBuf) -> Result<()> {
    ensure!(!files.is_empty(), "found no test files");
    run(npm_tool("node", &["--test", "--test-reporter=spec"])?
        .args(flags)
        .args(files)
        .env("ORIEL_BIN", binary))
}

pub fn release_binary() -> Result<PathBuf> {
    if let Some(binary) = env::var_os("ORIEL_BIN") {
        return path::absolute(binary).context("ORIEL_BIN is not a path");
    }
    run(&mut cargo(&["build", "--release"]))?;
    Ok(built_binary("release"))
}

fn built_binary(profile: &str) -> PathBuf {
    target_folder().join(profile).join("oriel").with_extension(env::consts::EXE_EXTENSION)
}

pub fn target_folder() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// The files directly in `folder` whose name holds `filter` and ends in `suffix`, relative to the root.
pub fn files(folder: &str, filter: &str, suffix: &str) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(root().join(folder)).with_context(|| format!("could not list {folder}/"))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.contains(filter) && name.ends_with(suffix) {
            found.push(format!("{folder}/{name}"));
        }
    }
    found.sort();
    Ok(found)
}
