//! Running programs from the repository's root.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The rest of a longer command is a list of files.
const SHOWN_WORDS: usize = 10;

pub fn root() -> PathBuf {
    let mut path = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    path.pop();
    path
}

pub fn command(program: impl AsRef<OsStr>, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(root());
    command
}

pub fn cargo(args: &[&str]) -> Command {
    let mut cargo = command(env!("CARGO"), args);
    // `cargo run` describes xtask in these. Build scripts watch them, so passing them on would make
    // `cargo xtask test` and a plain `cargo build` rebuild each other's work.
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

pub fn npm(args: &[&str]) -> Command {
    command(script("npm"), args)
}

/// On Windows, npm and the programs that it installs are batch files.
fn script(name: &str) -> String {
    if cfg!(windows) { format!("{name}.cmd") } else { name.into() }
}

/// A program from an npm package. The project's Node leads its `PATH`, whichever Node the machine has.
pub fn npm_tool(name: &str, args: &[&str]) -> Result<Command> {
    let bin = root().join("node_modules/.bin");
    let mut tool = command(bin.join(script(name)), args);
    let inherited = env::var_os("PATH").unwrap_or_default();
    tool.env("PATH", env::join_paths([bin].into_iter().chain(env::split_paths(&inherited)))?);
    tool.envs(crate::setup::installed_browser().map(|browser| ("ORIEL_BROWSER", browser)));
    Ok(tool)
}

pub fn run(command: &mut Command) -> Result<()> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words: Vec<_> = [program].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy).collect();
    let more = if words.len() > SHOWN_WORDS { " …" } else { "" };
    let line = words[..words.len().min(SHOWN_WORDS)].join(" ") + more;
    eprintln!("\n$ {line}");
    let status = command.status().with_context(|| format!("could not start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed ({status})");
    Ok(())
}

/// Goes on after a failure, so that one run shows all that is wrong.
pub fn run_all(commands: impl IntoIterator<Item = Command>) -> Result<()> {
    all(commands.into_iter().map(|mut command| run(&mut command)))
}

pub fn all(outcomes: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    let failures: Vec<_> = outcomes.into_iter().filter_map(Result::err).map(|e| format!("{e:#}")).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
