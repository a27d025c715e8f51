//! Installs what tests and benchmarks need, inside the repository.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::shell::{command, npm, root, run};

pub fn for_tests() -> Result<()> {
    npm_packages()?;
    chromium()?;
    example_apps()?;
    python_packages("tests")
}

pub fn for_benchmarks() -> Result<()> {
    for_tests()?;
    python_packages("bench")
}

pub fn npm_packages() -> Result<()> {
    install_if_stale("package-lock.json", "node_modules", || run(&mut npm(&["ci"])))
}

/// Angular needs another TypeScript than the rest, so each example app with a lockfile has packages of its own.
fn example_apps() -> Result<()> {
    for entry in fs::read_dir(root().join("examples")).context("could not list examples/")? {
        let app = format!("examples/{}", entry?.file_name().display());
        let lockfile = format!("{app}/package-lock.json");
        if root().join(&lockfile).is_file() {
            install_if_stale(&lockfile, &format!("{app}/node_modules"), || {
                run(npm(&["ci", "--ignore-scripts"]).current_dir(root().join(&app)))
            })?;
        }
    }
    Ok(())
}

/// Where Chromium or Chrome is: `ORIEL_BROWSER`, on `PATH`, or where macOS keeps it.
pub fn installed_browser() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
        .into_iter()
        .flat_map(|name| env::split_paths(&path).map(move |folder| folder.join(name)));
    let on_macos = ["Chromium", "Google Chrome"]
        .map(|name| format!("/Applications/{name}.app/Contents/MacOS/{name}").into());
    env::var_os("ORIEL_BROWSER")
        .map(PathBuf::from)
        .or_else(|| on_path.chain(on_macos).find(|it| it.is_file()))
}

fn chromium() -> Result<()> {
    if installed_browser().is_some() {
        return Ok(());
    }
    let install = "as_root=$([ $(id -u) = 0 ] || echo sudo); $as_root apt-get update -qq && \
        $as_root apt-get install -qq --no-install-recommends chromium fonts-liberation";
    run(&mut command("sh", &["-c", install]))
        .context("tests need Chromium or Chrome: install one, or name it in ORIEL_BROWSER")
}

/// Installs `FOLDER/requirements.txt` in `target/venv/FOLDER`.
fn python_packages(folder: &str) -> Result<()> {
    let requirements = format!("{folder}/requirements.txt");
    let venv = format!("target/venv/{folder}");
    install_if_stale(&requirements, &venv, || {
        run(&mut command("python3", &["-m", "venv", "--clear", &venv]))?;
        let python = root().join(&venv).join("bin/python");
        run(&mut command(python, &["-m", "pip", "install", "--quiet", "--requirement", &requirements]))
    })
}

/// A finished install leaves in `folder` a copy of the list that it followed, and where it was made:
/// a venv does not survive a move.
fn install_if_stale(list: &str, folder: &str, install: impl FnOnce() -> Result<()>) -> Result<()> {
    let packages = fs::read_to_string(root().join(list)).with_context(|| format!("could not read {list}"))?;
    let wanted = format!("{}\n{packages}", root().display());
    let stamp = root().join(folder).join(".installed");
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    install()?;
    fs::write(&stamp, wanted).with_context(|| format!("could not write {}", stamp.display()))
}
