//! Turns a body's chunks into frames: one for the whole body, or one for each SSE event.

use std::io;

use http::HeaderMap;
use oriel_net::{Decoder, is_event_stream};
use oriel_wire::{Channel, Frame, FrameBuffer, MAX_FRAME_BYTES, Micros, SseEvent, SseParser};

pub(super) struct Body {
    coding: Coding,
    /// `None` for a body that is one frame.
    events: Option<SseParser>,
    whole: FrameBuffer,
    last_at: Micros,
}

enum Coding {
    Plain,
    Coded(Decoder),
    /// What follows cannot be read, and might hide credentials, so it is not recorded.
    Unreadable(io::Error),
}

impl Body {
    pub fn of_request(headers: &HeaderMap) -> Self {
        // One byte more than a frame holds, so that the frame knows that it was cut.
        let coding = match Decoder::for_body(headers, MAX_FRAME_BYTES + 1) {
            Ok(decoder) => decoder.map_or(Coding::Plain, Coding::Coded),
            Err(error) => Coding::Unreadable(error),
        };
        Self { coding, events: None, whole: FrameBuffer::default(), last_at: 0 }
    }

    pub fn of_response(headers: &HeaderMap) -> Self {
        Self { events: is_event_stream(headers).then(SseParser::default), ..Self::of_request(headers) }
    }

    pub fn feed(&mut self, at: Micros, chunk: &[u8], mut on_event: impl FnMut(SseEvent<'_>)) {
        self.last_at = at;
        let (decoded, outcome);
        let mut plain = match &mut self.coding {
            Coding::Plain => chunk,
            Coding::Unreadable(_) => return,
            Coding::Coded(decoder) => {
                (decoded, outcome) = decoder.decode(chunk);
                if let Err(error) = outcome {
                    self.coding = Coding::Unreadable(error);
                }
                &decoded
            }
        };
        let Some(events) = &mut self.events else { return self.whole.extend(plain) };
        while let Some(event) = events.next_event(&mut plain) {
            // A server sends an event without data to give the client an id to resume from.
            if !event.data.is_empty() {
                on_event(event);
            }
        }
    }

    /// The body so far, unless it is empty or a stream.
    pub fn frame(&self, channel: Channel) -> Option<Frame<'_>> {
        (!self.whole.is_empty()).then(|| self.whole.frame(self.last_at, channel))
    }

    pub fn unreadable(&self) -> Option<&io::Error> {
        match &self.coding {
            Coding::Unreadable(error) => Some(error),
            _ => None,
        }
    }

    /// The size of an event that the stream has begun and not ended.
    pub fn unfinished_bytes(&self) -> Option<u64> {
        Some(self.events.as_ref()?.unfinished()?.data.size()).filter(|&size| size > 0)
    }
}
