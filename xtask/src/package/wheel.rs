//! The wheel, which installs the binary as a script. `oriel` on PyPI is another project.

use anyhow::Result;

use super::{LICENCES, Release, SUMMARY, VERSION, put_licences, write};
use crate::shell::{command, run};

pub(super) fn pack(release: &Release) -> Result<()> {
    let name = format!("oriel_devtools-{}", python_version(VERSION));
    let tag = format!("py3-none-{}", release.target.wheel_platform(&release.binary)?);
    let folder = release.stage.join("wheel");
    let about = folder.join(format!("{name}.dist-info"));
    release.put_binary(&folder.join(format!("{name}.data/scripts")))?;
    put_licences(&about.join("licenses"))?;
    write(
        &about.join("METADATA"),
        format!(
            "Metadata-Version: 2.4\nName: oriel-devtools\nVersion: {}\nSummary: {SUMMARY}\n\
             License-Expression: MIT\n{}",
            python_version(VERSION),
            LICENCES.map(|(_, name)| format!("License-File: {name}\n")).concat()
        ),
    )?;
    write(
        &about.join("WHEEL"),
        format!("Wheel-Version: 1.0\nGenerator: oriel xtask\nRoot-Is-Purelib: false\nTag: {tag}\n"),
    )?;
    let python = if cfg!(windows) { "python" } else { "python3" };
    run(command(python, &["xtask/src/package/zip_wheel.py"])
        .args([folder, release.out.join(format!("{name}-{tag}.whl"))]))
}

/// A dash separates the parts of a wheel's name, so `1.0.0-rc.1` is `1.0.0rc1`.
fn python_version(version: &str) -> String {
    version.split_once('-').map_or(version.into(), |(core, pre)| format!("{core}{}", pre.replace('.', "")))
}
