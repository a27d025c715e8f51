//! Where a subscriber is, in a form that survives a reconnect and a restart of the server.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

/// Keeps a cursor short enough for a URL. With more open, it falls back to before them, and events repeat.
const MAX_OPEN: usize = 200;

/// A place in the stream of events. It is written as text, and parsed back to go on from there.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FeedCursor {
    pub(super) last_entry: i64,
    pub(super) last_frames: i64,
    pub(super) last_session: i64,
    /// Announced, and not yet ended.
    pub(super) open_calls: BTreeSet<i64>,
    pub(super) live_sessions: BTreeSet<i64>,
}

impl fmt::Display for FeedCursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (last, open) in [(self.last_entry, &self.open_calls), (self.last_session, &self.live_sessions)] {
            write!(formatter, "{}", open.iter().nth(MAX_OPEN).map_or(last, |unlisted| unlisted - 1))?;
            open.iter().take(MAX_OPEN).try_for_each(|id| write!(formatter, ".{id}"))?;
            formatter.write_str("-")?;
        }
        write!(formatter, "{}", self.last_frames)
    }
}

/// `0` is the start of the store.
impl FromStr for FeedCursor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = |part: &str| part.split('.').map(|it| it.parse::<i64>()).collect::<Result<Vec<_>, _>>();
        match text.split('-').map(numbers).collect::<Result<Vec<_>, _>>().as_deref() {
            Ok([only]) if only[..] == [0] => Ok(Self::default()),
            Ok([calls, sessions, frames]) => Ok(Self {
                last_entry: calls[0],
                last_frames: frames[0],
                last_session: sessions[0],
                open_calls: calls[1..].iter().copied().collect(),
                live_sessions: sessions[1..].iter().copied().collect(),
            }),
            _ => Err("`after` must be a cursor from an earlier event, or 0".into()),
        }
    }
}
