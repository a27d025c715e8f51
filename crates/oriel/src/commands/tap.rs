use std::ffi::OsString;

use anyhow::{Context, Result};
use oriel_tap::TapOptions;

#[derive(clap::Args)]
pub struct Tap {
    #[command(flatten)]
    recording: super::Recording,
    /// The server's command and its arguments, after --
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Tap {
    pub fn run(self) -> Result<()> {
        let (program, args) = self.command.split_first().context("no command to run")?;
        let options = TapOptions {
            name: self.recording.name,
            call_timeout: self.recording.call_timeout,
            program: program.clone(),
            args: args.to_vec(),
        };
        oriel_tap::run(options, super::writer()?).context("could not start the tap")?.imitate()
    }
}
