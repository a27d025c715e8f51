use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
pub(crate) use tokio::signal::unix::{Signal as Interrupt, Signal as Terminate};
use tokio::signal::unix::{SignalKind, signal};

pub(crate) fn interrupt() -> io::Result<Interrupt> {
    signal(SignalKind::interrupt())
}

pub(crate) fn terminate() -> io::Result<Terminate> {
    signal(SignalKind::terminate())
}

/// Makes a folder, and those above it, that only its owner can read.
pub fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Options for writing a file that only its owner can read.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).mode(0o600);
    options
}

/// Locks a file until it is closed, and leaves it readable.
pub fn hold(file: &File) -> io::Result<()> {
    file.lock()
}

/// Differs for a file that has taken another's place.
pub fn inode(meta: &Metadata) -> u64 {
    meta.ino()
}

/// The last change, even if a program has set the modification time back.
pub fn changed_at(meta: &Metadata) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(Duration::new(meta.ctime().try_into().ok()?, meta.ctime_nsec().try_into().ok()?))
}

/// A program, found as a shell would find it.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    Command::new(program)
}

/// A command line, run by the system's shell.
pub fn shell(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]);
    shell
}

/// A child and all that it starts.
pub struct Tree(Pid);

impl Tree {
    /// Call it before spawning. The terminal's Ctrl-C then no longer reaches the child.
    pub fn detach(command: &mut Command) -> &mut Command {
        command.process_group(0)
    }

    /// The tree of a child that was [detached](Self::detach).
    pub fn of(child: u32) -> io::Result<Self> {
        Ok(Self(Pid::from_raw(child.cast_signed())))
    }

    /// Asks its processes to end.
    pub fn terminate(&self) {
        let _ = killpg(self.0, Signal::SIGTERM);
    }

    /// Ends its processes at once.
    pub fn kill(&self) {
        let _ = killpg(self.0, Signal::SIGKILL);
    }
}
