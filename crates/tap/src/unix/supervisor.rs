//! A small process between the tap and the server, which outlives a killed tap and cleans up after it.
//!
//! A parent-death signal would reach only the direct child, not the server under `npx`. A process group
//! of the server's own would cut it off from the terminal's Ctrl-C and `/dev/tty`.

#![allow(unsafe_code)]

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use nix::libc;
use nix::sys::signal::{self, SigHandler, SigSet, SigmaskHow, Signal};
use nix::sys::wait::waitpid;
use nix::unistd::{self, ForkResult, Pid};

use super::descendants::Descendants;
use crate::{Exit, Pipes};

const RELAYED: [Signal; 6] =
    [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP, Signal::SIGQUIT, Signal::SIGUSR1, Signal::SIGUSR2];
/// Lets a `tee` or a logger behind the server write its last lines.
const GRACE_AFTER_EXIT: Duration = Duration::from_millis(250);

/// The tap sends it signal numbers, a byte each. It answers once: a wait status, or a negated errno.
pub(crate) struct Supervisor {
    pid: Pid,
    control: UnixStream,
    descendants: Descendants,
}

/// Ends a supervised server without ending this process.
pub(crate) struct Leash(UnixStream);

impl Leash {
    pub fn pull(&self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

impl Supervisor {
    pub fn start(program: &OsStr, args: &[OsString]) -> io::Result<(Self, Pipes)> {
        let (command, pipes) = Pipes::to(program, args)?;
        let descendants = Descendants::using([&pipes.stdin as &dyn std::os::fd::AsFd, &pipes.stdout]);
        // In case it is the supervisor that gets killed.
        Descendants::adopt_orphans();
        Self::fork(command, descendants, pipes)
    }

    /// For a server on this process's own streams. Signals go on reaching this process as before.
    pub fn start_beside(command: Command) -> io::Result<(Self, Leash)> {
        let mask = SigSet::thread_get_mask()?;
        let (supervisor, ()) = Self::fork(command, Descendants::default(), ())?;
        mask.thread_set_mask()?;
        let leash = Leash(supervisor.control.try_clone()?);
        Ok((supervisor, leash))
    }

    /// The supervisor drops `ours`, and this process gets it back.
    fn fork<T>(command: Command, descendants: Descendants, ours: T) -> io::Result<(Self, T)> {
        let (control, far_end) = UnixStream::pair()?;
        // With SIGXFSZ blocked, a file size limit is an error from the store, not the end of the tap.
        let blocked: SigSet = RELAYED.into_iter().chain([Signal::SIGXFSZ]).collect();
        let inherited_mask = blocked.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        // SAFETY: the default disposition runs no code of ours. If inherited as ignored, waiting would fail.
        unsafe { signal::signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;
        // SAFETY: the process has one thread, as the callers require, so the child may do anything.
        match unsafe { unistd::fork() }? {
            ForkResult::Parent { child } => Ok((Self { pid: child, control, descendants }, ours)),
            ForkResult::Child => {
                drop((ours, control));
                let _ = supervise(command, inherited_mask, far_end, descendants);
                std::process::exit(0)
            }
        }
    }

    /// `on_signal` hears of those that may ask the server to end.
    pub fn relay_signals(&self, on_signal: impl Fn(i32) + Send + 'static) -> io::Result<()> {
        let mut control = self.control.try_clone()?;
        let relay = move || {
            while let Ok(signal) = SigSet::from_iter(RELAYED).wait() {
                if !matches!(signal, Signal::SIGUSR1 | Signal::SIGUSR2) {
                    on_signal(signal as i32);
                }
                let _ = control.write_all(&[signal as u8]);
            }
        };
        std::thread::Builder::new().spawn(relay).map(drop)
    }

    /// Calls `on_exit` when the server has exited, and returns when all that it started is gone too.
    pub fn wait(mut self, on_exit: impl FnOnce()) -> Exit {
        let mut report = [0; 4];
        let outcome = self.control.read_exact(&mut report).map(|()| i32::from_ne_bytes(report));
        on_exit();
        let _ = waitpid(self.pid, None);
        match outcome {
            Ok(errno @ ..0) => Exit::NotStarted(io::Error::from_raw_os_error(-errno)),
            Ok(status) => {
                let status = ExitStatus::from_raw(status);
                status.signal().map_or(Exit::Code(status.code().unwrap_or(1)), Exit::Signal)
            }
            Err(_) => {
                self.descendants.end(None, Duration::ZERO);
                Exit::Signal(libc::SIGKILL)
            }
        }
    }
}

fn supervise(
    mut command: Command,
    mask: SigSet,
    mut control: UnixStream,
    descendants: Descendants,
) -> io::Result<()> {
    Descendants::adopt_orphans();
    let before_exec = move || {
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
        Ok(mask.thread_set_mask()?)
    };
    // SAFETY: the closure makes system calls and nothing else.
    let spawned = unsafe { command.pre_exec(before_exec) }.spawn();
    drop(command);
    let server = match spawned {
        Ok(child) => Pid::from_raw(child.id() as i32),
        Err(error) => {
            return control.write_all(&(-error.raw_os_error().unwrap_or(libc::EINVAL)).to_ne_bytes());
        }
    };
    // So that `killall oriel` leaves it alive to clean up.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_name(c"tap-supervisor")?;
    // The client must see its pipes close when the tap dies.
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    unistd::dup2_stdin(&nothing).and(unistd::dup2_stdout(&nothing)).and(unistd::dup2_stderr(&nothing))?;

    let mut from_tap = control.try_clone()?;
    std::thread::Builder::new().spawn(move || {
        let mut number = [0];
        while from_tap.read_exact(&mut number).is_ok() {
            if let Some(signal) = Signal::try_from(i32::from(number[0])).ok().filter(|&it| !reached_group(it))
            {
                let _ = signal::kill(server, signal);
            }
        }
        descendants.end(Some(server), Duration::ZERO);
        std::process::exit(0)
    })?;

    let mut status = 0;
    loop {
        // SAFETY: `status` is valid to write. nix's wrapper fails on real-time signals.
        match unsafe { libc::waitpid(-1, &raw mut status, 0) } {
            pid if pid == server.as_raw() => break,
            -1 if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted => return Ok(()),
            _ => {}
        }
    }
    let _ = control.write_all(&status.to_ne_bytes());
    descendants.end(None, GRACE_AFTER_EXIT);
    Ok(())
}

/// A signal to the whole process group, such as Ctrl-C, is pending here too, and the server has it already.
fn reached_group(signal: Signal) -> bool {
    // The kernel signals a group's members one after another.
    std::thread::sleep(Duration::from_millis(2));
    let mut pending = *SigSet::empty().as_ref();
    // SAFETY: `pending` is an initialised set, before the call and after it.
    let pending = unsafe {
        libc::sigpending(&raw mut pending);
        SigSet::from_sigset_t_unchecked(pending)
    };
    pending.contains(signal) && SigSet::from(signal).wait().is_ok()
}

pub(crate) fn signal_name(number: i32) -> String {
    Signal::try_from(number).map_or(format!("signal {number}"), |signal| signal.to_string())
}

pub(crate) fn die_of(signal: i32) {
    let _ = SigSet::all().thread_unblock();
    // SAFETY: plain system calls. The core dump is the server's to leave, not ours.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
