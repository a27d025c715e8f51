//! Ends the processes that a server leaves behind.

use std::collections::{HashMap, HashSet};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid, getsid};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// Clients wait 2 s before they signal harder.
const TIME_TO_TERMINATE: Duration = Duration::from_secs(1);
const GIVE_UP_AFTER: Duration = Duration::from_secs(3);
const CHECK_EVERY: Duration = Duration::from_millis(20);

#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Descendants {
    /// The device and inode of the server's stdin and stdout.
    wire: [Option<(u64, u64)>; 2],
}

impl Descendants {
    pub fn using(wire: [&dyn AsFd; 2]) -> Self {
        let identity =
            |pipe: &dyn AsFd| std::fs::File::from(pipe.as_fd().try_clone_to_owned().ok()?).metadata().ok();
        Self { wire: wire.map(|pipe| identity(pipe).map(|pipe| (pipe.dev(), pipe.ino()))) }
    }

    /// On Linux a descendant then stays one when its parent dies.
    pub fn adopt_orphans() {
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
    }

    /// SIGTERM after `grace`, then SIGKILL.
    pub fn end(self, server: Option<Pid>, grace: Duration) {
        let began = Instant::now();
        let mut terminated = HashSet::new();
        while has_children() && began.elapsed() < GIVE_UP_AFTER {
            let alive = self.find(server, &terminated);
            if alive.is_empty() {
                return;
            }
            for pid in alive.into_iter().filter(|_| began.elapsed() >= grace) {
                if began.elapsed() >= grace + TIME_TO_TERMINATE {
                    let _ = kill(pid, Signal::SIGKILL);
                } else if terminated.insert(pid) {
                    let _ = kill(pid, Signal::SIGTERM);
                }
            }
            std::thread::sleep(CHECK_EVERY);
        }
    }

    fn find(self, server: Option<Pid>, known: &HashSet<Pid>) -> Vec<Pid> {
        let Ok(mut system) = System::new() else { return Vec::from_iter(server) };
        system.refresh_processes_specifics(
            ProcessesToUpdate::All,
            true,
            ProcessRefreshKind::nothing().without_tasks(),
        );
        let as_pid = |pid: sysinfo::Pid| Pid::from_raw(pid.as_u32() as i32);
        let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
        for process in system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie)
        {
            // Without adoption, one whose parent has just been terminated would get away.
            let parent = if known.contains(&as_pid(process.pid())) {
                Some(getpid())
            } else {
                process.parent().map(as_pid)
            };
            if let Some(parent) = parent {
                children.entry(parent).or_default().push(as_pid(process.pid()));
            }
        }

        // One that started its own session means to stay, like a browser opened for a sign-in.
        let own_sessions = [getsid(None).ok(), server];
        let mut found = Vec::new();
        let mut parents = vec![getpid()];
        while let Some(parent) = parents.pop() {
            for pid in children.remove(&parent).unwrap_or_default() {
                parents.push(pid);
                if getsid(Some(pid)).is_ok_and(|session| own_sessions.contains(&Some(session)))
                    || self.is_on_wire(pid)
                {
                    found.push(pid);
                }
            }
        }
        found
    }

    fn is_on_wire(self, pid: Pid) -> bool {
        self.wire.iter().enumerate().any(|(fd, pipe)| {
            std::fs::metadata(format!("/proc/{pid}/fd/{fd}"))
                .is_ok_and(|open| *pipe == Some((open.dev(), open.ino())))
        })
    }
}

/// Spares the usual clean exit a look at every process on the machine.
#[cfg(target_os = "linux")]
fn has_children() -> bool {
    use nix::sys::wait::{Id, WaitPidFlag, waitid};
    let without_reaping = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    waitid(Id::All, without_reaping) != Err(nix::errno::Errno::ECHILD)
}

#[cfg(not(target_os = "linux"))]
fn has_children() -> bool {
    true
}
