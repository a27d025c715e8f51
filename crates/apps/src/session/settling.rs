//! Waits until a panel has nothing more to do. No message says so, and no sleep stands in for it.

use std::time::{Duration, Instant};

use futures_util::StreamExt;
use serde_json::json;

use super::Session;
use crate::host::{Event, Phase};
use crate::runner::Quiet;

const CAP: Duration = Duration::from_secs(3);
/// For a panel that has reached the cap before, and so may never rest.
const RESTLESS_CAP: Duration = Duration::from_millis(1200);
/// A long task counts against the cap as one of these, so a slow machine gives the answer of a fast one.
const SLICE: Duration = Duration::from_millis(200);
/// In all, with long tasks and the waits for the network or a live server.
const TOTAL_CAP: Duration = Duration::from_secs(15);
/// The longest timer that is waited for.
const HORIZON: Duration = Duration::from_secs(1);
/// Before a panel is blamed for its handshake, it gets longer timers, and time for work that cannot be seen.
const HANDSHAKE_HORIZON: Duration = CAP;
const HANDSHAKE_PATIENCE: Duration = Duration::from_millis(300);

impl Session<'_> {
    pub(super) async fn settle(&mut self) {
        let stage = self.stage;
        let started = Instant::now();
        let mut allowance = if self.seen.busy.is_empty() { CAP } else { RESTLESS_CAP };
        let mut horizon = HORIZON;
        while self.seen.halt.is_none() {
            let (limit, slice_started) = (allowance.min(SLICE), Instant::now());
            let settling = stage.inspect::<Quiet>("settle", json!([limit.as_millis(), horizon.as_millis()]));
            let Some(quiet) = self.ask(limit, settling).await else { return };
            (self.seen.busy, self.seen.ignored) = (quiet.busy, quiet.ignored);

            let is_in_step = (quiet.delivered, quiet.sent) == (self.delivered, self.received);
            let outside = self.outside_work();
            allowance = allowance.saturating_sub(slice_started.elapsed().min(SLICE));
            if !outside.is_empty() && (self.seen.busy.is_empty() || allowance.is_zero()) {
                if started.elapsed() >= TOTAL_CAP || !self.await_outside(started + TOTAL_CAP).await {
                    return self.seen.busy.extend(outside);
                }
                // What has just arrived gets time to be shown.
                allowance = allowance.max(SLICE);
            } else if !self.seen.busy.is_empty() {
                if allowance.is_zero() || started.elapsed() >= TOTAL_CAP {
                    return self.end_sizing_trials().await;
                }
            } else if !is_in_step {
                if started.elapsed() >= TOTAL_CAP {
                    return self.seen.busy.push("messages to and from the host".into());
                }
            } else if self.host.phase != Phase::Ready && !self.seen.was_awaited {
                self.seen.was_awaited = true;
                horizon = HANDSHAKE_HORIZON;
                if let Ok(Some(sighting)) =
                    tokio::time::timeout(HANDSHAKE_PATIENCE, self.sightings.recv()).await
                {
                    self.sight(sighting);
                }
            } else if !self.tell_settled() {
                return;
            }
        }
    }

    /// Whether the host did something about it.
    fn tell_settled(&mut self) -> bool {
        let delivered = self.delivered;
        self.apply(Event::Settled);
        self.delivered != delivered
    }

    /// A panel that never rests still gets its frame's final size.
    async fn end_sizing_trials(&mut self) {
        let stage = self.stage;
        while self.tell_settled() && self.seen.halt.is_none() {
            for _ in 0..2 {
                self.ask(Duration::ZERO, stage.inspect::<Quiet>("settle", json!([0, 0]))).await;
            }
        }
    }

    fn outside_work(&self) -> Vec<String> {
        let loads =
            self.stage.page().into_iter().flat_map(|page| page.loading()).map(|url| format!("loading {url}"));
        loads
            .chain(self.host.forwarded().map(|method| format!("the server's answer to {method}")))
            .take(8)
            .collect()
    }

    /// Whether some of it ended in time.
    async fn await_outside(&mut self, deadline: Instant) -> bool {
        let limit = deadline.saturating_duration_since(Instant::now());
        match self.stage.page() {
            Some(page) if self.host.forwarded().next().is_none() => {
                self.serve_while(limit, page.loaded()).await.is_some()
            }
            _ => match tokio::time::timeout(limit, self.forwards.next()).await {
                Ok(Some(answer)) => {
                    self.apply(answer);
                    true
                }
                _ => false,
            },
        }
    }
}
