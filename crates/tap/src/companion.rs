//! A program that runs beside Oriel on the same terminal, such as a dev server, and ends with it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::thread::JoinHandle;

use crate::Exit;
use crate::platform::{Leash, Supervisor};

/// Dropping it ends the program and all that it started. So does Oriel's death.
pub struct Companion {
    leash: Leash,
    waiter: Option<JoinHandle<()>>,
}

impl Companion {
    /// `on_exit` is called once the program and all that it started are gone.
    ///
    /// It forks, so the process must have no other thread yet.
    pub fn start(
        program: &OsStr,
        args: &[OsString],
        variable: (&str, &OsStr),
        on_exit: impl FnOnce(Exit) + Send + 'static,
    ) -> io::Result<Self> {
        let mut command = oriel_os::command(program);
        command.args(args).env(variable.0, variable.1);
        let (supervisor, leash) = Supervisor::start_beside(command)?;
        let waiter = std::thread::Builder::new().spawn(move || on_exit(supervisor.wait(|| {})))?;
        Ok(Self { leash, waiter: Some(waiter) })
    }
}

impl Drop for Companion {
    fn drop(&mut self) {
        self.leash.pull();
        let _ = self.waiter.take().map(JoinHandle::join);
    }
}
