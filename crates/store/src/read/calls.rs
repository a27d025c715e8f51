//! Pages of calls.

use std::collections::hash_map::Entry;
use std::time::{Duration, Instant};

use oriel_wire::{Kind, Marks, Side};
use rayon::prelude::*;
use rusqlite::Row;
use rustc_hash::FxHashMap;

use super::frames::Wanted;
use super::search::Order;
use super::selection::Selection;
use super::{Store, View, preview};
use crate::units::{self, Time};
use crate::{CallRow, Filter, Result, Status};

const MARK_NAMES: [(Marks, &str); 8] = [
    (Marks::NEGOTIATION, "negotiation"),
    (Marks::SUBSCRIPTION, "subscription"),
    (Marks::INPUT_REQUIRED, "inputRequired"),
    (Marks::TASK, "task"),
    (Marks::ID_TYPE_MISMATCH, "idTypeMismatch"),
    (Marks::REPEATED, "repeated"),
    (Marks::UNMATCHED, "unmatched"),
    (Marks::TIMED_OUT, "timedOut"),
];
const STREAM_PAGE: usize = 4096;

/// Which calls to list, from where, and how many at most.
#[derive(Debug, Clone, Copy)]
pub struct CallQuery<'a> {
    pub filter: &'a Filter,
    pub from: Cursor,
    pub limit: usize,
    /// Returns what it has found after about this long, with a cursor to go on from.
    pub time_limit: Option<Duration>,
}

/// Where a page starts, and which way it goes. Ids rise in the order of recording.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cursor {
    /// Newest first, from below this id.
    Before(i64),
    /// Oldest first, from above this id.
    After(i64),
}

impl Cursor {
    /// Starts at the newest call, and goes back.
    pub const NEWEST: Self = Self::Before(i64::MAX);
    /// Starts at the oldest call, and goes forward.
    pub const OLDEST: Self = Self::After(0);
}

/// The calls that one query found, and where to go on from.
#[derive(Debug, Clone)]
pub struct CallPage {
    pub calls: Vec<CallRow>,
    /// `None` once nothing further can match.
    pub next: Option<Cursor>,
    /// How many entries lie beyond `next`, at most: the progress of a search.
    pub unsearched: u64,
}

/// A row, with where its messages are.
pub(super) struct Located {
    pub row: CallRow,
    pub request: (u64, u32),
    pub reply: Option<(u64, u32)>,
    pub exchange: Option<i64>,
}

impl Store {
    /// One page, in the cursor's direction. With a time limit it may be short, or empty, though more follow.
    pub fn calls(&self, query: CallQuery<'_>) -> Result<CallPage> {
        let (calls, next, unsearched) = self.page(&self.view(|view| view.select(query.filter))?, query)?;
        Ok(CallPage { calls: calls.into_iter().map(|located| located.row).collect(), next, unsearched })
    }

    /// Every match, oldest first, a page at a time. `visit` may block: no transaction is open.
    pub fn each_call<E: From<crate::Error>>(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(&[CallRow]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_page(filter, |page| visit(&page.into_iter().map(|located| located.row).collect::<Vec<_>>()))
    }

    pub(super) fn each_page<E: From<crate::Error>>(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(Vec<Located>) -> Result<(), E>,
    ) -> Result<(), E> {
        let selection = self.view(|view| view.select(filter))?;
        let mut next = Some(Cursor::OLDEST);
        while let Some(from) = next {
            let time_limit = Some(Duration::from_millis(100));
            let calls;
            (calls, next, _) =
                self.page(&selection, CallQuery { filter, from, limit: STREAM_PAGE, time_limit })?;
            visit(calls)?;
        }
        Ok(())
    }

    fn page(
        &self,
        selection: &Selection,
        query: CallQuery<'_>,
    ) -> Result<(Vec<Located>, Option<Cursor>, u64)> {
        let began = Instant::now();
        let (first, last) = (*selection.ids.start(), *selection.ids.end());
        let (order, ids) = match query.from {
            Cursor::Before(id) => (Order::NewestFirst, first..=last.min(id.saturating_sub(1))),
            Cursor::After(id) => (Order::OldestFirst, first.max(id.saturating_add(1))..=last),
        };
        let selection = Selection { ids, ..selection.clone() };
        let limit = query.limit.max(1);
        let mut slices = selection.slices(order).peekable();
        let mut calls = Vec::new();
        // Most pages fill from the first slice, with no need for threads.
        let mut threads = 1;
        let reached = loop {
            let round: Vec<_> = slices.by_ref().take(threads).collect();
            // One more than the page holds tells whether there is a next page.
            let room = (limit - calls.len()).saturating_add(1);
            let read = |slice| self.view(|view| view.rows(&selection, slice, (order, room)));
            let found: Result<Vec<_>> = if threads == 1 {
                round.iter().map(read).collect()
            } else {
                round.par_iter().map(read).collect()
            };
            calls.extend(found?.into_iter().flatten());
            if calls.len() > limit {
                calls.truncate(limit);
                break calls.last().map(|call: &Located| call.row.id);
            }
            if slices.peek().is_none() {
                break None;
            }
            if calls.len() == limit || query.time_limit.is_some_and(|limit| began.elapsed() >= limit) {
                break round
                    .last()
                    .map(|slice| if order == Order::NewestFirst { *slice.start() } else { *slice.end() });
            }
            threads = rayon::current_num_threads();
        };
        let (next, unsearched) = match (reached, order) {
            (None, _) => (None, 0),
            (Some(id), Order::NewestFirst) => (Some(Cursor::Before(id)), id - first),
            (Some(id), Order::OldestFirst) => (Some(Cursor::After(id)), last - id),
        };
        Ok((calls, next, unsearched as u64))
    }
}

impl View<'_> {
    pub(super) fn rows(
        &self,
        selection: &Selection,
        slice: &std::ops::RangeInclusive<i64>,
        order_and_limit: (Order, usize),
    ) -> Result<Vec<Located>> {
        let columns = format!(
            "e.id, e.session, e.run, e.kind, e.from_server, e.method, e.tool, {}, e.marks, e.at, e.duration, e.frame,
             e.part, e.bytes, e.reply_frame, e.reply_part, e.reply_bytes, e.parent, e.exchange, e.http_status",
            self.status_sql()
        );
        let mut entries = Vec::new();
        self.scan(selection, slice, order_and_limit, &columns, |row| {
            entries.push(self.locate(row)?);
            Ok(())
        })?;
        self.add_previews(&mut entries)?;
        self.add_session_facts(&mut entries)?;
        Ok(entries)
    }

