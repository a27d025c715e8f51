//! The platform that a package is for, in each registry's words.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

/// `os` and `cpu` are Node's `process.platform` and `process.arch`.
pub struct Target {
    pub os: &'static str,
    pub cpu: &'static str,
}

impl Target {
    pub fn host() -> Result<Self> {
        let (os, cpu) = match (OS, ARCH) {
            ("linux", "x86_64") => ("linux", "x64"),
            ("linux", "aarch64") => ("linux", "arm64"),
            ("macos", "x86_64") => ("darwin", "x64"),
            ("macos", "aarch64") => ("darwin", "arm64"),
            ("windows", "x86_64") => ("win32", "x64"),
            _ => bail!("there are no packages for {OS} on {ARCH}; use `cargo install`"),
        };
        ensure!(!cfg!(target_env = "musl"), "the Linux packages are for glibc; use `cargo install`");
        Ok(Self { os, cpu })
    }

    pub fn name(&self) -> String {
        format!("{}-{}", self.os, self.cpu)
    }

    /// It names the oldest system on which the binary runs. For macOS, those are Rust's defaults.
    pub fn wheel_platform(&self, binary: &Path) -> Result<String> {
        Ok(match (self.os, self.cpu) {
            ("win32", _) => "win_amd64".into(),
            ("darwin", "x64") => "macosx_10_12_x86_64".into(),
            ("darwin", _) => "macosx_11_0_arm64".into(),
            _ => {
                let minor = newest_glibc(&fs::read(binary)?).context("the binary does not link glibc")?;
                format!("manylinux_2_{minor}_{ARCH}")
            }
        })
    }
}

/// The minor version of the newest glibc symbol that a binary asks for.
fn newest_glibc(binary: &[u8]) -> Option<u32> {
    let versions = binary.split(|&byte| byte == 0).filter_map(|text| text.strip_prefix(b"GLIBC_2."));
    versions.filter_map(|rest| str::from_utf8(rest).ok()?.split('.').next()?.parse().ok()).max()
}
