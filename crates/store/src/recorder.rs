//! The bounded queue between the wire and the store, and the thread that empties it.
//!
//! Forwarding pays for one copy under a lock. Splitting, pairing and SQLite all happen on the thread.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use oriel_wire::Micros;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::clock::Clock;
use crate::{Recording, Writer, units};

/// How long a batch gathers before it is committed.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// A batch of this size is committed without waiting, and none is much larger.
const BATCH_BYTES: usize = 512 << 10;
/// With this much queued, the wire waits.
const FULL_BYTES: usize = 4 * BATCH_BYTES;
/// The first and the longest wait before a store that failed is tried again on an idle wire.
const RETRY_WAITS: (Micros, Micros) = (500_000, 10_000_000);

/// Turns one transport's events into recordings, on the recorder's thread.
pub trait Source {
    /// What the forwarding side queues with each piece of bytes.
    type Event: Send + 'static;

    /// Gets the queued events in order, each with its time and its bytes.
    fn take(&mut self, at: Micros, event: Self::Event, bytes: &[u8]);

    /// Called before each commit. Returns when it wants to be called again even if nothing happens.
    fn tick(&mut self, now: Micros) -> Option<Micros>;

    /// The recordings to commit. One that has ended and has no news can be forgotten.
    fn recordings(&mut self) -> Vec<&mut Recording>;

    /// The times that it gets from now on are off by `step` against the earlier ones.
    fn follow_clock(&mut self, step: Micros) {
        self.recordings().into_iter().for_each(|recording| recording.follow_clock(step));
    }

    /// Called after each commit, stored or not. Returns the same as [`Self::tick`].
    fn committed(&mut self) -> Option<Micros> {
        None
    }
}

/// A handle for the threads that forward.
pub struct Recorder<E>(Arc<Shared<E>>);

struct Shared<E> {
    clock: Clock,
    queue: Mutex<Queue<E>>,
    has_work: Condvar,
    has_room: Condvar,
}

struct Queue<E> {
    /// Each with its time since the clock's start, and the length of its bytes.
    events: VecDeque<(Micros, E, usize)>,
    bytes: VecDeque<u8>,
    is_closing: bool,
    has_stopped: bool,
}

impl<E: Send + 'static> Recorder<E> {
    /// `make_source` runs on the new thread, so that it delays nothing. `warn` must not block.
    pub fn start<S: Source<Event = E>>(
        writer: Writer,
        make_source: impl FnOnce() -> S + Send + 'static,
        warn: impl Fn(&str) + Send + 'static,
    ) -> std::io::Result<Self> {
        // With room for the reads that arrive while it is full, so that it never doubles.
        let bytes = VecDeque::with_capacity(FULL_BYTES + BATCH_BYTES);
        let queue =
            Mutex::new(Queue { events: VecDeque::new(), bytes, is_closing: false, has_stopped: false });
        let recorder = Self(Arc::new(Shared {
            clock: Clock::start(),
            queue,
            has_work: Condvar::new(),
            has_room: Condvar::new(),
        }));
        let running = Running(recorder.clone());
        std::thread::Builder::new()
            .name("recorder".into())
            .spawn(move || running.record(writer, make_source(), warn))?;
        Ok(recorder)
    }

    /// Never blocks. Call it before forwarding, so that a reply cannot be queued ahead of its request.
    pub fn push(&self, event: E, bytes: &[u8]) {
        let mut queue = self.lock();
        if queue.is_closing {
            return;
        }
        let size_before = queue.size();
        queue.bytes.extend(bytes);
        queue.events.push_back((self.0.clock.elapsed(), event, bytes.len()));
        let is_due = size_before == 0 || (size_before < BATCH_BYTES && queue.size() >= BATCH_BYTES);
        drop(queue);
        if is_due {
            self.0.has_work.notify_one();
        }
    }

    /// Call it after forwarding. It blocks only while the store is making progress.
    pub fn wait_for_room(&self) {
        self.0.has_room.wait_while(&mut self.lock(), |queue| queue.is_full());
    }

    /// Stores what is queued, and stops the thread.
    pub fn finish(&self) {
        let mut queue = self.lock();
        queue.is_closing = true;
        self.0.has_work.notify_one();
        self.0.has_room.wait_while(&mut queue, |queue| !queue.has_stopped);
    }
}

