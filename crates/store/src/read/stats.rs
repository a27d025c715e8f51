//! Counts, latencies and sizes for each tool.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use indexmap::IndexMap;
use oriel_wire::{Marks, Micros};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::calls::{is_failure, status_from};
use super::search::Order;
use super::selection::Selection;
use super::{Store, View, tool_lists};
use crate::{DefinitionCost, Filter, LargeResult, Result, Stats, StatsRow, Status, units};

const LARGEST_RESULTS: usize = 3;
const TOOLS_CALL: &str = "tools/call";

/// Server, method and tool.
type Group = (String, String, Option<String>);

#[derive(Debug, Default)]
struct Tally {
    calls: u64,
    failures: u64,
    durations: Vec<Micros>,
    replies: u64,
    reply_bytes: u64,
    /// Size and call.
    largest: Vec<(u64, i64)>,
}

/// What one slice holds.
#[derive(Default)]
struct Tallies {
    /// By server, then by method and tool joined with a NUL.
    servers: IndexMap<String, FxHashMap<Vec<u8>, Tally>>,
    /// Each one's place in `servers`.
    sessions: FxHashMap<i64, usize>,
}

impl Store {
    /// Sums up the matching calls by server, method and tool.
    pub fn stats(&self, filter: &Filter) -> Result<Stats> {
        let selection = self.view(|view| view.select(filter))?;
        let slices: Vec<_> = selection.slices(Order::OldestFirst).collect();
        let tally = |slice| self.view(|view| view.tally(&selection, slice));
        let parts: Result<Vec<Tallies>> = if slices.len() > 1 {
            slices.par_iter().map(tally).collect()
        } else {
            slices.iter().map(tally).collect()
        };

        self.view(|view| {
            let mut groups: BTreeMap<Group, Tally> = BTreeMap::new();
            let mut sessions: BTreeMap<String, Vec<i64>> = BTreeMap::new();
            for part in parts? {
                for (session, place) in part.sessions {
                    let server = part.servers.keys()[place].clone();
                    sessions.entry(server).or_default().push(session);
                }
                for (server, tallies) in part.servers {
                    for (key, tally) in tallies {
                        let key = String::from_utf8_lossy(&key);
                        let (method, tool) =
                            key.split_once('\0').map_or((&*key, None), |(method, tool)| (method, Some(tool)));
                        let group = (server.clone(), view.mask(method), tool.map(|tool| view.mask(tool)));
                        groups.entry(group).or_default().add(tally);
                    }
                }
            }

            let mut rows: BTreeMap<Group, StatsRow> =
                groups.into_iter().map(|(group, tally)| (group.clone(), tally.into_row(group))).collect();
            let definitions = view.add_definitions(sessions, &mut rows, !filter.narrows_calls())?;
            let mut rows: Vec<StatsRow> = rows.into_values().collect();
            rows.sort_by_key(|row| (row.tool.is_none(), Reverse(row.calls), Reverse(row.definition_tokens)));
            Ok(Stats { rows, definitions })
        })
    }
}

impl View<'_> {
    fn tally(&self, selection: &Selection, slice: &std::ops::RangeInclusive<i64>) -> Result<Tallies> {
        let columns = format!(
            "e.id, e.session, e.method, e.tool, {}, e.marks, e.duration, e.reply_bytes",
            self.status_sql()
        );
        let (mut tallies, mut key) = (Tallies::default(), Vec::new());
        self.scan(selection, slice, (Order::OldestFirst, usize::MAX), &columns, |row| {
            let name = |column| row.get_ref(column)?.as_bytes_or_null().map_err(rusqlite::Error::from);
            key.clear();
            key.extend_from_slice(name(2)?.unwrap_or_default());
            if let Some(tool) = name(3)? {
                key.push(0);
                key.extend_from_slice(tool);
            }
            let place = match tallies.sessions.entry(row.get(1)?) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => {
                    let server = tallies.servers.entry(self.server_name(*new.key())?);
                    let place = server.index();
                    server.or_default();
                    *new.insert(place)
                }
            };
            let of_server = &mut tallies.servers[place];
            let tally = match of_server.get_mut(&key) {
                Some(tally) => tally,
                None => of_server.entry(key.clone()).or_default(),
            };
            let (status, marks) = (status_from(row.get(4)?), Marks::from_bits_truncate(row.get(5)?));
            tally.calls += 1;
            tally.failures += u64::from(is_failure(status, marks));
            if matches!(status, Status::Ok | Status::Error) && !marks.contains(Marks::SUBSCRIPTION) {
                tally.durations.extend(row.get::<_, Option<Micros>>(6)?);
            }
            if let Some(bytes) = row.get::<_, Option<i64>>(7)? {
                tally.replies += 1;
                tally.reply_bytes += bytes as u64;
                tally.note_size((bytes as u64, row.get(0)?));
            }
            Ok(())
        })?;
        Ok(tallies)
    }

    /// Takes each server's tools from its newest session that listed any. Unused tools cost context too.
    fn add_definitions(
        &self,
        sessions: BTreeMap<String, Vec<i64>>,
        rows: &mut BTreeMap<Group, StatsRow>,
        with_unused: bool,
    ) -> Result<Vec<DefinitionCost>> {
        let mut costs: Vec<DefinitionCost> = Vec::new();
        for (server, mut sessions) in sessions {
            sessions.sort_unstable();
            let mut tools = IndexMap::new();
            while tools.is_empty()
                && let Some(session) = sessions.pop()
            {
                tools = self.tool_list(session, i64::MAX)?;
            }
            let mut total = 0;
            for (name, definition) in &tools {
                let tokens = tool_lists::tokens_of(definition);
                total += tokens;
                let group = (server.clone(), TOOLS_CALL.to_owned(), Some(self.mask(name)));
                if with_unused || rows.contains_key(&group) {
                    let unused = || Tally::default().into_row(group.clone());
                    rows.entry(group.clone()).or_insert_with(unused).definition_tokens = Some(tokens);
                }
            }
            if !tools.is_empty() {
                costs.push(DefinitionCost { server, tools: tools.len() as u64, tokens: total });
            }
        }
        costs.sort_by_key(|cost| Reverse(cost.tokens));
        Ok(costs)
    }
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.failures += other.failures;
        self.durations.extend(other.durations);
        self.replies += other.replies;
        self.reply_bytes += other.reply_bytes;
        other.largest.into_iter().for_each(|result| self.note_size(result));
    }

    fn note_size(&mut self, result: (u64, i64)) {
        let rank = self.largest.partition_point(|larger| *larger > result);
        if rank < LARGEST_RESULTS {
            self.largest.insert(rank, result);
            self.largest.truncate(LARGEST_RESULTS);
        }
    }

    fn into_row(mut self, (server, method, tool): Group) -> StatsRow {
        let mut percentile = |percent: usize| {
            let rank = (self.durations.len() * percent).div_ceil(100).checked_sub(1)?;
            Some(units::millis(*self.durations.select_nth_unstable(rank).1))
        };
        let large = |&(bytes, call): &(u64, i64)| LargeResult {
            call,
            bytes,
            tokens: units::approximate_tokens(bytes),
        };
        StatsRow {
            server,
            method,
            tool,
            p50_ms: percentile(50),
            p95_ms: percentile(95),
            max_ms: percentile(100),
            calls: self.calls,
            failures: self.failures,
            mean_response_bytes: self.reply_bytes.checked_div(self.replies),
            largest_results: self.largest.iter().map(large).collect(),
            definition_tokens: None,
        }
    }
}
