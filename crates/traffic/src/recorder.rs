//! The bounded queue between the wire and the store, and the thread that empties it.
//!
//! Forwarding pays for one copy under a lock. Splitting, pairing and SQLite all happen on the thread.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use oriel_store::{Recording, Writer, units};
use oriel_wire::Micros;

/// How long a batch gathers before it is committed.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// A batch of this size is committed without waiting.
const BATCH_BYTES: usize = 1 << 20;
/// With this much queued, the wire waits.
const FULL_BYTES: usize = 3 << 20;
/// The first and the longest wait before a store that failed is tried again on an idle wire.
const RETRY_WAITS: (Micros, Micros) = (500_000, 10_000_000);

/// Turns one transport's events into recordings, on the recorder's thread.
pub trait Source {
    type Event: Send + 'static;

    fn take(&mut self, at: Micros, event: Self::Event, bytes: &[u8]);

    /// Called before each commit. Returns when it wants to be called again even if nothing happens.
    fn tick(&mut self, now: Micros) -> Option<Micros>;

    /// The recordings to commit. One that has ended and has no news can be forgotten.
    fn recordings(&mut self) -> Vec<&mut Recording>;
}

/// A handle for the threads that forward.
pub struct Recorder<E>(Arc<Shared<E>>);

struct Shared<E> {
    queue: Mutex<Queue<E>>,
    has_work: Condvar,
    has_room: Condvar,
}

struct Queue<E> {
    batch: Batch<E>,
    is_closing: bool,
    has_stopped: bool,
}

struct Batch<E> {
    /// Each with the end of its bytes.
    events: Vec<(Micros, E, usize)>,
    bytes: Vec<u8>,
}

impl<E: Send + 'static> Recorder<E> {
    /// `make_source` runs on the new thread, so that it delays nothing. `warn` must not block.
    pub fn start<S: Source<Event = E>>(
        writer: Writer,
        make_source: impl FnOnce() -> S + Send + 'static,
        warn: impl Fn(&str) + Send + 'static,
    ) -> std::io::Result<Self> {
        let queue = Mutex::new(Queue { batch: Batch::new(), is_closing: false, has_stopped: false });
        let recorder = Self(Arc::new(Shared { queue, has_work: Condvar::new(), has_room: Condvar::new() }));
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
        let size_before = queue.batch.size();
        queue.batch.bytes.extend_from_slice(bytes);
        let end = queue.batch.bytes.len();
        queue.batch.events.push((units::now(), event, end));
        let is_due = size_before == 0 || (size_before < BATCH_BYTES && queue.batch.size() >= BATCH_BYTES);
        drop(queue);
        if is_due {
            self.0.has_work.notify_one();
        }
    }

    pub fn has_room(&self) -> bool {
        !self.lock().is_full()
    }

    /// Call it after forwarding. It blocks only while the store is making progress.
    pub fn wait_for_room(&self) {
        drop(self.0.has_room.wait_while(self.lock(), |queue| queue.is_full()));
    }

    /// Stores what is queued, and stops the thread.
    pub fn finish(&self) {
        let mut queue = self.lock();
        queue.is_closing = true;
        self.0.has_work.notify_one();
        drop(self.0.has_room.wait_while(queue, |queue| !queue.has_stopped));
    }
}

impl<E> Recorder<E> {
    fn lock(&self) -> MutexGuard<'_, Queue<E>> {
        self.0.queue.lock().unwrap_or_else(PoisonError::into_inner)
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
        let mut batch = Batch::new();
        let (mut has_warned, mut retry_wait) = (false, RETRY_WAITS.0);
        let mut wake_at = Some(units::now());
        let mut last_taken = Instant::now();
        loop {
            let is_last = self.take_batch(&mut batch, wake_at, last_taken);
            last_taken = Instant::now();
            let mut start = 0;
            for (at, event, end) in batch.events.drain(..) {
                source.take(at, event, &batch.bytes[start..end]);
                start = end;
            }
            batch.bytes.clear();
            wake_at = source.tick(units::now());

            let mut recordings = source.recordings();
            recordings.retain(|recording| recording.has_news());
            if !recordings.is_empty()
                && let Err(error) = writer.commit(&mut recordings)
                && !std::mem::replace(&mut has_warned, true)
            {
                warn(&format!("oriel: traffic flows, but is not being recorded: {error}\n"));
            }
            if is_last {
                return;
            }
            // The count of missed frames must not wait for more traffic.
            if recordings.iter().any(|recording| recording.has_news()) {
                wake_at = wake_at.into_iter().chain([units::now() + retry_wait]).min();
                retry_wait = (2 * retry_wait).min(RETRY_WAITS.1);
            } else {
                retry_wait = RETRY_WAITS.0;
            }
        }
    }

    /// Sleeps until a batch is due. Returns whether it is the last.
    fn take_batch(&self, batch: &mut Batch<E>, wake_at: Option<Micros>, last_taken: Instant) -> bool {
        let Shared { has_work, has_room, .. } = &*self.0.0;
        let is_idle = |queue: &mut Queue<E>| queue.batch.events.is_empty() && !queue.is_closing;
        let sleep =
            wake_at.map_or(Duration::MAX, |at| Duration::from_micros((at - units::now()).max(0) as u64));
        let (queue, _) = has_work
            .wait_timeout_while(self.0.lock(), sleep, is_idle)
            .unwrap_or_else(PoisonError::into_inner);

        // Events that came during the last commit have waited already.
        let waited = queue.batch.events.first().map_or(0, |(at, ..)| (units::now() - at).max(0) as u64);
        let rest = BATCH_TIME.saturating_sub(Duration::from_micros(waited).min(last_taken.elapsed()));
        let is_small = |queue: &mut Queue<E>| queue.batch.size() < BATCH_BYTES && !queue.is_closing;
        let (mut queue, _) =
            has_work.wait_timeout_while(queue, rest, is_small).unwrap_or_else(PoisonError::into_inner);
        std::mem::swap(batch, &mut queue.batch);
        has_room.notify_all();
        queue.is_closing
    }
}

impl<E> Queue<E> {
    fn is_full(&self) -> bool {
        self.batch.size() >= FULL_BYTES && !self.is_closing
    }
}

impl<E> Batch<E> {
    fn new() -> Self {
        Self { events: Vec::new(), bytes: Vec::new() }
    }

    fn size(&self) -> usize {
        self.bytes.len() + self.events.len() * size_of::<(Micros, E, usize)>()
    }
}
