//! Server-sent events, read in chunks as the HTML standard's "Interpreting an event stream" has it.

use crate::FrameBuffer;

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// One byte more than the longest field name that counts, with a BOM before it.
const MAX_NAME_BYTES: usize = BOM.len() + "event".len() + 1;
/// The limit for an event's type and for its id.
const MAX_LABEL_BYTES: usize = 8 << 10;

/// One complete event, borrowed from the parser until it reads on.
#[derive(Debug, Clone, Copy)]
pub struct SseEvent<'a> {
    /// The `event` field, or `message`.
    pub kind: &'a [u8],
    pub data: &'a FrameBuffer,
    /// The event's own `id` field. A browser would repeat an earlier event's id where there is none.
    pub id: Option<&'a [u8]>,
}

/// Reads one stream, whose chunks may break anywhere.
#[derive(Debug, Default)]
pub struct SseParser {
    place: Place,
    past_first_line: bool,
    after_cr: bool,
    /// The buffers still hold the event that was last returned.
    dispatched: bool,
    name: Vec<u8>,
    label: Vec<u8>,
    kind: Vec<u8>,
    id: Vec<u8>,
    data: FrameBuffer,
    has_data_line: bool,
    retry_ms: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default)]
enum Place {
    #[default]
    Name,
    AfterColon(Field),
    Value(Field),
}

#[derive(Debug, Clone, Copy)]
enum Field {
    Data,
    Event,
    Id,
    Retry,
    Ignored,
}

impl SseParser {
    /// Reads `input` up to the end of the next event, or all of it when no event ends there.
    pub fn next_event(&mut self, input: &mut &[u8]) -> Option<SseEvent<'_>> {
        if std::mem::take(&mut self.dispatched) {
            self.forget_event();
        }
        while let Some(&first) = input.first() {
            if std::mem::take(&mut self.after_cr) && first == b'\n' {
                *input = &input[1..];
                continue;
            }
            let Some(end) = memchr::memchr2(b'\r', b'\n', input) else {
                self.read_within_line(std::mem::take(input));
                break;
            };
            self.read_within_line(&input[..end]);
            self.after_cr = input[end] == b'\r';
            *input = &input[end + 1..];
            if self.end_line() {
                self.dispatched = true;
                return self.event();
            }
        }
        None
    }

    /// The event that has begun and not ended. A client drops it if the stream ends here.
    pub fn unfinished(&self) -> Option<SseEvent<'_>> {
        self.event().filter(|_| !self.dispatched)
    }

    /// How long the server wants a client to wait before it connects again.
    pub fn retry_ms(&self) -> Option<u64> {
        self.retry_ms
    }

    fn event(&self) -> Option<SseEvent<'_>> {
        self.has_data_line.then(|| SseEvent {
            kind: if self.kind.is_empty() { b"message" } else { &self.kind },
            data: &self.data,
            id: (!self.id.is_empty()).then_some(&self.id),
        })
    }

    fn read_within_line(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            match self.place {
                Place::Name => {
                    let colon = memchr::memchr(b':', bytes);
                    append(&mut self.name, &bytes[..colon.unwrap_or(bytes.len())], MAX_NAME_BYTES);
                    let Some(colon) = colon else { return };
                    self.place = Place::AfterColon(self.begin_field());
                    bytes = &bytes[colon + 1..];
                }
                Place::AfterColon(field) => {
                    self.place = Place::Value(field);
                    bytes = bytes.strip_prefix(b" ").unwrap_or(bytes);
                }
                Place::Value(Field::Data) => return self.data.extend(bytes),
                Place::Value(Field::Ignored) => return,
                Place::Value(_) => return append(&mut self.label, bytes, MAX_LABEL_BYTES),
            }
        }
    }

    fn field_name(&self) -> &[u8] {
        self.name.strip_prefix(BOM).filter(|_| !self.past_first_line).unwrap_or(&self.name)
    }

    fn begin_field(&mut self) -> Field {
        match self.field_name() {
            b"data" => {
                if std::mem::replace(&mut self.has_data_line, true) {
                    self.data.extend(b"\n");
                }
                Field::Data
            }
            b"event" => Field::Event,
            b"id" => Field::Id,
            b"retry" => Field::Retry,
            _ => Field::Ignored,
        }
    }

    /// Returns whether the line ended an event.
    fn end_line(&mut self) -> bool {
        let field = match self.place {
            Place::Name if self.field_name().is_empty() => None,
            Place::Name => Some(self.begin_field()),
            Place::AfterColon(field) | Place::Value(field) => Some(field),
        };
        match field {
            Some(Field::Event) => self.kind.clone_from(&self.label),
            Some(Field::Id) if !self.label.contains(&0) => self.id.clone_from(&self.label),
            Some(Field::Retry) if self.label.iter().all(u8::is_ascii_digit) => {
                self.retry_ms = String::from_utf8_lossy(&self.label).parse().ok().or(self.retry_ms);
            }
            None if !self.has_data_line => self.forget_event(),
            _ => {}
        }
        self.place = Place::Name;
        self.past_first_line = true;
        self.name.clear();
        self.label.clear();
        field.is_none() && self.has_data_line
    }

    fn forget_event(&mut self) {
        self.kind.clear();
        self.id.clear();
        self.data.clear();
        self.has_data_line = false;
    }
}

