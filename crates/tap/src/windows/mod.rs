//! The tap's processes, signals and streams on Windows.
//!
//! The tap joins a job that ends with it, so no process has to stay behind to clean up.

#![allow(unsafe_code)]

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::{Child, Command};
use std::ptr::null_mut;
use std::sync::OnceLock;

use oriel_os::Tree;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetConsoleCtrlHandler,
    SetStdHandle,
};

use crate::{Exit, Pipes};

const SIGINT: i32 = 2;

static ON_SIGNAL: OnceLock<Box<dyn Fn(i32) + Send + Sync>> = OnceLock::new();

pub(crate) struct Supervisor(io::Result<Child>);

/// Ends a supervised server without ending this process.
pub(crate) struct Leash(Option<Tree>);

impl Leash {
    pub fn pull(&self) {
        self.0.iter().for_each(Tree::kill);
    }
}

impl Supervisor {
    /// For a server on this process's own streams.
    pub fn start_beside(mut command: Command) -> io::Result<(Self, Leash)> {
        let server = command.spawn();
        let tree = server.as_ref().ok().map(|server| Tree::of(server.id())).transpose()?;
        Ok((Self(server), Leash(tree)))
    }

    pub fn start(program: &OsStr, args: &[OsString]) -> io::Result<(Self, Pipes)> {
        let (mut command, pipes) = Pipes::to(program, args)?;
        Tree::of(std::process::id())?;
        for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
            // SAFETY: plain system calls. With a copy in the server, the client would not see a stream close.
            unsafe { SetHandleInformation(GetStdHandle(stream), HANDLE_FLAG_INHERIT, 0) };
        }
        Ok((Self(command.spawn()), pipes))
    }

    /// The console tells the server of Ctrl-C itself. The tap only has to outlast it.
    pub fn relay_signals(&self, on_signal: impl Fn(i32) + Send + Sync + 'static) -> io::Result<()> {
        extern "system" fn handle(_event: u32) -> i32 {
            ON_SIGNAL.get().map(|tell| tell(SIGINT)).is_some().into()
        }
        ON_SIGNAL.get_or_init(|| Box::new(on_signal));
        // SAFETY: the handler is a plain function that may run on any thread.
        match unsafe { SetConsoleCtrlHandler(Some(handle), 1) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    pub fn wait(self, on_exit: impl FnOnce()) -> Exit {
        let status = self.0.and_then(|mut server| server.wait());
        on_exit();
        status.map_or_else(Exit::NotStarted, |status| Exit::Code(status.code().unwrap_or(1)))
    }
}

pub(crate) fn signal_name(_: i32) -> String {
    "Ctrl-C".into()
}

/// The tap's own stdin, unbuffered.
pub(crate) struct Stdin;

impl Stdin {
    pub fn new() -> Self {
        Self
    }

    pub fn close() {
        close(STD_INPUT_HANDLE);
    }
}

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A buffer larger than the standard library's own bypasses it.
        io::stdin().read(buffer)
    }
}

pub(crate) fn close_stdout() {
    close(STD_OUTPUT_HANDLE);
}

pub(crate) fn write_unbuffered(stream: impl AsRawHandle, bytes: &[u8]) -> io::Result<usize> {
    // SAFETY: the file is never dropped, so it does not close the handle that it borrows.
    ManuallyDrop::new(unsafe { File::from_raw_handle(stream.as_raw_handle()) }).write(bytes)
}

fn close(stream: STD_HANDLE) {
    // SAFETY: once it is no longer the standard handle, nothing else knows of it.
    unsafe {
        let handle = GetStdHandle(stream);
        if !handle.is_null() && SetStdHandle(stream, null_mut()) != 0 {
            drop(OwnedHandle::from_raw_handle(handle));
        }
    }
}
