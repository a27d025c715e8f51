use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use oriel_store::Home;
use oriel_tap::TapOptions;

#[derive(clap::Args)]
pub struct Tap {
    #[command(flatten)]
    recording: super::Recording,
    #[command(flatten)]
    telemetry: super::telemetry::Telemetry,
    /// Record in this folder [default: ORIEL_HOME, or ~/.oriel]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// The server's command and its arguments, after --
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Tap {
    pub fn run(mut self) -> Result<()> {
        anyhow::ensure!(
            self.telemetry.give_back_word().is_none(),
            "--otlp takes a URL, such as http://localhost:4318. Put -- before the server's command"
        );
        let (program, args) = self.command.split_first().context("no command to run")?;
        let options = TapOptions {
            name: self.recording.name,
            call_timeout: self.recording.call_timeout,
            program: program.clone(),
            args: args.to_vec(),
        };
        let home = self.home.map_or_else(Home::from_env, |folder| Ok(Home::at(folder)))?;
        let tap = |writer| oriel_tap::run(options, writer).context("could not start the tap");
        self.telemetry.around(home, tap)?.imitate()
    }
}