    /// The entries that meet an SQL condition, oldest first.
    pub(super) fn rows_where(&self, condition: String, limit: usize) -> Result<Vec<Located>> {
        let selection = Selection::of_condition(condition);
        self.rows(&selection, &selection.ids, (Order::OldestFirst, limit))
    }

    fn locate(&self, row: &Row<'_>) -> Result<Located> {
        let size = |column| row.get::<_, Option<i64>>(column).map(|size| size.map(|size| size as u64));
        let name = |column| {
            Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str_or_null()?.map(|name| self.mask(name)))
        };
        let status = status_from(row.get(7)?);
        let marks = Marks::from_bits_truncate(row.get(8)?);
        let call = CallRow {
            id: row.get(0)?,
            session: row.get(1)?,
            run: row.get(2)?,
            server: String::new(),
            kind: Kind::ALL.get(usize::from(row.get::<_, u8>(3)?)).copied().unwrap_or(Kind::Stray),
            from: if row.get(4)? { Side::Server } else { Side::Client },
            method: name(5)?,
            tool: name(6)?,
            status,
            failed: is_failure(status, marks),
            started_at: Time(row.get(9)?),
            duration_ms: row.get::<_, Option<i64>>(10)?.map(units::millis),
            rpc_id: None,
            preview: String::new(),
            error: None,
            request_bytes: size(13)?.unwrap_or(0),
            response_bytes: size(16)?,
            parent: row.get(17)?,
            http_status: row.get(19)?,
            marks: MARK_NAMES
                .iter()
                .filter(|(mark, _)| marks.contains(*mark))
                .map(|&(_, name)| name)
                .collect(),
        };
        Ok(Located {
            row: call,
            request: (size(11)?.unwrap_or(0), row.get(12)?),
            reply: size(14)?.zip(row.get(15)?),
            exchange: row.get(18)?,
        })
    }

    fn add_previews(&self, entries: &mut [Located]) -> Result<()> {
        let mut wanted = Vec::new();
        for (index, Located { row, request, reply, .. }) in entries.iter().enumerate() {
            wanted.push(Wanted { session: row.session, frame: request.0, tag: (index, request.1, false) });
            if let Some((frame, part)) = reply.filter(|_| row.status == Status::Error) {
                wanted.push(Wanted { session: row.session, frame, tag: (index, part, true) });
            }
        }
        self.visit_frames(wanted, |(index, part, is_reply), frame| {
            let row = &mut entries[index].row;
            if is_reply {
                row.error = Some(preview::of_failure(frame, part, row.http_status, self.masker));
            } else {
                (row.preview, row.rpc_id) = preview::of_opening(frame, part, row.kind, self.masker);
            }
        })
    }

    fn add_session_facts(&self, entries: &mut [Located]) -> Result<()> {
        let (mut names, mut sessions) = (FxHashMap::default(), FxHashMap::default());
        for Located { row, .. } in entries {
            row.server.clone_from(cached(&mut names, row.session, |id| self.server_name(id))?);
            if !matches!(row.status, Status::Abandoned | Status::Timeout) {
                continue;
            }
            let session = cached(&mut sessions, row.session, |id| self.session(id))?;
            row.error = Some(if row.status == Status::Timeout {
                format!(
                    "no reply or progress for {}",
                    units::show_duration(session.about.call_timeout_ms as f64)
                )
            } else {
                row.duration_ms = Some(units::millis(session.last_at.0.saturating_sub(row.started_at.0)));
                preview::of_abandonment(session)
            });
        }
        Ok(())
    }
}

fn cached<T>(known: &mut FxHashMap<i64, T>, id: i64, read: impl FnOnce(i64) -> Result<T>) -> Result<&T> {
    Ok(match known.entry(id) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(read(id)?),
    })
}

pub(super) fn status_from(number: u8) -> Status {
    Status::ALL.get(usize::from(number)).copied().unwrap_or(Status::Error)
}

pub(super) fn is_failure(status: Status, marks: Marks) -> bool {
    (matches!(status, Status::Error | Status::Timeout | Status::Abandoned)
        || marks.contains(Marks::TIMED_OUT))
        && !marks.contains(Marks::NEGOTIATION)
}
