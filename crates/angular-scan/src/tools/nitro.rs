//! What an Analog app's server is set up with, and its cache.

use std::path::Path;

use anyhow::{Result, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::analog::{apps, list};
use super::page::{Answer, list_arguments};
use super::{ANALOG, scan, workspace};
use crate::analog::App;
use crate::{Model, files, paths};

const CACHE_FOLDERS: [&str; 3] = [".nitro/cache", "dist/.nitro/cache", ".data/cache"];
const ENV_FILES: [&str; 4] = [".env", ".env.local", ".env.development", ".env.production"];

pub fn tools() -> Vec<Tool> {
    vec![
        scan("analog_scan_nitro", "List Nitro's plugins, tasks and caches", scan_nitro),
        scan("analog_scan_runtime_config", "Show Analog's runtime config", scan_runtime_config),
        Tool::blocking(
            "analog_purge_nitro_cache",
            "Delete Nitro's cache files",
            Tier::Destructive,
            &ANALOG,
            |context, it: Purge| workspace(context)?.read(|model| purge(model, it)),
        ),
    ]
}

list_arguments! {
    /// Nitro's plugins, tasks, storage mounts, cached routes and cache files.
    Nitro
}
list_arguments! {
    /// The names in .env files, `runtimeConfig` with the variables that override it, and the plugin's options.
    RuntimeConfig
}

/// Deletes cache files that `analog_scan_nitro` lists, and nothing else.
#[derive(Deserialize, JsonSchema)]
struct Purge {
    /// Must be true.
    confirm: bool,
    /// All of them unless set.
    files: Option<Vec<String>>,
}

/// A folder that is reached through a link is left out: it may be outside the project.
fn cache_files(app: &App) -> Vec<String> {
    let folders = CACHE_FOLDERS.iter().map(|name| paths::join(app.folder, name));
    folders
        .filter(|it| oriel_os::canonicalize(it).is_ok_and(|real| real == Path::new(it)))
        .flat_map(|it| files::all_under(&it))
        .collect()
}

fn scan_nitro(_: &Context, model: &Model, arguments: Nitro) -> Result<Answer> {
    list(model, &arguments.page, "items", |app| {
        let mut rows = Vec::new();
        for (kind, folder) in [("plugin", "src/server/plugins"), ("task", "src/server/tasks")] {
            rows.extend(app.files(model, folder).into_iter().filter_map(|(file, path)| {
                Some(json!({ "kind": kind, "name": path.strip_suffix(".ts")?.replace('/', ":"), "file": model.files.relative(&file.path) }))
            }));
        }
        for (kind, key) in [
            ("storage", "storage"),
            ("dev-storage", "devStorage"),
            ("schedule", "scheduledTasks"),
            ("cached-route", "routeRules"),
        ] {
            let entries =
                app.option(model, &["nitro", key]).map(|it| model.eval.json(&it, 4)).unwrap_or_default();
            let is_wanted = |value: &Value| {
                key != "routeRules" || ["cache", "swr", "isr"].iter().any(|it| value.get(it).is_some())
            };
            let entries = entries.as_object().into_iter().flatten().filter(|(_, value)| is_wanted(value));
            rows.extend(entries.map(|(name, value)| json!({ "kind": kind, "name": name, "options": value })));
        }
        rows.extend(
            cache_files(app)
                .iter()
                .map(|path| json!({ "kind": "cache-file", "file": model.files.relative(path) })),
        );
        rows
    })
}

fn scan_runtime_config(_: &Context, model: &Model, arguments: RuntimeConfig) -> Result<Answer> {
    list(model, &arguments.page, "apps", |app| {
        let mut variables = Vec::new();
        for file in ENV_FILES.iter().filter_map(|name| model.files.get(&paths::join(app.folder, name))) {
            let names = file
                .text()
                .lines()
                .filter_map(|line| Some(line.trim().trim_start_matches("export ").split_once('=')?.0.trim()));
            // Lines of a quoted value, such as a key's base64, may hold `=` too.
            let is_name = |name: &&str| {
                !name.is_empty()
                    && name.bytes().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == b'_')
            };
            variables.extend(names.filter(is_name).map(|name| (name, file.name())));
        }
        let overrides: Vec<_> =
            variables.iter().map(|(name, _)| *name).filter(|name| name.starts_with("NITRO_")).collect();
        let as_json = |path: &[&str]| app.option(model, path).map(|it| model.eval.json(&it, 6));
        vec![json!({
            "env": variables.iter().map(|(name, file)| json!({ "name": name, "file": file, "public": name.starts_with("VITE_") })).collect::<Value>(),
            "runtimeConfig": as_json(&["nitro", "runtimeConfig"]),
            "overriddenBy": overrides,
            "options": as_json(&[]),
        })]
    })
}

fn purge(model: &Model, arguments: Purge) -> Result<Value> {
    ensure!(arguments.confirm, "nothing was deleted: confirm must be true");
    let cached: Vec<_> =
        apps(model)?.iter().flat_map(cache_files).map(|path| model.files.relative(&path)).collect();
    let chosen = arguments.files.unwrap_or_else(|| cached.clone());
    for file in &chosen {
        ensure!(cached.contains(file), "nothing was deleted: {file} is not one of Nitro's cache files");
    }
    for file in cached.iter().filter(|file| chosen.contains(file)) {
        std::fs::remove_file(paths::join(model.files.root, file))?;
    }
    Ok(json!({ "deleted": chosen }))
}
