//! Calls over time.

use super::Store;
use super::search::Order;
use crate::units::Time;
use crate::{Activity, Bucket, Filter, Result};

impl Store {
    /// The matches, counted in equal stretches from the first's start to the last's. `None` if there are none.
    pub fn activity(&self, filter: &Filter, buckets: usize) -> Result<Option<Activity>> {
        let selection = self.view(|view| view.select(filter))?;
        let read = |slice| {
            // One column, since reading each costs as much as the scan: the time, and whether it failed.
            let mut calls: Vec<i64> = Vec::new();
            self.view(|view| {
                let column = format!("e.at * 2 + iif({}, 1, 0)", view.failed_sql());
                view.scan(&selection, &slice, (Order::OldestFirst, usize::MAX), &column, |row| {
                    calls.push(row.get(0)?);
                    Ok(())
                })
            })?;
            Ok(calls)
        };
        // One thread: this is never urgent, and a search that is may be running beside it.
        let parts = selection.slices(Order::OldestFirst).map(read).collect::<Result<Vec<_>>>()?;
        let times = || parts.iter().flatten().map(|call| call >> 1);
        let Some((from, to)) = times().min().zip(times().max()) else { return Ok(None) };
        let mut counts = vec![Bucket::default(); buckets.max(1)];
        let width = (to - from + 1) as f64 / counts.len() as f64;
        let last = counts.len() - 1;
        for call in parts.iter().flatten() {
            let bucket = &mut counts[last.min((((call >> 1) - from) as f64 / width) as usize)];
            bucket.calls += 1;
            bucket.failures += (call & 1) as u64;
        }
        Ok(Some(Activity { from: Time(from), to: Time(to), buckets: counts }))
    }
}
