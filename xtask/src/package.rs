//! Builds every form in which Oriel ships, for the machine that it runs on. It publishes nothing.

mod mcpb;
mod npm;
mod target;
mod wheel;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use self::target::Target;
use crate::shell::{command, root, run};
use crate::{setup, tasks};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SUMMARY: &str = "Devtools for people and coding agents who build with MCP.";
/// Each file, and its name in a package. The binary embeds axe-core, whose terms travel with it.
const LICENCES: [(&str, &str); 3] = [
    ("LICENSE", "LICENSE"),
    ("crates/angular-live/axe/LICENSE", "LICENSE-axe-core"),
    ("crates/angular-live/axe/LICENSE-3RD-PARTY.txt", "LICENSE-axe-core-dependencies"),
];
/// Each shell, and the name under which it looks for a command's completions.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "oriel.bash"),
    ("zsh", "_oriel"),
    ("fish", "oriel.fish"),
    ("elvish", "oriel.elv"),
    ("powershell", "_oriel.ps1"),
];

struct Release {
    target: Target,
    binary: PathBuf,
    /// Where each package is laid out before it is packed.
    stage: PathBuf,
    out: PathBuf,
}

pub fn build() -> Result<()> {
    setup::npm_packages()?;
    let release = Release {
        target: Target::host()?,
        binary: tasks::release_binary()?,
        stage: emptied("target/package-stage")?,
        out: emptied("target/package")?,
    };
    let version = release.output(&["--version"])?;
    ensure!(version.trim() == format!("oriel {VERSION}"), "the binary is {}, not {VERSION}", version.trim());

    for (shell, file) in COMPLETIONS {
        write(&release.out.join("completions").join(file), release.output(&["completions", shell])?)?;
    }
    // The stage has no config file that could switch a prompt off.
    run(command(&release.binary, &["skills"])
        .arg(release.out.join("skills"))
        .arg("--root")
        .arg(&release.stage)
        .env_remove("ORIEL_CONFIG"))?;
    npm::pack(&release)?;
    wheel::pack(&release)?;
    mcpb::pack(&release)?;
    fs::remove_dir_all(&release.stage)?;
    eprintln!("\nThe packages are in {}", release.out.display());
    Ok(())
}

impl Release {
    fn output(&self, args: &[&str]) -> Result<String> {
        let output = command(&self.binary, args).stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("could not start {}", self.binary.display()))?;
        ensure!(output.status.success(), "`oriel {}` failed ({})", args.join(" "), output.status);
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Copies the binary into `folder`, and returns its name there.
    fn put_binary(&self, folder: &Path) -> Result<String> {
        let name = format!("oriel{}", env::consts::EXE_SUFFIX);
        copy(&self.binary, &folder.join(&name))?;
        Ok(name)
    }
}

fn put_licences(folder: &Path) -> Result<()> {
    LICENCES.iter().try_for_each(|(from, name)| copy(&root().join(from), &folder.join(name)))
}

fn emptied(folder: &str) -> Result<PathBuf> {
    let folder = root().join(folder);
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("could not empty {}", folder.display()))?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn write(file: &Path, text: String) -> Result<()> {
    make_parent(file)?;
    fs::write(file, text).with_context(|| format!("could not write {}", file.display()))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    make_parent(to)?;
    fs::copy(from, to).map(drop).with_context(|| format!("could not copy {}", from.display()))
}

fn make_parent(file: &Path) -> Result<()> {
    Ok(file.parent().map_or(Ok(()), fs::create_dir_all)?)
}
