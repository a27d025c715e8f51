//! `oriel serve --app URL -- COMMAND`: the app's server, started with the hook.

use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use oriel_angular_live::HookFile;
use oriel_tap::{Companion, Exit};
use tokio::sync::oneshot;

/// What a shell reports after Ctrl-C, which reaches the server as well as Oriel.
const INTERRUPTED: i32 = 130;

pub struct DevServer {
    name: String,
    exit: oneshot::Receiver<Exit>,
    _companion: Companion,
}

impl DevServer {
    /// It forks, so the process must have no other thread yet.
    pub fn start(program: &OsString, args: &[OsString], hook: &HookFile) -> Result<Self> {
        let name = program.display().to_string();
        let (tell, exit) = oneshot::channel();
        let variable = ("NODE_OPTIONS", &*hook.node_options());
        let companion = Companion::start(program, args, variable, |exit| drop(tell.send(exit)));
        Ok(Self { _companion: companion.with_context(|| format!("cannot start {name}"))?, name, exit })
    }

    pub async fn ended(&mut self) -> Result<()> {
        match (&mut self.exit).await? {
            Exit::NotStarted(error) => bail!("cannot start {}: {error}", self.name),
            exit if exit.is_success() || exit.shell_code() == INTERRUPTED => Ok(()),
            exit => bail!("{} ended with status {}", self.name, exit.shell_code()),
        }
    }
}
