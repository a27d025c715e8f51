//! Chromium reads descriptor 3 and writes 4, and ends when 3 closes.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tokio::process::{ChildStdin, ChildStdout};

use crate::Session;

/// The shell outlives the browser, so the profile goes as soon as that ends by itself.
const SUPERVISOR: &str = r#""$@" 3<&0 4>&1 </dev/null >/dev/null; rm -rf -- "$0""#;

pub(super) fn command(executable: &Path, profile: &Path) -> Command {
    let mut shell = oriel_os::shell(SUPERVISOR);
    shell.args([profile, executable]);
    // Chromium refuses to start its own sandbox as root.
    shell.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
    shell
}

pub(super) fn spawn(command: &mut Command) -> io::Result<(Child, Session)> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (from_browser, to_browser) =
        child.stdout.take().zip(child.stdin.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((child, Session::over(ChildStdout::from_std(from_browser)?, ChildStdin::from_std(to_browser)?)))
}
