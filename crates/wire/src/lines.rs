//! Splits one stdio stream into frames.

use crate::{Channel, Frame, FrameBuffer, Micros};

/// A frame ends after LF. Joined together, the frames are the stream again.
///
/// A body announced by a `Content-Length` header has no newline, so it ends at its length instead.
#[derive(Debug)]
pub struct Lines {
    channel: Channel,
    partial: FrameBuffer,
    last_at: Micros,
    announced: Announced,
}

#[derive(Debug, Clone, Copy)]
enum Announced {
    Nothing,
    InHeaders(u64),
    Body(u64),
}

impl Lines {
    /// For the start of a stream. Every frame gets this channel.
    pub fn new(channel: Channel) -> Self {
        Self { channel, partial: FrameBuffer::default(), last_at: 0, announced: Announced::Nothing }
    }

    /// A frame's time is that of its last byte, when the peer can first act on it.
    pub fn push(&mut self, at: Micros, mut bytes: &[u8], mut emit: impl FnMut(Frame<'_>)) {
        self.last_at = at;
        while let Some(end) = self.frame_end(bytes) {
            let (piece, rest) = bytes.split_at(end);
            bytes = rest;
            if self.partial.is_empty() && piece.len() <= crate::MAX_FRAME_BYTES {
                self.announced = self.announced.after(piece);
                emit(Frame::new(at, self.channel, piece));
            } else {
                self.partial.extend(piece);
                self.flush(&mut emit);
            }
        }
        self.partial.extend(bytes);
    }

    /// Emits a line that has no end yet.
    pub fn flush(&mut self, mut emit: impl FnMut(Frame<'_>)) {
        if !self.partial.is_empty() {
            let frame = self.partial.frame(self.last_at, self.channel);
            self.announced = self.announced.after(frame.bytes);
            emit(frame);
            self.partial.clear();
        }
    }

    /// The line that has no end yet, with the time at which it last grew.
    pub fn unfinished(&self) -> Option<Frame<'_>> {
        (!self.partial.is_empty()).then(|| self.partial.frame(self.last_at, self.channel))
    }

    fn frame_end(&self, bytes: &[u8]) -> Option<usize> {
        let line_end = memchr::memchr(b'\n', bytes).map(|at| at + 1);
        let Announced::Body(length) = self.announced else { return line_end };
        let body_end = usize::try_from(length.saturating_sub(self.partial.size()))
            .ok()
            .filter(|&end| end > 0 && bytes.get(end - 1) == Some(&b'}'));
        line_end.into_iter().chain(body_end).min()
    }
}

impl Announced {
    fn after(self, line: &[u8]) -> Self {
        const HEADER: &[u8] = b"content-length:";
        match (self, line.split_at_checked(HEADER.len())) {
            (_, Some((name, value))) if name.eq_ignore_ascii_case(HEADER) => str::from_utf8(value)
                .ok()
                .and_then(|value| value.trim().parse().ok())
                .map_or(Self::Nothing, Self::InHeaders),
            (Self::InHeaders(length), _) if line.trim_ascii().is_empty() => Self::Body(length),
            (Self::InHeaders(_), _) if !line.starts_with(b"{") => self,
            _ => Self::Nothing,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::MAX_FRAME_BYTES;

    fn split<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<Vec<u8>> {
        let mut frames = Vec::new();
        let mut lines = Lines::new(Channel::Server);
        for chunk in chunks {
            lines.push(0, chunk, |frame| frames.push(frame.bytes.to_vec()));
        }
        lines.flush(|frame| frames.push(frame.bytes.to_vec()));
        frames
    }

    #[test]
    fn a_content_length_body_is_a_frame_without_its_newline() {
        let stream = b"Content-Length: 7\r\n\r\n{\"a\":1}Content-Length: 2\r\n\r\n{}";
        let expected: [&[u8]; 6] =
            [b"Content-Length: 7\r\n", b"\r\n", b"{\"a\":1}", b"Content-Length: 2\r\n", b"\r\n", b"{}"];
        assert_eq!(split([&stream[..]]), expected);
    }

    #[test]
    fn a_logged_header_does_not_split_the_next_message() {
        assert_eq!(split([&b"content-length: 3\n\n{\"id\":1}\n"[..]])[2], b"{\"id\":1}\n");
    }

    #[test]
    fn an_overlong_line_keeps_its_start_end_and_size() {
        let mut lines = Lines::new(Channel::Server);
        let mut seen = Vec::new();
        lines.push(0, &vec![b'a'; MAX_FRAME_BYTES], |_| unreachable!());
        lines.push(0, b"end\nnext\n", |frame| {
            seen.push((frame.bytes.len(), frame.cut_from, frame.tail.ends_with(b"aend\n")));
        });
        assert_eq!(seen, [(MAX_FRAME_BYTES, Some(MAX_FRAME_BYTES as u64 + 4), true), (5, None, false)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn frames_do_not_depend_on_how_reads_fall(
            pieces in prop::collection::vec(
                prop::sample::select(vec!["\n", "\r\n", "{}", "é", "Content-Length: 2\r\n", "x"]), 0..40),
            read_size in 1..9usize,
        ) {
            let stream = pieces.concat().into_bytes();
            let frames = split(stream.chunks(read_size));
            prop_assert_eq!(&frames, &split([&stream[..]]));
            prop_assert_eq!(frames.concat(), stream);
        }
    }
}
