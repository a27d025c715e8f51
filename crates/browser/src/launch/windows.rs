//! Chromium inherits two pipes, which a flag names by their handles.

#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

use crate::Session;

pub(super) fn command(executable: &Path, _profile: &Path) -> Command {
    Command::new(executable)
}

pub(super) fn spawn(command: &mut Command) -> io::Result<(Child, Session)> {
    let ((commands, to_browser), (from_browser, replies)) = (io::pipe()?, io::pipe()?);
    let theirs = [commands.as_raw_handle(), replies.as_raw_handle()];
    for handle in theirs {
        // SAFETY: the handle is open until this function returns.
        if unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    command.arg(format!("--remote-debugging-io-pipes={},{}", theirs[0].addr(), theirs[1].addr()));
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn()?;
    let as_file = |pipe: OwnedHandle| tokio::fs::File::from_std(pipe.into());
    Ok((child, Session::over(as_file(from_browser.into()), as_file(to_browser.into()))))
}
