//! Framing, SSE, JSON-RPC and pairing.

use std::collections::HashSet;

use oriel_wire::message::{self, Message, Role};
use oriel_wire::{Channel, Entry, Frame, Lines, Outcome, Pairer, Side, SseParser};
use serde_json::Value;

const READ_SIZES: [usize; 3] = [1, 3, 17];

/// The frames are the stream, however the reads fall.
pub fn framing(stream: &[u8]) {
    let split = |size| {
        let (mut lines, mut frames) = (Lines::new(Channel::Server), Vec::new());
        for read in stream.chunks(size) {
            lines.push(0, read, |frame| frames.push(frame.bytes.to_vec()));
        }
        lines.flush(|frame| frames.push(frame.bytes.to_vec()));
        frames
    };
    let frames = split(usize::MAX);
    assert_eq!(frames.concat(), stream);
    assert!(frames.iter().all(|frame| frame.split_last().is_some_and(|(_, rest)| !rest.contains(&b'\n'))));
    for size in READ_SIZES {
        assert_eq!(split(size), frames);
    }
}

/// The events do not depend on how the reads fall, and are the same when written and read again.
pub fn sse(stream: &[u8]) {
    let read = |stream: &[u8], size| {
        let (mut parser, mut events) = (SseParser::default(), Vec::new());
        for mut chunk in stream.chunks(size) {
            while let Some(event) = parser.next_event(&mut chunk) {
                events.push([event.kind, event.id.unwrap_or_default(), event.data.kept()].map(Vec::from));
            }
            assert!(chunk.is_empty());
        }
        events
    };
    let events = read(stream, usize::MAX);
    for size in READ_SIZES {
        assert_eq!(read(stream, size), events);
    }
    let mut written = Vec::new();
    for [kind, id, data] in &events {
        let lines = data.split(|&byte| byte == b'\n').map(|line| ("data: ", line));
        for (field, value) in [("event: ", &kind[..]), ("id: ", &id[..])].into_iter().chain(lines) {
            written.extend([field.as_bytes(), value, b"\r\n"].concat());
        }
        written.push(b'\n');
    }
    assert_eq!(read(&written, usize::MAX), events);
}

/// A message is read as a full JSON parser reads it, and keeps its id when its middle is cut out.
pub fn message(text: &str) {
    let cut = |start: usize, tail: usize| {
        let frame = Frame::new(0, Channel::Server, &text.as_bytes()[..start]);
        message::text(&Frame { cut_from: Some(u64::MAX), tail: &text.as_bytes()[tail..], ..frame })
    };
    let outline = cut(text.len() / 2, text.len() / 2);
    let parsed: Vec<_> = message::parts(text).into_iter().map(Message::parse).collect();
    let Ok(whole @ Value::Object(_)) = serde_json::from_str::<Value>(text) else { return };
    if whole["jsonrpc"].is_null() || !(whole["method"].is_string() || whole.get("result").is_some()) {
        return;
    }
    let [Some(message)] = &parsed[..] else { panic!("a client would take this message") };
    let value = |raw: message::Raw| raw.map_or(Value::Null, |it| it.get().parse().unwrap());
    assert_eq!(value(message.id), whole["id"]);
    assert_eq!(value(message.params.fields.name), whole["params"]["name"]);
    assert_eq!(
        value(message.params.fields.meta.fields.progress_token),
        whole["params"]["_meta"]["progressToken"]
    );
    assert_eq!(message.role() == Role::Response, whole["method"].is_null());
    assert_eq!(message.is_failure(), !whole["error"].is_null() || whole["result"]["isError"] == true);

    // The start of a cut frame is long, and so reaches past its first member.
    if cut(text.len() / 2, text.len()).len() > "{}".len() {
        assert!(outline.parse::<Value>().is_ok(), "{outline}");
    }
}

/// A line for each frame: a letter for its channel, a digit for its HTTP exchange, and its bytes.
pub fn frames(script: &[u8]) -> impl Iterator<Item = Frame<'_>> {
    script.split(|&byte| byte == b'\n').zip(0..).filter_map(|(line, second)| {
        let [letter, exchange, bytes @ ..] = line else { return None };
        let channel = match letter {
            b'c' => Channel::Client,
            b'e' => Channel::Stderr,
            b'h' => Channel::Http,
            _ => Channel::Server,
        };
        Some(Frame {
            exchange: char::from(*exchange).to_digit(10).map(u64::from),
            event_id: (*letter == b'S').then_some("1"),
            cut_from: (*letter == b'x').then_some(1 << 30),
            ..Frame::new(second * 1_000_000, channel, bytes)
        })
    })
}

/// The entries do not depend on when they are stored, and refer only to what the store still knows.
pub fn pairing(script: &[u8]) {
    let pair = |frames_per_commit: u64| {
        let (mut pairer, mut entries, mut referable) = (Pairer::new(5_000_000), Vec::new(), HashSet::new());
        let mut commit = |pairer: &mut Pairer| {
            let (changes, stored) = (pairer.changes(), entries.len() as u64);
            let is_known = |ordinal| ordinal > stored || referable.contains(&ordinal);
            for entry in &changes.new {
                assert_eq!(entry.ordinal, entries.len() as u64 + 1);
                let mut earlier = entry.parent.into_iter().chain(entry.exchange);
                assert!(earlier.all(|it| it < entry.ordinal && is_known(it)));
                entries.push(entry.clone());
            }
            for &(ordinal, state) in &changes.updated {
                let entry: &mut Entry = &mut entries[ordinal as usize - 1];
                assert!(is_known(ordinal));
                assert!(entry.state.outcome == Outcome::Open || state.outcome != Outcome::Open);
                entry.state = state;
            }
            pairer.clear_changes();
            referable = pairer.referable().collect();
        };
        for (frame, number) in frames(script).zip(1..) {
            let entry = pairer.push(number, &frame);
            assert!(entry.is_some() || frame.channel == Channel::Http || frame.bytes.trim_ascii().is_empty());
            if number % frames_per_commit == 0 {
                commit(&mut pairer);
            }
        }
        pairer.end(i64::MAX, Side::Client);
        commit(&mut pairer);
        entries
    };
    let entries = pair(u64::MAX);
    assert!(entries.iter().all(|it| it.state.ended_at.is_none_or(|end| end >= it.at)));
    assert_eq!(pair(1), entries);
}
