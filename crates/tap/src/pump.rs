//! Copies one stream on its own thread, and queues a copy for the recorder.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use oriel_wire::Channel;

use super::platform::{close_stdout, write_unbuffered};
use super::source::Event;
use oriel_store::recorder::Recorder;

const READ_BYTES: usize = 128 << 10;
/// A daemon that the server left behind may keep a pipe open for ever.
const SILENCE_AFTER_EXIT: Duration = Duration::from_millis(300);
const DRAIN_STEP: Duration = Duration::from_millis(10);
/// A server that closes stdout is usually exiting. Its client then sees the end with the recording stored.
const CLOSE_DELAY: Duration = Duration::from_millis(200);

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

/// The tap's own stdout, unbuffered. Dropping it closes it.
pub(super) struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        write_unbuffered(io::stdout(), bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Stdout {
    fn drop(&mut self) {
        std::thread::sleep(CLOSE_DELAY);
        close_stdout();
    }
}
