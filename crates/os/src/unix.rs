#[path = "unix/tree.rs"]
mod tree;

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub(crate) use tokio::signal::unix::{Signal as Interrupt, Signal as Terminate};
use tokio::signal::unix::{SignalKind, signal};

pub use self::tree::{Leftover, Tree};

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
