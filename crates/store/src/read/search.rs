//! Runs a selection over one slice of ids, searching payloads where it has text.

use std::ops::RangeInclusive;

use oriel_wire::message;
use rusqlite::Row;

use super::View;
use super::frames::Wanted;
use super::selection::Selection;
use crate::Result;

/// Searching stops between groups of this many entries once enough have matched.
const GROUP: usize = 1024;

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
        mut visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let (source, condition) = if selection.texts.is_empty() {
            (selection.source, selection.condition.clone())
        } else {
            let ids = self.search(selection, slice, order, limit)?;
            if ids.is_empty() {
                return Ok(());
            }
            ("entries e", format!("e.id IN ({})", super::id_list(ids)))
        };
        let direction = if order == Order::NewestFirst { "DESC" } else { "ASC" };
        let mut statement = self.sql.prepare(&format!(
            "SELECT {columns} FROM {source} WHERE e.id BETWEEN ? AND ? AND {condition}
             ORDER BY e.id {direction} LIMIT ?"
        ))?;
        let mut rows = statement.query((slice.start(), slice.end(), i64::try_from(limit).unwrap_or(-1)))?;
        while let Some(row) = rows.next()? {
            visit(row)?;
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
        let without_text = Selection {
            texts: Vec::new(),
            condition: selection.condition.clone(),
            ids: slice.clone(),
            ..*selection
        };
        let mut candidates: Vec<Candidate> = Vec::new();
        let columns = "e.id, e.session, e.frame, e.part, e.reply_frame, e.reply_part";
        self.scan(&without_text, slice, (order, usize::MAX), columns, |row| {
            candidates.push(row.try_into()?);
            Ok(())
        })?;

        // A regex shared between threads takes a lock for each search.
        let texts = selection.texts.clone();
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
