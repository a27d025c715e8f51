//! One session on its way into the store.

use std::collections::BTreeMap;
use std::time::Duration;

use oriel_mask::Echoes;
use oriel_wire::{Channel, Frame, Handshake, Kind, MAX_FRAME_BYTES, Micros, Pairer, Peer, Side};
use rusqlite::blob::ZeroBlob;
use rusqlite::{Connection, MAIN_DB};

use super::entries::{self, EntryIds, Span};
use super::runs::{self, Run};
use super::sessions::SessionRecord;
use crate::block::{Extra, Head};
use crate::{About, EndedBy, Ending, Result, units};

/// Small enough that reading one frame stays cheap.
const BLOCK_BYTES: usize = 64 << 10;
const KEPT_CAPACITY: usize = 4 << 20;
const MAX_NOTES: usize = 50;
const NOTED_STEP: Micros = 1_000_000;
/// Every reader holds all of them.
const MAX_ECHOED: usize = 1000;
/// The most that the TypeScript SDK reads in one line.
const LONG_FRAME_BYTES: u64 = 10 << 20;

/// Pairs frames as they come, and holds them until a [`Writer`](super::Writer) commits them.
#[derive(Debug)]
pub struct Recording {
    record: SessionRecord,
    given_name: Option<String>,
    pairer: Pairer,
    pending: Vec<PendingFrame>,
    pending_bytes: Vec<u8>,
    secrets: Echoes,
    /// The secrets that frames have repeated, each with whether it has been stored since it last recurred.
    echoed: BTreeMap<Vec<u8>, bool>,
    entry_ids: EntryIds,
    run: Option<Run>,
    /// The writer's, when these ids were given out.
    generation: u32,
    /// How far the clock has stepped since the last commit.
    clock_step: Micros,
    has_news: bool,
}

#[derive(Debug)]
struct PendingFrame {
    at: Micros,
    channel: Channel,
    length: usize,
    ordinal: Option<u64>,
    extra: Option<Box<Extra>>,
}

/// What a transaction gave out, which counts only once it has committed.
pub(super) struct Receipt {
    record: SessionRecord,
    span: Span,
    run: Option<Run>,
}

impl Recording {
    /// Without `name`, the session takes the server's own name, and until that is known `fallback_name`.
    pub fn new(name: Option<String>, fallback_name: String, about: About, started_at: Micros) -> Self {
        Self {
            pairer: Pairer::new(units::micros(Duration::from_millis(about.call_timeout_ms))),
            record: SessionRecord::new(fallback_name, about, started_at),
            given_name: name,
            pending: Vec::new(),
            pending_bytes: Vec::new(),
            secrets: Echoes::default(),
            echoed: BTreeMap::new(),
            entry_ids: EntryIds::default(),
            run: None,
            generation: 0,
            clock_step: 0,
            has_news: true,
        }
    }

    /// Imported sessions are never dropped to make room.
    pub fn imported(mut self) -> Self {
        self.record.imported = true;
        self
    }

