//! Runs a selection over one slice of ids, searching payloads where it has text.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use oriel_wire::message;
use rusqlite::Row;

use super::frames::Wanted;
use super::selection::Selection;
use super::{View, id_list};
use crate::Result;

/// Searching stops between groups of this many entries once enough have matched.
const GROUP: usize = 1024;
/// A longer statement lists ids, and will not come again.
const KEPT_SQL_BYTES: usize = 2000;

/// An entry's id and session, and the frame and part of its request and its reply.
type Candidate = (i64, i64, i64, u32, Option<i64>, Option<u32>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    NewestFirst,
    OldestFirst,
}

impl Selection {
    /// Splits the ids into slices that take a few milliseconds each, so that threads can share them.
    pub fn slices(&self, order: Order) -> impl Iterator<Item = RangeInclusive<i64>> + use<> {
        let size = if self.texts.is_empty() { 65_536 } else { 8192 };
        let (first, last) = (*self.ids.start(), *self.ids.end());
        (0..=last.saturating_sub(first)).step_by(size as usize).map(move |offset| match order {
            Order::OldestFirst => first + offset..=last.min(first + offset + size - 1),
            Order::NewestFirst => first.max(last - offset - size + 1)..=last - offset,
        })
    }
}

impl View<'_> {
    /// Calls `visit` with `columns` of the first `limit` matches in the slice.
    pub(super) fn scan(
        &self,
        selection: &Selection,
        slice: &RangeInclusive<i64>,
        (order, limit): (Order, usize),
        columns: &str,
        visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        if selection.texts.is_empty() {
            return self.query(selection, slice, (order, limit), columns, visit);
        }
        let ids = self.search(selection, slice, order, limit)?;
        if ids.is_empty() {
            return Ok(());
        }
        let found = Selection::of_condition(format!("e.id IN ({})", id_list(ids)));
        self.query(&found, slice, (order, limit), columns, visit)
    }

    /// As [`Self::scan`], but for the selection's texts.
    fn query(
        &self,
        selection: &Selection,
        slice: &RangeInclusive<i64>,
        (order, limit): (Order, usize),
        columns: &str,
        visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let sessions: Option<Vec<i64>> = selection.sessions.as_ref().map(|spans| {
            let in_slice =
                spans.iter().filter(|(_, first, last)| first <= slice.end() && last >= slice.start());
            in_slice.map(|&(session, ..)| session).collect()
        });
        let (source, of_sessions, only) = match sessions.as_deref() {
            None => (selection.source, String::new(), None),
            Some([]) => return Ok(()),
            Some(&[only]) => {
                ("entries e INDEXED BY entries_by_session", "AND e.session = ?1".into(), Some(only))
            }
            Some(many) => {
                (selection.source, format!("AND e.session IN ({})", id_list(many.iter().copied())), None)
            }
        };
        let direction = if order == Order::NewestFirst { "DESC" } else { "ASC" };
        let sql = format!(
            "SELECT {columns} FROM {source} WHERE e.id BETWEEN ?2 AND ?3 {of_sessions} AND {}
             ORDER BY e.id {direction} LIMIT ?4",
            selection.condition
        );
        let mut statement = self.sql.prepare_cached(&sql)?;
        let values = (only, slice.start(), slice.end(), i64::try_from(limit).unwrap_or(-1));
        statement.query_and_then(values, visit)?.collect::<Result<()>>()?;
        if sql.len() > KEPT_SQL_BYTES {
            statement.discard();
        }
        Ok(())
    }

    fn search(
        &self,
        selection: &Selection,
        slice: &RangeInclusive<i64>,
        order: Order,
        limit: usize,
    ) -> Result<Vec<i64>> {
        let mut candidates: Vec<Candidate> = Vec::new();
        let columns = "e.id, e.session, e.frame, e.part, e.reply_frame, e.reply_part";
        self.query(selection, slice, (order, usize::MAX), columns, |row| {
            candidates.push(row.try_into()?);
            Ok(())
        })?;

        // A regex shared between threads takes a lock for each search, but a copy starts with a cold cache.
        let mut texts = Cow::from(&*selection.texts);
        if candidates.len() > GROUP {
            texts.to_mut();
        }
        let required =
            texts.iter().enumerate().fold(0u64, |bits, (bit, text)| bits | u64::from(text.1) << (bit % 64));
        let mut matches = Vec::new();
        for group in candidates.chunks(GROUP) {
            let mut wanted = Vec::with_capacity(2 * group.len());
            for (index, &(_, session, frame, part, reply_frame, reply_part)) in group.iter().enumerate() {
                wanted.push(Wanted { session, frame: frame as u64, tag: (index, part) });
                let reply = reply_frame.zip(reply_part);
                wanted.extend(reply.map(|(frame, part)| Wanted {
                    session,
                    frame: frame as u64,
                    tag: (index, part),
                }));
            }
            let mut found = vec![0u64; group.len()];
            self.visit_frames(wanted, |(index, part), frame| {
                let batch = frame.bytes.starts_with(b"[").then(|| message::text(frame));
                let member =
                    batch.as_deref().and_then(|text| message::parts(text).get(part as usize).copied());
                let bytes = member.map_or(frame.bytes, str::as_bytes);
                for (bit, (pattern, _)) in texts.iter().enumerate() {
                    found[index] |= u64::from(pattern.is_in_masked(bytes, self.masker)) << (bit % 64);
                }
            })?;
            matches.extend(
                group.iter().zip(found).filter(|(_, found)| *found == required).map(|(entry, _)| entry.0),
            );
            if matches.len() >= limit {
                break;
            }
        }
        Ok(matches)
    }
}
