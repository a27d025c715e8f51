//! The `oriel` command: arguments and terminal output.

mod commands;
mod terminal;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Oriel could not do the job.
const COULD_NOT: u8 = 2;

/// The thing examined is at fault, and the command has said how.
#[derive(Debug, thiserror::Error)]
#[error("at fault")]
struct AtFault;

/// Devtools for people and coding agents who build with MCP.
#[derive(Parser)]
#[command(name = "oriel", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match Cli::parse_from(arguments()).command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<AtFault>() => ExitCode::FAILURE,
        Err(error) if reader_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            // An error may quote what was typed.
            terminal::tell(&format!(
                "oriel: {}",
                oriel_mask::Masker::default().mask_str(&format!("{error:#}"))
            ));
            ExitCode::from(COULD_NOT)
        }
    }
}

/// To clap, `-tool:echo` is a run of short flags. After a space it is a value, and the same filter.
fn arguments() -> Vec<OsString> {
    let is_term = |rest: &str| {
        let has_key = rest.split_once(':').is_some_and(|(key, _)| key.chars().all(char::is_alphabetic));
        has_key || rest.starts_with(|first: char| first == '"' || first.is_ascii_digit())
    };
    let mut args: Vec<OsString> = std::env::args_os().collect();
    // A server's own arguments stay as they are.
    if args.get(1).is_some_and(|command| !["tap", "render", "capture-fixture"].iter().any(|it| command == it))
    {
        for arg in args.iter_mut().take_while(|arg| *arg != "--") {
            if let Some(term) = arg.to_str().filter(|arg| arg.strip_prefix('-').is_some_and(is_term)) {
                *arg = format!(" {term}").into();
            }
        }
    }
    args
}

/// As in `oriel calls | head`.
fn reader_left(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|it| it.kind() == io::ErrorKind::BrokenPipe)
}
