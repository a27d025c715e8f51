//! The `oriel` command: arguments and terminal output.

mod commands;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Oriel could not do the job. (1 is for a fault in the thing examined.)
const COULD_NOT: u8 = 2;

/// Devtools for people and coding agents who build with MCP.
#[derive(Parser)]
#[command(name = "oriel", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if reader_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::tell(&format!("oriel: {error:#}"));
            ExitCode::from(COULD_NOT)
        }
    }
}

/// As in `oriel calls | head`.
fn reader_left(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|it| it.kind() == io::ErrorKind::BrokenPipe)
}
