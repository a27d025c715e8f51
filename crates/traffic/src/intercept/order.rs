//! The lines that the program writes. npm/src/recorder.ts is the other end.

use anyhow::{Context, Result};
use oriel_store::Transport;
use oriel_wire::Micros;
use serde::Deserialize;

/// The program's own number for a session.
pub(super) type Key = u64;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Order {
    Open(Box<Opening>),
    /// Written as `>KEY MICROS JSON` if the program sent it, and with `<` if it received it.
    #[serde(skip)]
    Frame {
        key: Key,
        at: Micros,
        is_sent: bool,
    },
    Note {
        key: Key,
        text: String,
    },
    Listen {
        key: Key,
        /// Of the events that have listeners.
        types: Vec<String>,
    },
    /// Until then, a reply may be written only at the end of the turn in which the program got it.
    Hurry {
        key: Key,
        until: Micros,
    },
    Close(Box<Closing>),
    /// The program exits, and has written all.
    Exit {},
    /// Asks for an answer once all before it is stored, and its events are sent.
    Flush(u64),
    /// No more will come, and why, if that is not the program's end.
    #[serde(skip)]
    Gone(Option<String>),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Opening {
    pub key: Key,
    pub at: Micros,
    pub server_id: Option<String>,
    pub call_timeout_ms: u64,
    pub transport: Transport,
    #[serde(default)]
    pub command: Vec<String>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    /// What the program gives its server. Only the secrets in them are used, and neither is stored.
    #[serde(default)]
    pub env: Vec<(String, String)>,
    #[serde(default)]
    pub headers: Vec<(String, String)>,
    pub pid: u32,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Closing {
    pub key: Key,
    pub at: Micros,
    pub cause: Cause,
    pub error: Option<String>,
    /// Of a stdio server.
    pub exit_code: Option<i32>,
    pub signal: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Cause {
    Program,
    Peer,
    NotStarted,
}

impl Order {
    /// With the bytes of a frame.
    pub fn parse(line: &[u8]) -> Result<(Self, &[u8])> {
        let [direction @ (b'>' | b'<'), rest @ ..] = line else {
            return Ok((serde_json::from_slice(line)?, &[]));
        };
        let mut words = rest.splitn(3, |&byte| byte == b' ');
        let mut word = || words.next().context("a frame's line is cut short");
        let (key, at) = (str::from_utf8(word()?)?.parse()?, str::from_utf8(word()?)?.parse()?);
        Ok((Self::Frame { key, at, is_sent: *direction == b'>' }, word()?))
    }
}

#[cfg(test)]
mod tests {
    use super::Order;

    #[test]
    fn a_frame_keeps_its_spaces_and_a_cut_line_is_refused() {
        let line = br#"<7 1700000000000001 {"a": "b c"}"#;
        let (order, frame) = Order::parse(line).unwrap();
        assert!(matches!(order, Order::Frame { key: 7, at: 1_700_000_000_000_001, is_sent: false }));
        assert_eq!(frame, br#"{"a": "b c"}"#);
        for length in 0..line.len() - frame.len() {
            assert!(Order::parse(&line[..length]).is_err(), "{length}");
        }
    }
}
