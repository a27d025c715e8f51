//! Whether a folder is an Angular project. It reads one or two small files, and walks nothing.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

/// What marks one project of a workspace.
const MEMBER_FILES: [&str; 3] = ["project.json", "tsconfig.app.json", "ng-package.json"];
const MAX_FOLDERS_TRIED: usize = 300;

pub fn dependency<'a>(manifest: &'a Value, package: &str) -> Option<&'a str> {
    ["dependencies", "devDependencies", "peerDependencies"]
        .iter()
        .find_map(|key| manifest[key][package].as_str())
}

fn depends_on(folder: &Path, packages: &[&str]) -> bool {
    let path = folder.join("package.json");
    let Some(Ok(text)) = path.is_file().then(|| oriel_os::text::read_source(path)) else { return false };
    packages.iter().any(|package| text.contains(package))
        && crate::parse_json(&text)
            .is_ok_and(|json| packages.iter().any(|it| dependency(&json, it).is_some()))
}

fn is_workspace(folder: &Path) -> bool {
    folder.join("angular.json").is_file() || depends_on(folder, &["@angular/core"])
}

fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_source = |name: &[u8]| !name.starts_with(b".") && name != b"node_modules";
    entries
        .filter(move |it| {
            it.file_type().is_ok_and(|kind| kind.is_dir()) && is_source(it.file_name().as_encoded_bytes())
        })
        .map(|entry| entry.path())
        .take(MAX_FOLDERS_TRIED)
}

/// The workspace that the folder is, or in which it is a project or a folder of projects.
fn workspace_of(root: &Path) -> Option<&Path> {
    let workspace = root.ancestors().filter(|it| it.parent().is_some()).find(|it| is_workspace(it))?;
    let is_member = |folder: &Path| MEMBER_FILES.iter().any(|name| folder.join(name).is_file());
    (workspace == root || is_member(root) || folders_in(root).any(|it| is_member(&it))).then_some(workspace)
}

/// Whether the folder is an Angular workspace, or a project or a folder of projects in one.
pub fn is_angular(root: &Path) -> bool {
    workspace_of(root).is_some()
}

/// Whether the project's workspace depends on one of the packages.
pub fn uses_any(root: &Path, packages: &[&str]) -> bool {
    workspace_of(root).is_some_and(|it| depends_on(it, packages))
}

pub fn uses_analog(root: &Path) -> bool {
    uses_any(root, &["@analogjs/platform", "@analogjs/router"])
}

/// Fails for a folder that is not a project, and names those nearby that are.
pub fn require_angular(root: &Path) -> Result<()> {
    if is_angular(root) {
        return Ok(());
    }
    let mut nearby: Vec<PathBuf> = Vec::new();
    if root.parent().is_some() {
        let children: Vec<_> = folders_in(root).collect();
        let below = children.iter().cloned().chain(children.iter().flat_map(|it| folders_in(it)));
        nearby.extend(below.take(MAX_FOLDERS_TRIED).filter(|it| is_workspace(it)).take(5));
        nearby.extend(root.ancestors().find(|it| is_workspace(it)).map(Path::to_owned));
        nearby.sort();
    }
    let nearby: Vec<_> = nearby.iter().map(|it| it.display().to_string()).collect();
    let hint =
        if nearby.is_empty() { String::new() } else { format!(" Angular is in {}.", nearby.join(", ")) };
    bail!(
        "{} is not an Angular project: it has neither angular.json nor a package.json that depends on @angular/core.{hint} \
         Give the project's folder with --root or ORIEL_ROOT.",
        root.display()
    )
}
