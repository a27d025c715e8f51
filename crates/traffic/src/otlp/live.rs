//! Sends a recorder's calls as they end. The store is the queue: an outage costs no memory and loses no span.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use oriel_mask::Masker;
use oriel_store::{Follower, Home, SessionStatus, Store, Writer};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Settings;
use super::exporter::Exporter;

/// How long the end waits for the collector to take a batch. Clients give a server 2 s to exit.
const PARTING_WAIT: Duration = Duration::from_millis(1500);
const MAX_PARTING: Duration = Duration::from_secs(10);
const WARNING_WAIT: Duration = Duration::from_millis(100);

/// Its thread starts with the first stored session, and so after a tap has forked.
#[derive(Clone, Default)]
pub struct Live(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    new_sessions: Vec<i64>,
    is_running: bool,
    is_finishing: bool,
    batches: u64,
    /// Until a batch goes through again.
    has_warned: bool,
}

impl Live {
    /// Follows the sessions that `writer` stores from now on.
    pub fn attach(writer: &mut Writer, home: Home, masker: Masker, settings: Settings) -> Self {
        let (live, mut start) = (Self::default(), Some((home, masker, settings)));
        let shared = live.clone();
        writer.on_new_session(move |session| {
            let mut state = shared.state();
            state.new_sessions.push(session);
            if let Some((home, masker, settings)) = start.take() {
                let live = shared.clone();
                let send = move || {
                    if let Err(error) = live.follow(home, masker, settings) {
                        live.warn(&format!("{error:#}"));
                    }
                    live.update(|state| state.is_running = false);
                };
                state.is_running = std::thread::Builder::new().name("otlp".into()).spawn(send).is_ok();
            }
        });
        live
    }

    /// Call it when the recorder has finished. It waits for the last spans only while the collector takes them.
    pub fn finish(self) {
        self.update(|state| state.is_finishing = true);
        let (began, mut state) = (Instant::now(), self.state());
        while state.is_running {
            let (batches, wait) =
                (state.batches, PARTING_WAIT.min(MAX_PARTING.saturating_sub(began.elapsed())));
            let is_stuck = |state: &mut State| state.is_running && state.batches == batches;
            if self.0.1.wait_while_for(&mut state, is_stuck, wait).timed_out() {
                drop(state);
                // Nobody may be reading stderr.
                let (done, said) = mpsc::channel::<()>();
                let _ = std::thread::Builder::new().spawn(move || {
                    self.warn("the collector was too slow to take the last spans");
                    drop(done);
                });
                let _ = said.recv_timeout(WARNING_WAIT);
                return;
            }
        }
    }

    fn follow(&self, home: Home, masker: Masker, settings: Settings) -> Result<()> {
        let (store, delay) = (Store::open(home, masker)?, settings.delay);
        let mut exporter = Exporter::new(store.clone(), settings);
        let mut followers: Vec<(i64, Option<Follower>)> = Vec::new();
        loop {
            let is_last = self.pause(delay);
            followers.extend(self.state().new_sessions.drain(..).map(|session| (session, None)));
            let mut live = Vec::new();
            for (session, mut follower) in followers {
                match self.catch_up(&store, session, &mut follower, &mut exporter) {
                    Ok(SessionStatus::Ended) => continue,
                    Ok(SessionStatus::Live) => {}
                    // It has been pruned.
                    Err(error) if matches!(error.downcast_ref(), Some(oriel_store::Error::NotFound(_))) => {
                        continue;
                    }
                    Err(error) if is_last => return Err(error),
                    Err(error) => self.warn(&format!("{error:#}")),
                }
                live.push((session, follower));
            }
            followers = live;
            self.deliver(&mut exporter)?;
            if is_last {
                return Ok(());
            }
        }
    }

    /// Returns the status that the session had before, so that one which has ended has nothing more to come.
    fn catch_up(
        &self,
        store: &Store,
        session: i64,
        follower: &mut Option<Follower>,
        exporter: &mut Exporter,
    ) -> Result<SessionStatus> {
        let status = store.session(Some(session))?.status;
        let follower = match follower {
            Some(follower) => follower,
            none => none.insert(store.follow_session(session)?),
        };
        loop {
            follower.poll_with_messages(|call, messages| {
                exporter.add(call, &messages)?;
                if exporter.is_full() { self.deliver(exporter) } else { Ok(()) }
            })?;
            if !follower.is_behind() {
                return Ok(status);
            }
        }
    }

    /// Tries until the collector takes the batch or refuses it for good. It fails only at the end.
    fn deliver(&self, exporter: &mut Exporter) -> Result<()> {
        let (before, mut retries) = (exporter.sent.spans, 0);
        while let Err(failure) = exporter.flush() {
            let Some(wait) = failure.wait(retries) else {
                self.warn(&failure.to_string());
                exporter.clear();
                break;
            };
            // A first failure may be no more than an idle connection that the collector has closed.
            if retries > 0 {
                self.warn(&failure.to_string());
                if self.state().is_finishing {
                    return Err(failure.into());
                }
            }
            self.pause(wait);
            retries = retries.saturating_add(1);
        }
        let rejection = exporter.sent.rejection.take();
        if exporter.sent.spans > before {
            self.update(|state| {
                state.batches += 1;
                state.has_warned &= rejection.is_some();
            });
        }
        rejection.iter().for_each(|why| self.warn(&format!("the collector rejected spans: {why:?}")));
        Ok(())
    }

    /// Returns whether the end has come, which cuts it short.
    fn pause(&self, time: Duration) -> bool {
        let mut state = self.state();
        self.0.1.wait_while_for(&mut state, |state| !state.is_finishing, time);
        state.is_finishing
    }

    fn warn(&self, why: &str) {
        let has_warned = std::mem::replace(&mut self.state().has_warned, true);
        if !has_warned {
            let line = format!(
                "oriel: {why}. The calls are recorded, and `oriel export --otlp` sends them again.\n"
            );
            let _ = io::stderr().write_all(line.as_bytes());
        }
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.0.1.notify_all();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock()
    }
}
