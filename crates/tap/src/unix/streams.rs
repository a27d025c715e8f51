//! The tap's own streams, which it shares with the client.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd;

/// How long a typed line is left for a prompt on `/dev/tty` to take.
const PROMPT_HEAD_START: Duration = Duration::from_millis(100);

/// The tap's own stdin, unbuffered.
pub(crate) struct Stdin {
    is_terminal: bool,
}

impl Stdin {
    pub fn new() -> Self {
        Self { is_terminal: io::stdin().is_terminal() }
    }

    pub fn close() {
        let _ = File::open("/dev/null").map(unistd::dup2_stdin);
    }
}

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_terminal {
            wait_for_unclaimed_input(io::stdin().as_fd())?;
        }
        blocking(io::stdin().as_fd(), PollFlags::POLLIN, |fd| unistd::read(fd, buffer))
    }
}

pub(crate) fn close_stdout() {
    let _ = File::create("/dev/null").map(unistd::dup2_stdout);
}

/// A terminal gives a line to whoever began to read first. Waiting in `read`, the tap would take the
/// answer to a server's password prompt, and record it.
fn wait_for_unclaimed_input(terminal: BorrowedFd<'_>) -> io::Result<()> {
    let has_input =
        |timeout| poll(&mut [PollFd::new(terminal, PollFlags::POLLIN)], timeout).map(|ready| ready > 0);
    loop {
        has_input(PollTimeout::NONE)?;
        std::thread::sleep(PROMPT_HEAD_START);
        if has_input(PollTimeout::ZERO)? {
            return Ok(());
        }
    }
}

pub(crate) fn write_unbuffered(stream: impl AsFd, bytes: &[u8]) -> io::Result<usize> {
    blocking(stream.as_fd(), PollFlags::POLLOUT, |fd| unistd::write(fd, bytes))
}

/// An inherited descriptor may be non-blocking, and its mode is shared with the client, so it stays.
fn blocking(
    fd: BorrowedFd<'_>,
    ready: PollFlags,
    mut attempt: impl FnMut(BorrowedFd<'_>) -> nix::Result<usize>,
) -> io::Result<usize> {
    loop {
        match attempt(fd) {
            Err(Errno::EAGAIN) => poll(&mut [PollFd::new(fd, ready)], PollTimeout::NONE)?,
            Err(Errno::EINTR) => continue,
            outcome => return Ok(outcome?),
        };
    }
}
