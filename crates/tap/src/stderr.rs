//! Passes stderr on without letting a client that never reads it block the server.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::platform::write_unbuffered;

const MAX_BACKLOG_BYTES: usize = 8 << 20;
const WRITE_BYTES: usize = 16 << 10;
/// A client that takes nothing for this long is not reading.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(super) struct StderrRelay(Arc<(Mutex<Backlog>, Condvar)>);

#[derive(Default)]
struct Backlog {
    bytes: VecDeque<u8>,
    delivered: u64,
    is_stuck: bool,
    dropped: u64,
}

impl StderrRelay {
    pub fn start() -> io::Result<Self> {
        let relay = Self::default();
        let forwarder = relay.clone();
        std::thread::Builder::new().spawn(move || forwarder.forward())?;
        Ok(relay)
    }

    /// Adds a line of Oriel's own.
    pub fn say(&self, line: &str) {
        self.lock().bytes.extend(line.as_bytes());
        self.0.1.notify_all();
    }

    /// How many bytes were recorded but not passed on.
    pub fn dropped(&self) -> u64 {
        self.lock().dropped
    }

    pub fn drain(&self) {
        drop(self.wait_until_at_most(0));
    }

    fn forward(&self) {
        let mut piece = Vec::new();
        loop {
            let mut backlog = self.lock();
            self.0.1.wait_while(&mut backlog, |backlog| backlog.bytes.is_empty());
            let (front, _) = backlog.bytes.as_slices();
            front[..front.len().min(WRITE_BYTES)].clone_into(&mut piece);
            drop(backlog);

            let written = write_unbuffered(io::stderr(), &piece).unwrap_or(piece.len());
            let mut backlog = self.lock();
            backlog.bytes.drain(..written);
            backlog.delivered += written as u64;
            backlog.is_stuck = false;
            self.0.1.notify_all();
        }
    }

    /// Waits for as long as the client keeps reading.
    fn wait_until_at_most(&self, size: usize) -> MutexGuard<'_, Backlog> {
        let mut backlog = self.lock();
        while backlog.bytes.len() > size && !backlog.is_stuck {
            let before = backlog.delivered;
            self.0.1.wait_while_for(&mut backlog, |backlog| backlog.delivered == before, PATIENCE);
            backlog.is_stuck = backlog.delivered == before;
        }
        backlog
    }

    fn lock(&self) -> MutexGuard<'_, Backlog> {
        self.0.0.lock()
    }
}

impl Write for StderrRelay {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut backlog = self.wait_until_at_most(MAX_BACKLOG_BYTES);
        if backlog.bytes.len() > MAX_BACKLOG_BYTES {
            backlog.dropped += bytes.len() as u64;
        } else {
            backlog.bytes.extend(bytes);
            self.0.1.notify_all();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
