//! Copies one stream on its own thread, and queues a copy for the recorder.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd;
use oriel_wire::Channel;

use super::source::Event;
use oriel_store::recorder::Recorder;

const READ_BYTES: usize = 128 << 10;
/// A daemon that the server left behind may keep a pipe open for ever.
const SILENCE_AFTER_EXIT: Duration = Duration::from_millis(300);
const DRAIN_STEP: Duration = Duration::from_millis(10);
/// A server that closes stdout is usually exiting. Its client then sees the end with the recording stored.
const CLOSE_DELAY: Duration = Duration::from_millis(200);
/// How long a typed line is left for a prompt on `/dev/tty` to take.
const PROMPT_HEAD_START: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    SourceEnded,
    SinkClosed,
}

pub(super) struct Pump {
    state: Arc<State>,
    /// Disconnects when the pump has stopped.
    stopped: Receiver<()>,
}

#[derive(Default)]
struct State {
    is_forwarding: AtomicBool,
    has_read: AtomicBool,
}

impl Pump {
    /// When it stops it drops both ends, which passes the EOF or the broken pipe on.
    pub fn start(
        channel: Channel,
        recorder: &Recorder<Event>,
        mut source: impl Read + Send + 'static,
        mut sink: impl Write + Send + 'static,
        on_stop: impl FnOnce(Stop) + Send + 'static,
    ) -> io::Result<Self> {
        let (running, stopped) = mpsc::channel();
        let pump = Self { state: Arc::default(), stopped };
        let (state, recorder) = (pump.state.clone(), recorder.clone());
        std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; READ_BYTES];
            let stop = loop {
                let chunk = match source.read(&mut buffer) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => break Stop::SourceEnded,
                    Ok(length) => &buffer[..length],
                };
                state.is_forwarding.store(true, Relaxed);
                recorder.push(Event::Read(channel), chunk);
                state.has_read.store(true, Relaxed);
                if sink.write_all(chunk).is_err() {
                    break Stop::SinkClosed;
                }
                recorder.wait_for_room();
                state.is_forwarding.store(false, Relaxed);
            };
            state.has_read.store(true, Relaxed);
            recorder.push(Event::Closed(channel), &[]);
            on_stop(stop);
            drop((running, source, sink));
        })?;
        Ok(pump)
    }

    /// Whether the source has given neither bytes nor an end.
    pub fn is_untouched(&self) -> bool {
        !self.state.has_read.load(Relaxed)
    }

    /// Waits for what is still in the pipe to be delivered, however slowly the client reads.
    pub fn drain(&self, is_interrupted: impl Fn() -> bool) {
        let mut silence = Duration::ZERO;
        while silence < SILENCE_AFTER_EXIT
            && self.stopped.recv_timeout(DRAIN_STEP) == Err(RecvTimeoutError::Timeout)
        {
            if !self.state.is_forwarding.load(Relaxed) || is_interrupted() {
                silence += DRAIN_STEP;
            }
        }
    }
}

/// The tap's own stdin, unbuffered.
pub(super) struct Stdin {
    is_terminal: bool,
}

/// The tap's own stdout, unbuffered. Dropping it closes it.
pub(super) struct Stdout;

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

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        write_blocking(io::stdout().as_fd(), bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Stdout {
    fn drop(&mut self) {
        std::thread::sleep(CLOSE_DELAY);
        let _ = File::create("/dev/null").map(unistd::dup2_stdout);
    }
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

pub(super) fn write_blocking(fd: BorrowedFd<'_>, bytes: &[u8]) -> io::Result<usize> {
    blocking(fd, PollFlags::POLLOUT, |fd| unistd::write(fd, bytes))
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
