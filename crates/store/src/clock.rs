//! Time that stays right when the wall clock is set, or the machine sleeps.

use std::time::Instant;

use oriel_wire::Micros;

use crate::units;

/// Less than this is drift, which is left to add up.
const LEAST_STEP: Micros = 100_000;
/// Between the clocks of two processes on one store.
const TOLERATED_SKEW: Micros = 60_000_000;

/// Turns instants of the monotonic clock into times of the wall clock.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    began: Instant,
    began_at: Micros,
}

impl Clock {
    pub fn start() -> Self {
        let began = Instant::now();
        Self { began, began_at: wall_time_of(began) }
    }

    /// Since the start. It never goes back.
    pub fn elapsed(&self) -> Micros {
        units::micros(self.began.elapsed())
    }

    pub fn wall_time(&self, elapsed: Micros) -> Micros {
        self.began_at + elapsed
    }

    /// Follows the wall clock, and returns how far that has stepped since the last call, if it has.
    pub fn catch_up(&mut self) -> Option<Micros> {
        let step = wall_time_of(self.began) - self.began_at;
        (step.abs() >= LEAST_STEP).then(|| {
            self.began_at += step;
            step
        })
    }
}

/// A pause between reading the two clocks can only make the answer too early, so the latest of a few is taken.
fn wall_time_of(instant: Instant) -> Micros {
    let read = || units::now() - units::micros(instant.elapsed());
    read().max(read()).max(read())
}

/// Orders the rows of `sessions` or `runs` by their last activity, from the least recent.
///
/// Rows from before the clock was set back lie in the future. They count as older than what came after them.
pub(crate) fn activity_sql(table: &str, now: Micros) -> String {
    // In whole steps, so that a prepared statement serves again.
    let future = (now / TOLERATED_SKEW + 2) * TOLERATED_SKEW;
    format!(
        "iif({table}.last_at <= {future}, {table}.last_at, coalesce((SELECT started_at FROM {table}
            WHERE NOT imported AND id > (SELECT max(id) FROM {table} WHERE last_at > {future} AND NOT imported)
            ORDER BY id LIMIT 1), {future}))"
    )
}
