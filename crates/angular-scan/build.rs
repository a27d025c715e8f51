//! Lists the lint rules, so that a new one needs only its `mod` line. A macro would hide their files from rustfmt.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // Cargo knows of the included file by itself.
    println!("cargo::rerun-if-changed=build.rs");
    let modules = include_str!("src/lint/rules.rs")
        .lines()
        .filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
    let rules: Vec<_> = modules.map(|module| format!("{module}::RULE")).collect();
    let folder = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&folder).join("rules.rs"), format!("&[{}]", rules.join(", ")))
}
