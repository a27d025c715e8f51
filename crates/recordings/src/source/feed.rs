//! Reads and masks frames on one thread while another makes sense of them.

use std::ops::Range;
use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::{Result, anyhow};
use oriel_traffic::transfer::Session;
use oriel_wire::{Channel, Frame};

use crate::transcript::{Listener, Spot, Transcript};

const BATCH_BYTES: usize = 128 << 10;
const QUEUED_BATCHES: usize = 2;

/// Takes each session, and then its frames.
pub(super) struct Feed {
    batch: Batch,
    out: SyncSender<Batch>,
}

#[derive(Default)]
struct Batch {
    pieces: Vec<Piece>,
    bytes: Vec<u8>,
}

enum Piece {
    Session(Box<Session>, Option<u64>),
    /// An export lacks this many frames here.
    Gap(u64),
    Frame {
        spot: Spot,
        channel: Channel,
        bytes: Range<usize>,
        tail: Range<usize>,
        cut_from: Option<u64>,
        exchange: Option<u64>,
        event_id: Option<String>,
    },
}

pub(super) fn run(read: impl FnOnce(&mut Feed) -> Result<()> + Send, listener: Listener<'_>) -> Result<()> {
    let (out, batches) = sync_channel(QUEUED_BATCHES);
    let mut current = None::<Transcript>;
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let mut feed = Feed { batch: Batch::default(), out };
            read(&mut feed).and_then(|()| feed.send())
        });
        for batch in batches {
            batch.play(&mut current, listener)?;
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    current.map_or(Ok(()), |last| last.end(listener))
}

impl Feed {
    /// `line` is its place in an export.
    pub fn session(&mut self, session: Box<Session>, line: Option<u64>) -> Result<()> {
        self.add(Piece::Session(session, line))
    }

    pub fn gap(&mut self, frames: u64) -> Result<()> {
        if frames == 0 { Ok(()) } else { self.add(Piece::Gap(frames)) }
    }

    pub fn frame(&mut self, spot: Spot, frame: &Frame<'_>) -> Result<()> {
        let kept = &mut self.batch.bytes;
        let [bytes, tail] = [frame.bytes, frame.tail].map(|own| {
            kept.extend_from_slice(own);
            kept.len() - own.len()..kept.len()
        });
        let Frame { channel, cut_from, exchange, .. } = *frame;
        self.add(Piece::Frame {
            spot,
            channel,
            bytes,
            tail,
            cut_from,
            exchange,
            event_id: frame.event_id.map(String::from),
        })
    }

    fn add(&mut self, piece: Piece) -> Result<()> {
        self.batch.pieces.push(piece);
        let size = self.batch.bytes.len() + self.batch.pieces.len() * size_of::<Piece>();
        if size < BATCH_BYTES { Ok(()) } else { self.send() }
    }

    fn send(&mut self) -> Result<()> {
        self.out.send(std::mem::take(&mut self.batch)).map_err(|_| anyhow!("the reading has stopped"))
    }
}

impl Batch {
    fn play(self, current: &mut Option<Transcript>, listener: Listener<'_>) -> Result<()> {
        for piece in self.pieces {
            match (piece, &mut *current) {
                (Piece::Session(session, line), _) => {
                    current
                        .replace(Transcript::new(*session, line))
                        .map(|it| it.end(listener))
                        .transpose()?;
                }
                (Piece::Gap(frames), Some(transcript)) => transcript.skip(frames),
                (
                    Piece::Frame { spot, channel, bytes, tail, cut_from, exchange, event_id },
                    Some(transcript),
                ) => {
                    let (bytes, tail, event_id) =
                        (&self.bytes[bytes], &self.bytes[tail], event_id.as_deref());
                    let frame = Frame { at: spot.at, channel, bytes, cut_from, tail, exchange, event_id };
                    transcript.push(spot, &frame, listener)?;
                }
                (_, None) => {}
            }
        }
        Ok(())
    }
}
