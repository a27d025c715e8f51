//! Processes and files that must not outlive this process, even if it is killed.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

/// Waits for its stdin to close. Then it ends the process group `$0` and removes `$1`, where they are given.
const WATCHDOG: &str = r#"trap '' HUP INT TERM; read -r _
if [ -n "$0" ] && kill -s TERM -- "-$0"; then
  for _ in 1 2 3 4 5 6 7 8 9 10; do kill -s CONT -- "-$0" || break; sleep 0.1; done
  kill -s KILL -- "-$0"
fi
[ -z "$1" ] || rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }"#;

/// A child and all that it starts. Once this is dropped, or this process is gone, they get SIGTERM, and SIGKILL
/// a second later.
pub struct Tree {
    group: Pid,
    watchdog: Option<Child>,
}

impl Tree {
    /// Call it before spawning. The terminal's Ctrl-C then no longer reaches the child.
    pub fn detach(command: &mut Command) -> &mut Command {
        command.process_group(0)
    }

    /// The tree of a child that was [detached](Self::detach).
    pub fn of(child: u32) -> io::Result<Self> {
        Self::with_files(child, Path::new(""))
    }

    /// The same, and `files` are removed after it.
    pub fn with_files(child: u32, files: &Path) -> io::Result<Self> {
        let mut tree = Self { group: Pid::from_raw(child.cast_signed()), watchdog: None };
        tree.watchdog = Some(watchdog(&child.to_string(), files).inspect_err(|_| tree.kill())?);
        Ok(tree)
    }

    /// Asks its processes to end.
    pub fn terminate(&self) {
        let _ = killpg(self.group, Signal::SIGTERM);
    }

    /// Ends its processes at once.
    pub fn kill(&self) {
        let _ = killpg(self.group, Signal::SIGKILL);
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if let Some(mut watchdog) = self.watchdog.take() {
            // Waiting closes its stdin.
            let _ = std::thread::Builder::new().spawn(move || watchdog.wait());
        }
    }
}

/// Removes a temporary file if this process ends while it holds this value, as on Ctrl-C or SIGKILL.
pub struct Leftover(Child);

impl Leftover {
    /// It starts no thread, so the process may still fork.
    pub fn at(path: &Path) -> io::Result<Self> {
        watchdog("", path).map(Self)
    }
}

impl Drop for Leftover {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn watchdog(group: &str, files: &Path) -> io::Result<Child> {
    let mut shell = super::shell(WATCHDOG);
    // Oriel may have been given a PATH without `sleep` and `rm`.
    shell
        .arg(group)
        .arg(files)
        .env("PATH", format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default()));
    Tree::detach(&mut shell).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}
