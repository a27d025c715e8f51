//! Collects a frame that arrives in pieces, in bounded memory.

use crate::{Channel, Frame, MAX_FRAME_BYTES, Micros};

const TAIL_BYTES: usize = 1024;
/// Memory above this is given back once the frame that needed it is done.
const KEPT_CAPACITY: usize = 2 << 20;

/// Keeps the first [`MAX_FRAME_BYTES`] of a frame and, past that, its last few bytes.
#[derive(Debug, Default)]
pub struct FrameBuffer {
    start: Vec<u8>,
    tail: Vec<u8>,
    size: u64,
}

impl FrameBuffer {
    /// Adds the next piece. Past the limit, bytes are counted and only the last are kept.
    pub fn extend(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        let (kept, beyond) = bytes.split_at(bytes.len().min(MAX_FRAME_BYTES - self.start.len()));
        self.start.extend_from_slice(kept);
        if !beyond.is_empty() {
            if self.tail.is_empty() {
                self.tail.extend_from_slice(last_bytes(&self.start));
            }
            self.tail.extend_from_slice(last_bytes(beyond));
            self.tail.drain(..self.tail.len() - TAIL_BYTES);
        }
    }

    /// The bytes seen so far, kept or not.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// All the bytes or, of a frame that is cut, the start.
    pub fn kept(&self) -> &[u8] {
        &self.start
    }

    /// Whether no byte has come since it was made or cleared.
    pub fn is_empty(&self) -> bool {
        self.size == 0
    }

    /// What has come so far, marked as cut if it passed the limit.
    pub fn frame(&self, at: Micros, channel: Channel) -> Frame<'_> {
        let cut_from = (!self.tail.is_empty()).then_some(self.size);
        Frame { cut_from, tail: &self.tail, ..Frame::new(at, channel, &self.start) }
    }

    /// Makes it ready for the next frame, and gives back the memory that a large one took.
    pub fn clear(&mut self) {
        self.start.clear();
        self.start.shrink_to(KEPT_CAPACITY);
        self.tail.clear();
        self.size = 0;
    }
}

fn last_bytes(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(TAIL_BYTES)..]
}
