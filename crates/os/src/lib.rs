//! What differs between Unix and Windows: private files, locks, commands, process trees and stop signals.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
pub mod text;

use std::io;

/// Like [`std::fs::canonicalize`], but on Windows in the form that other programs understand.
pub use dunce::canonicalize;

pub use self::platform::{
    Leftover, Tree, changed_at, command, hold, inode, private_file, private_folder, shell,
};

/// This process's environment, with whatever is not Unicode replaced.
pub fn variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
}

/// Gives freed memory back to the system. glibc would keep each thread's peak for good.
#[allow(unsafe_code)]
pub fn release_memory() {
    // SAFETY: it may be called at any time, from any thread.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        nix::libc::malloc_trim(0);
    }
}

/// Listens for a request to stop: Ctrl-C, or SIGTERM. Not for SIGHUP, since that would undo `nohup`.
pub struct Stop(platform::Interrupt, platform::Terminate);

impl Stop {
    /// From now on, such a request no longer ends the process by itself. Needs a Tokio runtime.
    pub fn listen() -> io::Result<Self> {
        Ok(Self(platform::interrupt()?, platform::terminate()?))
    }

    /// The name of the signal, once one has come.
    pub async fn asked(mut self) -> &'static str {
        tokio::select! {
            _ = self.0.recv() => "SIGINT",
            _ = self.1.recv() => "SIGTERM",
        }
    }
}
