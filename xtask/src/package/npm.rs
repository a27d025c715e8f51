//! The npm tarballs: `oriel`, and the one that holds this platform's binary.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Release, VERSION, copy, put_licences, write};
use crate::shell::{npm, npm_tool, root, run};

pub(super) fn pack(release: &Release) -> Result<()> {
    let name = format!("oriel-devtools-{}", release.target.name());
    let mut manifest: Value = serde_json::from_slice(&fs::read(root().join("npm/package.json"))?)?;
    let binaries = &manifest["optionalDependencies"];
    let pinned = binaries.as_object().into_iter().flat_map(|all| all.values());
    ensure!(
        pinned.chain([&manifest["version"], &binaries[&name]]).all(|version| version == VERSION),
        "npm/package.json must have version {VERSION}, and pin {name} and the other platforms to it"
    );

    // While no registry has the other platforms' packages, naming them would make `npm ci` refuse the user's
    // lockfile, and `npm install` take whatever a stranger put under those names.
    manifest["optionalDependencies"] = json!({ &name: VERSION });
    let main = release.stage.join("oriel");
    run(npm_tool("tsc", &["--project", "npm", "--outDir"])?.arg(main.join("dist")))?;
    copy(&root().join("crates/angular-live/bundle/probe.js"), &main.join("dist/probe-bundle.js"))?;
    copy(&root().join("docs/npm.md"), &main.join("README.md"))?;
    pack_folder(release, &main, &manifest)?;

    let platform = release.stage.join(&name);
    release.put_binary(&platform.join("bin"))?;
    let mut manifest = json!({
        "name": name,
        "version": VERSION,
        "description": format!("Oriel's binary for {}.", release.target.name()),
        "license": manifest["license"],
        "os": [release.target.os],
        "cpu": [release.target.cpu],
        "preferUnplugged": true,
    });
    if release.target.os == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }
    pack_folder(release, &platform, &manifest)
}

fn pack_folder(release: &Release, folder: &Path, manifest: &Value) -> Result<()> {
    write(&folder.join("package.json"), format!("{manifest:#}\n"))?;
    put_licences(folder)?;
    run(npm(&["pack", "--loglevel=warn", "--pack-destination"]).arg(&release.out).current_dir(folder))
}