impl<E> Recorder<E> {
    fn lock(&self) -> MutexGuard<'_, Queue<E>> {
        self.0.queue.lock()
    }
}

impl<E> Clone for Recorder<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// The thread's own handle. However the thread ends, the wire stops waiting for it.
struct Running<E>(Recorder<E>);

impl<E> Drop for Running<E> {
    fn drop(&mut self) {
        let mut queue = self.0.lock();
        (queue.is_closing, queue.has_stopped) = (true, true);
        self.0.0.has_room.notify_all();
    }
}

impl<E> Running<E> {
    fn record(&self, mut writer: Writer, mut source: impl Source<Event = E>, warn: impl Fn(&str)) {
        let (mut has_warned, mut retry_wait) = (false, RETRY_WAITS.0);
        let mut wake_at = Some(units::now());
        let (mut last_taken, mut scratch) = (Instant::now(), Vec::new());
        let mut clock = self.0.0.clock;
        loop {
            self.wait_for_batch(wake_at, last_taken);
            last_taken = Instant::now();
            if let Some(step) = clock.catch_up() {
                source.follow_clock(step);
            }
            let is_last = self.take_batch(&mut source, &mut scratch, clock);
            wake_at = source.tick(units::now());

            let mut recordings = source.recordings();
            recordings.retain(|recording| recording.has_news());
            if !recordings.is_empty()
                && let Err(error) = writer.commit(&mut recordings)
                && !std::mem::replace(&mut has_warned, true)
            {
                warn(&format!("oriel: traffic flows, but is not being recorded: {error}\n"));
            }
            if let Some(damaged) = writer.take_set_aside() {
                warn(&format!("oriel: {damaged}\n"));
            }
            let has_unstored = recordings.iter().any(|recording| recording.has_news());
            wake_at = wake_at.into_iter().chain(source.committed()).min();
            if is_last {
                return;
            }
            // The count of missed frames must not wait for more traffic.
            if has_unstored {
                wake_at = wake_at.into_iter().chain([units::now() + retry_wait]).min();
                retry_wait = (2 * retry_wait).min(RETRY_WAITS.1);
            } else {
                retry_wait = RETRY_WAITS.0;
            }
        }
    }

    fn wait_for_batch(&self, wake_at: Option<Micros>, last_taken: Instant) {
        let has_work = &self.0.0.has_work;
        let is_idle = |queue: &mut Queue<E>| queue.events.is_empty() && !queue.is_closing;
        let sleep =
            wake_at.map_or(Duration::MAX, |at| Duration::from_micros((at - units::now()).max(0) as u64));
        let mut queue = self.0.lock();
        has_work.wait_while_for(&mut queue, is_idle, sleep);

        // Events that came during the last commit have waited already.
        let waited = queue.events.front().map_or(0, |(at, ..)| (self.0.0.clock.elapsed() - at) as u64);
        let rest = BATCH_TIME.saturating_sub(Duration::from_micros(waited).min(last_taken.elapsed()));
        let is_small = |queue: &mut Queue<E>| queue.size() < BATCH_BYTES && !queue.is_closing;
        has_work.wait_while_for(&mut queue, is_small, rest);
    }

    /// Hands over the queue's events one by one, so that the wire never waits for the lock and no second
    /// queue is needed. Returns whether they were the last.
    fn take_batch(&self, source: &mut impl Source<Event = E>, bytes: &mut Vec<u8>, clock: Clock) -> bool {
        let mut taken = 0;
        loop {
            let mut queue = self.0.lock();
            let was_full = queue.is_full();
            let next = (taken < BATCH_BYTES).then(|| queue.events.pop_front()).flatten();
            let Some((at, event, length)) = next else { return queue.is_closing && queue.events.is_empty() };
            bytes.resize(length, 0);
            // It cannot fail: the bytes came in with their event.
            let _ = queue.bytes.read_exact(bytes);
            if was_full && !queue.is_full() {
                self.0.0.has_room.notify_all();
            }
            drop(queue);
            source.take(clock.wall_time(at), event, bytes);
            taken += length + size_of::<(Micros, E, usize)>();
        }
    }
}

impl<E> Queue<E> {
    fn size(&self) -> usize {
        self.bytes.len() + self.events.len() * size_of::<(Micros, E, usize)>()
    }

    fn is_full(&self) -> bool {
        self.size() >= FULL_BYTES && !self.is_closing
    }
}
