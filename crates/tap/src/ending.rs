//! Works out who ended a session, and says so in words.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;

use oriel_store::{EndedBy, Ending};
use parking_lot::{Mutex, MutexGuard};

use super::Exit;
use super::platform::signal_name;

const SIGHUP: i32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    StdinClosed,
    StdoutClosed,
    Signal(i32),
    /// It exited, or closed its stdout.
    Server,
}

/// In the order in which they were seen.
#[derive(Debug, Default)]
pub(super) struct Causes(Mutex<Vec<Cause>>);

impl Causes {
    pub fn note(&self, cause: Cause) {
        self.lock().push(cause);
    }

    pub fn signal_count(&self) -> usize {
        self.lock().iter().filter(|cause| matches!(cause, Cause::Signal(_))).count()
    }

    pub fn explain(&self, exit: &Exit, program: &OsStr) -> Ending {
        let (exit_code, signal, how) = match *exit {
            Exit::Code(code) => (Some(code), None, format!("exited with status {code}")),
            Exit::Signal(number) => {
                let name = signal_name(number);
                (None, Some(name.clone()), format!("was ended by {name}"))
            }
            Exit::NotStarted(ref error) => {
                let ending = Ending::new(EndedBy::Server, why_not_started(error, program));
                return Ending { crashed: true, exit_code: Some(exit.shell_code()), ..ending };
            }
        };
        let causes = self.lock();
        let before_server = || causes.iter().copied().take_while(|cause| *cause != Cause::Server);
        // A signal to the whole group can end the server before the tap has seen it.
        let fatal = causes
            .iter()
            .copied()
            .find(|cause| matches!(cause, Cause::Signal(it) if exit.shell_code() == 128 + it));
        // SIGHUP often asks a server to reload, so it counts only if the server died of it.
        let request = fatal.or_else(|| {
            before_server().find(|cause| !matches!(cause, Cause::StdinClosed | Cause::Signal(SIGHUP)))
        });
        let crashed = !exit.is_success() && request.is_none();

        let did = |cause| match cause {
            Cause::Signal(signal) => format!("sent {}", signal_name(signal)),
            Cause::StdoutClosed => "stopped reading".into(),
            _ => "closed stdin".into(),
        };
        let closed_stdin = before_server().find(|cause| *cause == Cause::StdinClosed);
        let actions: Vec<String> = closed_stdin.into_iter().chain(request).map(did).collect();
        let (ended_by, reason) = match (actions.is_empty(), crashed) {
            (true, _) => (EndedBy::Server, format!("the server {how}")),
            (false, true) => (EndedBy::Server, format!("the server {how} (the client had closed stdin)")),
            (false, false) => {
                (EndedBy::Client, format!("the client {}, and the server {how}", actions.join(" and ")))
            }
        };
        Ending { ended_by, reason, exit_code, signal, crashed }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Cause>> {
        self.0.lock()
    }
}

fn why_not_started(error: &io::Error, program: &OsStr) -> String {
    let text = program.to_string_lossy();
    // A whole command line given as the program may hold a credential.
    let shown = oriel_mask::scrub_command(&[text.to_string()]).concat();
    let cwd = std::env::current_dir().unwrap_or_default();
    let why = match error.kind() {
        ErrorKind::NotFound if which::which(program).is_ok() => {
            "its interpreter (the #! line) or loader is missing".into()
        }
        ErrorKind::NotFound if text.contains(' ') && !Path::new(program).is_absolute() => {
            "command not found; give the program and each argument separately".into()
        }
        ErrorKind::NotFound if text.starts_with('~') => "command not found; no shell expands ~ here".into(),
        ErrorKind::NotFound if Path::new(program).is_absolute() => "command not found".into(),
        ErrorKind::NotFound if text.contains('/') => {
            format!("command not found from the folder {}", cwd.display())
        }
        ErrorKind::NotFound => {
            format!("command not found in PATH ({})", std::env::var_os("PATH").unwrap_or_default().display())
        }
        ErrorKind::PermissionDenied => "permission denied; is it an executable file?".into(),
        _ => error.to_string(),
    };
    format!("could not start {shown:?}: {why}")
}