    /// Readers will mask whichever of these secrets a later frame holds.
    pub fn watch_for<'a>(&mut self, secrets: impl IntoIterator<Item = &'a [u8]>) {
        secrets.into_iter().for_each(|secret| self.secrets.add(secret));
    }

    /// Pairs the frame, and keeps a copy for the next commit.
    pub fn push(&mut self, frame: Frame<'_>) {
        self.note_echoes(&frame);
        if frame.cut_from.is_some() {
            let limit = units::show_size(MAX_FRAME_BYTES as u64);
            self.note(format!("A frame over {limit} was forwarded whole and stored cut."));
        }
        if frame.size_on_wire() > LONG_FRAME_BYTES
            && frame.channel != Channel::Stderr
            && frame.exchange.is_none()
        {
            self.note("A line was longer than 10 MiB, which the TypeScript SDK refuses to read.");
        }
        self.record.frames += 1;
        self.record.last_at = self.record.last_at.max(frame.at);
        self.pending.push(PendingFrame {
            at: frame.at,
            channel: frame.channel,
            length: frame.bytes.len(),
            ordinal: self.pairer.push(self.record.frames, &frame),
            extra: Extra::of(&frame),
        });
        self.pending_bytes.extend_from_slice(frame.bytes);
        self.has_news = true;
    }

    /// Counts frames that an earlier recording of this session lacked.
    pub fn add_missed(&mut self, frames: u64) {
        self.record.frames = self.record.frames.saturating_add(frames).min(i64::MAX as u64 / 2);
        self.record.missed_frames = self.record.missed_frames.saturating_add(frames).min(self.record.frames);
        self.has_news = true;
    }

    /// Something that whoever reads the session should know. Repeats are dropped.
    pub fn note(&mut self, text: impl Into<String>) {
        let text = text.into();
        if self.record.notes.len() < MAX_NOTES && !self.record.notes.contains(&text) {
            self.record.notes.push(text);
            self.has_news = true;
        }
    }

    /// The wall clock has stepped, with no frame pending. Open calls move with it, so their durations stay right.
    pub fn follow_clock(&mut self, step: Micros) {
        self.pairer.shift_deadlines(step);
        self.clock_step += step;
        // A step forward may be a night's sleep, which is a true gap.
        if step < 0 {
            self.record.last_at += step;
            self.run.iter_mut().for_each(|run| run.last_at += step);
        }
        if step.abs() >= NOTED_STEP {
            let size = units::show_duration(units::millis(step.abs()));
            self.note(match step < 0 {
                true => format!("The clock was set back by {size}. Durations leave that out."),
                false => {
                    format!("The clock jumped, or the machine slept, for {size}. Durations leave that out.")
                }
            });
        }
        self.has_news = true;
    }

    /// Notes how the session ended, which the next commit stores.
    pub fn end(&mut self, at: Micros, ending: Ending) {
        let by_server = ending.crashed || ending.ended_by == EndedBy::Server;
        self.pairer.end(at, if by_server { Side::Server } else { Side::Client });
        self.record.last_at = self.record.last_at.max(at);
        self.record.ended_at = Some(at);
        self.record.ending = Some(ending);
        self.has_news = true;
    }

    /// For a session whose frames do not name the client.
    pub fn set_client(&mut self, client: Peer) {
        self.record.client = Some(client);
        self.has_news = true;
    }

    /// For facts that are learnt after the start. The next commit stores them.
    pub fn about_mut(&mut self) -> &mut About {
        self.has_news = true;
        &mut self.record.about
    }

    /// Known after the first commit.
    pub fn id(&self) -> Option<i64> {
        self.record.id
    }

    /// What the frames so far say of the client, the server and the protocol.
    pub fn handshake(&self) -> &Handshake {
        self.pairer.handshake()
    }

    /// Whether every call so far was `server/discover`, and there was one.
    pub fn has_only_probes(&self) -> bool {
        self.session_record().only_probes
    }

    /// Whether `end` has been called, though that may not be committed yet.
    pub fn has_ended(&self) -> bool {
        self.record.ended_at.is_some()
    }

    /// Whether a commit has anything to write.
    pub fn has_news(&self) -> bool {
        self.has_news
    }

    /// About how much memory is taken by the frames that await a commit.
    pub fn pending_bytes(&self) -> usize {
        self.pending_bytes.len() + self.pending.len() * size_of::<PendingFrame>()
    }

    pub(super) fn is_imported(&self) -> bool {
        self.record.imported
    }

    /// In a new store the session starts again, and has missed what the old one took.
    pub(super) fn move_to(&mut self, generation: u32) {
        if std::mem::replace(&mut self.generation, generation) != generation && self.record.id.is_some() {
            let missed_frames = self.record.frames - self.pending.len() as u64;
            self.record =
                SessionRecord { id: None, calls: 0, bytes: 0, missed_frames, ..self.record.clone() };
            (self.entry_ids, self.run) = (EntryIds::default(), None);
            self.note("This session began in a store that was removed, or set aside as damaged.");
        }
    }

    fn note_echoes(&mut self, frame: &Frame<'_>) {
        if frame.channel != Channel::Http {
            self.secrets.learn(frame.bytes);
        }
        let parts = [frame.bytes, frame.tail].into_iter().filter(|part| !part.is_empty());
        for secret in parts.flat_map(|part| self.secrets.found_in(part)) {
            if self.echoed.len() < MAX_ECHOED || self.echoed.contains_key(secret) {
                self.echoed.insert(secret.to_vec(), false);
            }
        }
        if self.echoed.len() == MAX_ECHOED {
            self.note("Past 1,000 secrets that recur without a name, further ones are masked by name and shape alone.");
        }
    }

    /// The session's row, as it will be once what is pending is stored.
    fn session_record(&self) -> SessionRecord {
        let handshake = self.handshake();
        let own_name = handshake.server.as_ref().map(|server| &server.name);
        let calls = || self.pairer.changes().new.iter().filter(|entry| entry.kind == Kind::Call);
        let total_calls = self.record.calls + calls().count() as u64;
        SessionRecord {
            name: self.given_name.as_ref().or(own_name).unwrap_or(&self.record.name).clone(),
            client: handshake.client.clone().or_else(|| self.record.client.clone()),
            server: handshake.server.clone(),
            protocol: handshake.protocol.clone(),
            only_probes: total_calls > 0
                && (self.record.calls == 0 || self.record.only_probes)
                && calls().all(|call| call.method.as_deref() == Some("server/discover")),
            calls: total_calls,
            bytes: self.record.bytes + self.pending_bytes.len() as u64,
            ..self.record.clone()
        }
    }

    /// The session's row, if what is pending is never stored.
    pub(super) fn record_if_missed(&self) -> SessionRecord {
        let SessionRecord { calls, bytes, only_probes, missed_frames, .. } = self.record;
        let missed_frames = missed_frames + self.pending.len() as u64;
        SessionRecord { calls, bytes, only_probes, missed_frames, ..self.session_record() }
    }

    pub(super) fn write(&self, connection: &Connection, recorder: &str) -> Result<Receipt> {
        let mut record = self.session_record();
        let session = record.save(connection, recorder)?;
        if self.clock_step != 0 {
            entries::shift_open(connection, session, self.clock_step)?;
            runs::pull_back(connection, self.run.filter(|_| self.clock_step < 0))?;
        }
        let changes = self.pairer.changes();
        let span = Span::claim(connection, &changes.new)?;
        let id_of = |ordinal| span.id_of(ordinal).or_else(|| self.entry_ids.id_of(ordinal));
        let runs = runs::assign(connection, session, &record, self.run, &changes.new, span.first_id)?;
        entries::insert(connection, session, &changes.new, |index| runs.of(index), id_of)?;
        entries::update(connection, &changes.updated, id_of)?;
        self.write_blocks(connection, session, id_of)?;
        for (value, _) in self.echoed.iter().filter(|(_, is_stored)| !**is_stored) {
            connection.execute("INSERT OR IGNORE INTO echoed_secrets VALUES (?, ?)", (value, session))?;
        }
        Ok(Receipt { record, span, run: runs.current })
    }

    pub(super) fn mark_stored(&mut self, receipt: Receipt) {
        self.record = receipt.record;
        self.run = receipt.run;
        self.clock_step = 0;
        self.echoed.values_mut().for_each(|is_stored| *is_stored = true);
        self.entry_ids.add(receipt.span, || self.pairer.referable());
        self.clear_pending();
        self.has_news = false;
    }

    pub(super) fn drop_pending(&mut self) {
        self.record = self.record_if_missed();
        self.clear_pending();
    }

    fn clear_pending(&mut self) {
        self.pairer.clear_changes();
        self.pending.clear();
        self.pending_bytes.clear();
        self.pending_bytes.shrink_to(KEPT_CAPACITY);
    }

    fn write_blocks(
        &self,
        connection: &Connection,
        session: i64,
        id_of: impl Fn(u64) -> Option<i64>,
    ) -> Result<()> {
        let mut insert = connection.prepare_cached(
            "INSERT INTO blocks (session, first_frame, last_frame, heads, bytes) VALUES (?, ?, ?, ?, ?)",
        )?;
        let (mut frames, mut bytes) = (&self.pending[..], &self.pending_bytes[..]);
        let mut heads = Vec::new();
        while !frames.is_empty() {
            let first = (self.record.frames - frames.len() as u64 + 1) as i64;
            let (mut count, mut length, mut previous_at) = (0, 0, 0);
            heads.clear();
            for frame in frames {
                if count > 0 && heads.len() + length + frame.length > BLOCK_BYTES {
                    break;
                }
                let head = Head {
                    after: frame.at.wrapping_sub(previous_at),
                    channel: frame.channel,
                    length: frame.length,
                    entry: frame.ordinal.and_then(&id_of),
                    extra: frame.extra.clone(),
                };
                heads = postcard::to_extend(&head, heads)?;
                (count, length, previous_at) = (count + 1, length + frame.length, frame.at);
            }
            // Writing into a zeroed blob spares the two copies that binding the bytes would make.
            let id =
                insert.insert((session, first, first + count as i64 - 1, &heads, ZeroBlob(length as u64)))?;
            connection.blob_open(MAIN_DB, c"blocks", c"bytes", id, false)?.write_at(&bytes[..length], 0)?;
            (frames, bytes) = (&frames[count..], &bytes[length..]);
        }
        Ok(())
    }
}
