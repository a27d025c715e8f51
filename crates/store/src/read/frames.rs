//! Reads frames out of blocks.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use base64::prelude::{BASE64_STANDARD, Engine};
use oriel_mask::KnownSecrets;
use oriel_wire::Frame;
use rustc_hash::FxHashSet;

use super::search::Order;
use super::{Store, View};
use crate::block::{self, StoredFrame};
use crate::units::Time;
use crate::{Error, Filter, FrameRow, Result};

const BLOCKS_FROM: &str = "SELECT first_frame, last_frame, heads, bytes FROM blocks WHERE session = ? AND last_frame >= ? ORDER BY last_frame";
const PAGE_BYTES: usize = 1 << 20;

/// A frame to visit, and what the visitor needs to know about it.
pub(super) struct Wanted<T> {
    pub session: i64,
    pub frame: u64,
    pub tag: T,
}

/// A stored frame with its secrets masked.
#[derive(Debug)]
pub struct MaskedFrame<'a> {
    pub session: i64,
    pub number: u64,
    /// The call, or other entry, that it belongs to.
    pub call: Option<i64>,
    pub frame: Frame<'a>,
    /// Where in `frame.bytes` the masks are.
    pub masks: Vec<Range<usize>>,
    size_on_wire: u64,
    /// Set if nothing was masked because a person asked so.
    revealed: Option<&'a KnownSecrets>,
}

struct Block {
    first: u64,
    last: u64,
    heads: Vec<u8>,
    bytes: Vec<u8>,
}

