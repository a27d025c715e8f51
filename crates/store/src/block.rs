//! How the `heads` column describes the frames in a block.

use oriel_wire::{Channel, Frame, Micros};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Heads follow each other in postcard encoding. The field order is part of the store's format.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Head {
    /// Since the previous frame of the block; for the first, since the epoch.
    pub after: Micros,
    pub channel: Channel,
    pub length: usize,
    pub entry: Option<i64>,
    pub extra: Option<Box<Extra>>,
}

/// What few frames have.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Extra {
    pub exchange: Option<u64>,
    pub event_id: Option<String>,
    pub cut_from: Option<u64>,
    pub tail: Vec<u8>,
}

impl Extra {
    pub fn of(frame: &Frame<'_>) -> Option<Box<Self>> {
        (frame.exchange.is_some() || frame.event_id.is_some() || frame.cut_from.is_some()).then(|| {
            Box::new(Self {
                exchange: frame.exchange,
                event_id: frame.event_id.map(String::from),
                cut_from: frame.cut_from,
                tail: frame.tail.to_vec(),
            })
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct StoredFrame<'a> {
    pub number: u64,
    pub entry: Option<i64>,
    pub frame: Frame<'a>,
}

/// Calls `visit` with each frame of a block.
pub(crate) fn unpack<E: From<Error>>(
    first_frame: u64,
    mut heads: &[u8],
    mut bytes: &[u8],
    mut visit: impl FnMut(StoredFrame<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let (mut number, mut at): (u64, Micros) = (first_frame, 0);
    while !heads.is_empty() {
        let head: Head;
        (head, heads) = postcard::take_from_bytes(heads).map_err(Error::from)?;
        let own = bytes
            .split_off(..head.length)
            .ok_or_else(|| Error::Damaged(format!("frame {number} is longer than its block")))?;
        at = at.wrapping_add(head.after);
        let mut frame = Frame::new(at, head.channel, own);
        if let Some(extra) = &head.extra {
            let event_id = extra.event_id.as_deref();
            frame = Frame {
                exchange: extra.exchange,
                event_id,
                cut_from: extra.cut_from,
                tail: &extra.tail,
                ..frame
            };
        }
        visit(StoredFrame { number, entry: head.entry, frame })?;
        number += 1;
    }
    Ok(())
}
