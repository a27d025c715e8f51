#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::ptr::null;
use std::time::SystemTime;

pub(crate) use tokio::signal::windows::{
    CtrlBreak as Terminate, CtrlC as Interrupt, ctrl_break as terminate, ctrl_c as interrupt,
};
use windows_sys::Win32::Storage::FileSystem::LockFile;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, OpenProcess, PROCESS_SET_QUOTA, PROCESS_TERMINATE,
};

/// Makes a folder, and those above it. It inherits its rights, which in a user's profile keep others out.
pub fn private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Options for writing a file, which inherits the rights of its folder.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    options
}

/// Locks a file until it is closed, and leaves it readable: a lock bars readers here, so it covers one byte far
/// past the end.
pub fn hold(file: &File) -> io::Result<()> {
    // SAFETY: the handle is open for as long as `file` is borrowed.
    checked(unsafe { LockFile(file.as_raw_handle(), 0, 1 << 30, 1, 0) })
}

/// Differs for a file that has taken another's place.
pub fn inode(meta: &Metadata) -> u64 {
    meta.creation_time()
}

/// The last change.
pub fn changed_at(meta: &Metadata) -> Option<SystemTime> {
    meta.modified().ok()
}

/// A program, found as a shell would find it: `npx` is `npx.cmd`, and [`Command`] tries only `.exe`.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    which::which(&program).map_or_else(|_| Command::new(program), Command::new)
}

/// A command line, run by the system's shell.
pub fn shell(line: &str) -> Command {
    let mut shell = Command::new("cmd.exe");
    shell.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""));
    shell
}

/// A child and all that it starts. They end with this process at the latest.
pub struct Tree(RawHandle);

// SAFETY: a job's handle may be used from any thread.
unsafe impl Send for Tree {}
// SAFETY: as above.
unsafe impl Sync for Tree {}

impl Tree {
    /// Call it before spawning. The terminal's Ctrl-C then no longer reaches the child.
    pub fn detach(command: &mut Command) -> &mut Command {
        command.creation_flags(CREATE_NEW_PROCESS_GROUP)
    }

    /// Puts a process, and what it starts from now on, in a job whose handle stays open.
    pub fn of(child: u32) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        // SAFETY: each handle is checked before it is used, and `limits` has the size that is given.
        unsafe {
            let process = OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, 0, child);
            let process = OwnedHandle::try_from(HandleOrNull::from_raw_handle(process))
                .map_err(|_| io::Error::last_os_error())?;
            let job = CreateJobObjectW(null(), null());
            checked((!job.is_null()).into())?;
            let (data, size) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
            checked(SetInformationJobObject(job, JobObjectExtendedLimitInformation, data, size))?;
            checked(AssignProcessToJobObject(job, process.as_raw_handle()))?;
            Ok(Self(job))
        }
    }

    /// The same as [`Self::of`]: nothing is left to remove `_files` after a killed process.
    pub fn with_files(child: u32, _files: &Path) -> io::Result<Self> {
        Self::of(child)
    }

    /// Ends its processes: Windows has no way to ask.
    pub fn terminate(&self) {
        self.kill();
    }

    /// Ends its processes at once.
    pub fn kill(&self) {
        // SAFETY: the handle is never closed.
        unsafe { TerminateJobObject(self.0, 1) };
    }
}

/// On Unix it removes a file after a killed process. Here the file stays.
pub struct Leftover;

impl Leftover {
    /// Cannot fail.
    pub fn at(_path: &Path) -> io::Result<Self> {
        Ok(Self)
    }
}

fn checked(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