fn append(buffer: &mut Vec<u8>, bytes: &[u8], limit: usize) {
    buffer.extend_from_slice(&bytes[..bytes.len().min(limit - buffer.len())]);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{Channel, MAX_FRAME_BYTES};

    /// Each event as `kind|id|data`.
    fn parse<'a>(mut parser: SseParser, chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<String> {
        let mut events = Vec::new();
        for mut chunk in chunks {
            while let Some(event) = parser.next_event(&mut chunk) {
                let text = [event.kind, event.id.unwrap_or_default(), event.data.kept()].join(&b'|');
                events.push(String::from_utf8(text).unwrap());
            }
        }
        events
    }

    #[track_caller]
    fn check(stream: &str, expected: &[&str]) {
        assert_eq!(parse(SseParser::default(), [stream.as_bytes()]), expected);
        assert_eq!(parse(SseParser::default(), stream.as_bytes().chunks(1)), expected);
    }

    #[test]
    fn reads_fields() {
        check("event: endpoint\nid: 7\ndata: /m\n\ndata:x\n\n", &["endpoint|7|/m", "message||x"]);
        check("data: a\r\ndata:  b\rdata\n\r", &["message||a\n b\n"]);
        check("data\n\ndata\ndata\n\ndata:", &["message||", "message||\n"]);
        check("data: a: b\nid: 1\nid: 2\0\n\n", &["message|1|a: b"]);
    }

    #[test]
    fn skips_what_is_no_event() {
        check(": ping\n\nretry: 5\nevent: a\nid: 1\n\nData: x\ndata : x\n\ndata: y\n\n", &["message||y"]);
        check("data: never ended\n", &[]);
    }

    #[test]
    fn skips_one_bom() {
        check("\u{feff}data: a\n\n\u{feff}data: b\n\n", &["message||a"]);
        check("\u{feff}events: a\ndata: b\n\n", &["message||b"]);
    }

    #[test]
    fn cuts_long_data_and_goes_on() {
        let mut parser = SseParser::default();
        let megabyte = vec![b'x'; 1 << 20];
        for mut chunk in [&b"data: "[..]].into_iter().chain([&megabyte[..]; 65]) {
            assert!(parser.next_event(&mut chunk).is_none());
        }
        let mut rest = &b"\ndata: end\n\ndata: next\n\n"[..];
        let frame = parser.next_event(&mut rest).unwrap().data.frame(0, Channel::Server);
        assert_eq!((frame.bytes.len(), frame.cut_from), (MAX_FRAME_BYTES, Some((65 << 20) + 4)));
        assert!(frame.tail.ends_with(b"x\nend"));
        assert_eq!(parse(parser, [rest]), ["message||next"]);
    }

    #[test]
    fn shows_an_unfinished_event() {
        let mut parser = SseParser::default();
        assert!(parser.next_event(&mut &b"data: a\n\n"[..]).is_some());
        assert!(parser.unfinished().is_none());
        assert!(parser.next_event(&mut &b"data: {\"id"[..]).is_none());
        assert_eq!(parser.unfinished().map(|event| event.data.kept()), Some(&b"{\"id"[..]));
    }

    /// The standard's steps, on a whole stream.
    fn model(stream: &str) -> Vec<String> {
        let text =
            stream.strip_prefix('\u{feff}').unwrap_or(stream).replace("\r\n", "\n").replace('\r', "\n");
        let (mut events, mut kind, mut id, mut data) = (Vec::new(), "", "", Vec::new());
        for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            let (name, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match name {
                _ if line.is_empty() => {
                    if !data.is_empty() {
                        let kind = if kind.is_empty() { "message" } else { kind };
                        events.push(format!("{kind}|{id}|{}", data.join("\n")));
                    }
                    (kind, id, data) = ("", "", Vec::new());
                }
                "data" => data.push(value),
                "event" => kind = value,
                "id" if !value.contains('\0') => id = value,
                _ => {}
            }
        }
        events
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_split_gives_the_standards_events(
            pieces in prop::collection::vec(prop::sample::select(vec![
                "data", "data: ", "\ndata:", "\nevent:", "\nid: ", "id", ":", " ", "é", "x", "\0", "\u{feff}",
                "\n", "\r", "\r\n", "\n\n",
            ]), 0..60),
            sizes in prop::collection::vec(0..12usize, 0..40),
        ) {
            let stream = pieces.concat();
            let mut rest = stream.as_bytes();
            let mut chunks: Vec<_> = sizes.iter().filter_map(|&size| rest.split_off(..size)).collect();
            chunks.push(rest);
            prop_assert_eq!(parse(SseParser::default(), chunks), model(&stream));
        }
    }
}