impl Store {
    /// A session's frames with these numbers, in order. `visit` may block: no transaction is open.
    pub fn each_frame<E: From<Error>>(
        &self,
        session: i64,
        numbers: RangeInclusive<u64>,
        visit: impl FnMut(MaskedFrame<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.frames_where(session, numbers, |_| true, visit)
    }

    /// The frames of the session's entries that match, with their progress and their HTTP heads.
    pub fn each_matching_frame<E: From<Error>>(
        &self,
        session: i64,
        filters: &[&Filter],
        visit: impl FnMut(MaskedFrame<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        // A live session would otherwise never end for a slow reader.
        let last = self.view(|view| view.number("SELECT frames FROM sessions WHERE id = ?", [session]))?;
        let numbers = 1..=last.unwrap_or(0) as u64;
        if filters.iter().any(|filter| filter.takes_whole_sessions()) {
            return self.each_frame(session, numbers, visit);
        }
        let mut entries = FxHashSet::default();
        for filter in filters {
            self.add_matching_entries(session, filter, &mut entries)?;
        }
        self.frames_where(session, numbers, |entry| entry.is_some_and(|id| entries.contains(&id)), visit)
    }

    /// The position after everything that is stored now, for [`Self::each_frame_after`].
    pub fn frame_position(&self) -> Result<i64> {
        self.view(|view| {
            Ok(view.number("SELECT seq FROM sqlite_sequence WHERE name = 'blocks'", [])?.unwrap_or(0))
        })
    }

    /// The frames that any recorder stored between two positions. `visit` may block.
    pub fn each_frame_after<E: From<Error>>(
        &self,
        mut position: i64,
        up_to: i64,
        mut visit: impl FnMut(MaskedFrame<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = "SELECT b.id, session, first_frame, last_frame FROM blocks b CROSS JOIN sessions s ON s.id = session
            WHERE b.id > ? AND b.id <= ? AND NOT imported ORDER BY b.id LIMIT 256";
        while position < up_to {
            let blocks: Vec<(i64, i64, i64, i64)> = self.view(|view| view.all(sql, (position, up_to)))?;
            position = blocks.last().map_or(up_to, |block| block.0);
            for (_, session, first, last) in blocks {
                self.each_frame(session, first as u64..=last as u64, &mut visit)?;
            }
        }
        Ok(())
    }

    fn add_matching_entries(
        &self,
        session: i64,
        filter: &Filter,
        entries: &mut FxHashSet<i64>,
    ) -> Result<()> {
        let selection =
            self.view(|view| view.select(&filter.or_every_kind().and(Filter::session(session))))?;
        let columns = "e.id, e.exchange, (SELECT json_group_array(id) FROM entries WHERE parent = e.id)";
        for slice in selection.slices(Order::OldestFirst) {
            self.view(|view| {
                view.scan(&selection, &slice, (Order::OldestFirst, usize::MAX), columns, |row| {
                    let (id, exchange, children): (i64, Option<i64>, String) = row.try_into()?;
                    entries.extend(
                        [id].into_iter().chain(exchange).chain(serde_json::from_str::<Vec<i64>>(&children)?),
                    );
                    Ok(())
                })
            })?;
        }
        Ok(())
    }

    fn frames_where<E: From<Error>>(
        &self,
        session: i64,
        numbers: RangeInclusive<u64>,
        keep: impl Fn(Option<i64>) -> bool,
        mut visit: impl FnMut(MaskedFrame<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut next = *numbers.start();
        while next <= *numbers.end() {
            let (blocks, masker, echoed) = self.view(|view| {
                Ok((view.blocks(session, next..=*numbers.end())?, view.masker.clone(), view.echoed.clone()))
            })?;
            let Some(last) = blocks.last() else { break };
            next = last.last + 1;
            for block in &blocks {
                block::unpack(
                    block.first,
                    &block.heads,
                    &block.bytes,
                    |StoredFrame { number, entry, frame }| {
                        if !numbers.contains(&number) || !keep(entry) {
                            return Ok(());
                        }
                        let (bytes, masks) = masker.mask_marked(frame.bytes);
                        let tail = masker.mask(frame.tail);
                        let event_id = frame.event_id.map(|id| masker.mask_str(id));
                        visit(MaskedFrame {
                            session,
                            number,
                            call: entry,
                            frame: Frame {
                                bytes: &bytes,
                                tail: &tail,
                                event_id: event_id.as_deref(),
                                ..frame
                            },
                            masks,
                            size_on_wire: frame.size_on_wire(),
                            revealed: masker.is_off().then_some(&echoed),
                        })
                    },
                )?;
            }
        }
        Ok(())
    }
}

impl View<'_> {
    /// Visits exact frames in the store's order, reading each block once. Missed frames are skipped.
    pub(super) fn visit_frames<T: Copy>(
        &self,
        mut wanted: Vec<Wanted<T>>,
        mut visit: impl FnMut(T, &Frame<'_>),
    ) -> Result<()> {
        wanted.sort_unstable_by_key(|it| (it.session, it.frame));
        let mut statement = self.sql.prepare_cached(BLOCKS_FROM)?;
        for mut wanted in wanted.chunk_by(|a, b| a.session == b.session) {
            'seek: while let Some(target) = wanted.first() {
                let mut blocks = statement.query((target.session, target.frame as i64))?;
                while let Some(block) = blocks.next()? {
                    let (first, last) = (block.get::<_, i64>(0)? as u64, block.get::<_, i64>(1)? as u64);
                    let blob = |column| block.get_ref(column)?.as_blob().map_err(rusqlite::Error::from);
                    block::unpack::<Error>(first, blob(2)?, blob(3)?, |stored| {
                        while let Some((next, rest)) =
                            wanted.split_first().filter(|it| it.0.frame <= stored.number)
                        {
                            if next.frame == stored.number {
                                visit(next.tag, &stored.frame);
                            }
                            wanted = rest;
                        }
                        Ok(())
                    })?;
                    // Stepping reads a whole block, so it pays only when that block is wanted.
                    if wanted.first().is_none_or(|next| next.frame != last + 1) {
                        wanted = &wanted[wanted.partition_point(|next| next.frame <= last)..];
                        continue 'seek;
                    }
                }
                break;
            }
        }
        Ok(())
    }

    /// One frame as masked text: all of it, or one member of a batch.
    pub(super) fn masked_text(&self, frame: &Frame<'_>, part: u32) -> String {
        let whole = Frame { cut_from: None, ..*frame };
        let text = oriel_wire::message::text(&whole);
        self.mask(
            oriel_wire::message::parts(&text)
                .get(part as usize)
                .unwrap_or(&&*text)
                .trim_end_matches(['\r', '\n']),
        )
    }

    fn blocks(&self, session: i64, numbers: RangeInclusive<u64>) -> Result<Vec<Block>> {
        let mut statement = self.sql.prepare_cached(BLOCKS_FROM)?;
        let mut rows = statement.query((session, i64::try_from(*numbers.start()).unwrap_or(i64::MAX)))?;
        let (mut blocks, mut size) = (Vec::new(), 0);
        while let Some(row) = rows.next()? {
            let (first, last, heads, bytes): (i64, i64, Vec<u8>, Vec<u8>) = row.try_into()?;
            size += heads.len() + bytes.len();
            blocks.push(Block { first: first as u64, last: last as u64, heads, bytes });
            if size >= PAGE_BYTES || last as u64 >= *numbers.end() {
                break;
            }
        }
        Ok(blocks)
    }
}

impl MaskedFrame<'_> {
    /// An owned copy for JSON: as text if it is UTF-8, and otherwise as base64.
    pub fn to_row(&self) -> FrameRow {
        let Frame { at, channel, bytes, cut_from, tail, exchange, event_id } = self.frame;
        let text = str::from_utf8(bytes).ok();
        let secrets =
            self.revealed.into_iter().flat_map(|known| [known.found_in(bytes), known.found_in(tail)]);
        FrameRow {
            session: self.session,
            number: self.number,
            at: Time(at),
            channel,
            call: self.call,
            bytes: self.size_on_wire,
            cut: cut_from.is_some(),
            exchange,
            event_id: event_id.map(String::from),
            masked: self.masks.iter().map(|mask| (mask.start, mask.end)).collect(),
            secrets: secrets.flatten().map(|it| String::from_utf8_lossy(it).into_owned()).collect(),
            text: text.map(String::from),
            base64: text.is_none().then(|| BASE64_STANDARD.encode(bytes)),
            tail_base64: cut_from.map(|_| BASE64_STANDARD.encode(tail)),
        }
    }
}

impl FrameRow {
    /// The values that its `secrets` names.
    pub fn secret_values(&self) -> impl Iterator<Item = &[u8]> {
        self.secrets.iter().map(String::as_bytes)
    }

    /// Calls `take` with the frame that this row stands for.
    pub fn with_frame<T>(&self, take: impl FnOnce(Frame<'_>) -> T) -> Result<T> {
        let decode = |text| {
            BASE64_STANDARD.decode(text).map_err(|error| Error::Invalid(format!("bad base64: {error}")))
        };
        let bytes: Cow<'_, [u8]> = match (&self.text, &self.base64) {
            (Some(text), None) => text.as_bytes().into(),
            (None, Some(encoded)) => decode(encoded)?.into(),
            _ => return Err(Error::Invalid("a frame needs either text or base64".into())),
        };
        Ok(take(Frame {
            cut_from: self.cut.then_some(self.bytes),
            tail: &self.tail_base64.as_ref().map(decode).transpose()?.unwrap_or_default(),
            exchange: self.exchange,
            event_id: self.event_id.as_deref(),
            ..Frame::new(self.at.0, self.channel, &bytes)
        }))
    }
}
