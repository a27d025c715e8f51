//! The facts behind "it works in my shell, but not in the client".

use std::path::Path;
use std::time::Duration;

use oriel_store::{About, Process, Transport};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// Processes that start a server on a client's behalf.
const LAUNCHERS: [&str; 16] = [
    "cmd",
    "sh",
    "bash",
    "dash",
    "zsh",
    "fish",
    "env",
    "npm",
    "npx",
    "pnpm",
    "uv",
    "uvx",
    "timeout",
    "sudo",
    "disclaimer",
    "oriel-launcher",
];
const MAX_LAUNCHERS: usize = 8;

pub(super) fn this_launch(command: &[String], call_timeout: Duration) -> About {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut env_names: Vec<String> = oriel_os::variables().map(|(name, _)| name).collect();
    env_names.sort_unstable();
    let mut ancestors = lineage().skip(1).take(MAX_LAUNCHERS).peekable();
    About {
        transport: Transport::Stdio,
        call_timeout_ms: call_timeout.as_millis().try_into().unwrap_or(u64::MAX),
        url: None,
        command: oriel_mask::scrub_command(command),
        executable: command.first().and_then(|program| which::which(program).ok()).as_deref().map(text),
        cwd: std::env::current_dir().ok().as_deref().map(text),
        path: std::env::var_os("PATH").map(|path| path.to_string_lossy().into()),
        env_names,
        parent: ancestors.peek().cloned(),
        client_pid: ancestors
            .find(|process| !LAUNCHERS.contains(&process.name.trim_end_matches(".exe")))
            .map(|process| process.pid),
    }
}

/// This process, and then its ancestors.
fn lineage() -> impl Iterator<Item = Process> {
    let mut system = System::new().ok();
    let mut next = Some(Pid::from_u32(std::process::id()));
    std::iter::from_fn(move || {
        let (pid, system) = (next?, system.as_mut()?);
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_exe(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid)?;
        next = process.parent();
        let executable = process.exe();
        let name = match process.name().to_string_lossy() {
            // Node names its main thread, and npm puts its arguments in the title.
            name if name.ends_with("MainThread") => {
                executable.and_then(Path::file_name).unwrap_or_default().to_string_lossy()
            }
            name if name.starts_with("npm ") => "npm".into(),
            name => name,
        };
        Some(Process {
            pid: pid.as_u32(),
            name: name.into_owned(),
            executable: executable.map(|path| path.to_string_lossy().into()),
        })
    })
}
