//! Times, durations and sizes, as people type and read them.

use std::fmt;
use std::time::{Duration, SystemTime};

use jiff::civil::{DateTime, Time as ClockTime};
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, ZonedDateTime};
use oriel_wire::Micros;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Result};

/// By the wall clock, which can go back. It is 0 if that is set before 1970.
pub fn now() -> Micros {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, micros)
}

/// In whole microseconds. One that is too long becomes the largest value.
pub fn micros(duration: Duration) -> Micros {
    duration.as_micros().try_into().unwrap_or(Micros::MAX)
}

/// An instant. In JSON it is RFC 3339 in UTC, to the microsecond.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Micros);

impl Time {
    fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.0).unwrap_or(Timestamp::UNIX_EPOCH)
    }

    /// In the system's time zone.
    pub fn local(self) -> ZonedDateTime {
        self.timestamp().to_zoned_datetime(TimeZone::system())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.6}", self.timestamp())
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Timestamp::deserialize(deserializer).map(|timestamp| Self(timestamp.as_microsecond()))
    }
}

/// `500ms`, `1.5s`, `10m`, `2h30m`, `7d`.
pub fn parse_duration(text: &str) -> Result<Duration> {
    text.to_lowercase()
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
        .and_then(Duration::try_from)
        .map_err(|_| Error::Invalid(format!("\"{text}\" is not a duration; write 500ms, 30s, 10m, 2h or 7d")))
}

/// A duration before `now`, a time today, a date, or both. Local unless it has an offset.
pub fn parse_time(text: &str, now: Micros) -> Result<Micros> {
    if let Ok(ago) = parse_duration(text) {
        return Ok(now.saturating_sub(micros(ago)));
    }
    let today = |time: ClockTime| Time(now).local().date().to_datetime(time);
    let local = || {
        text.parse::<DateTime>().or_else(|error| {
            // Without a colon, "10" would be ten o'clock.
            if text.contains(':') {
                ClockTime::strptime("%H:%M", text).or_else(|_| text.parse()).map(today)
            } else {
                Err(error)
            }
        })
    };
    text.parse::<Timestamp>()
        .or_else(|_| Ok::<_, jiff::Error>(local()?.to_zoned_datetime(TimeZone::system())?.timestamp()))
        .map(Timestamp::as_microsecond)
        .map_err(|_| {
            Error::Invalid(format!(
                "\"{text}\" is not a time; write 10m (ago), 14:30, 2027-01-31 or RFC 3339"
            ))
        })
}

/// `2000`, `10kB`, `5GiB`.
pub fn parse_size(text: &str) -> Result<u64> {
    parse_size::parse_size(text.trim())
        .map_err(|_| Error::Invalid(format!("\"{text}\" is not a size; write 10kB, 500MB or 5GiB")))
}

/// In the unit that suits it, such as `4.2 ms`, `1.5 s` or `2 h`.
pub fn show_duration(ms: f64) -> String {
    match ms {
        ..9.95 => format!("{ms:.1} ms"),
        ..999.5 => format!("{ms:.0} ms"),
        ..59_950.0 => format!("{} s", (ms / 100.0).round() / 10.0),
        ..3_597_000.0 => format!("{} min", (ms / 6e3).round() / 10.0),
        _ => format!("{} h", (ms / 36e4).round() / 10.0),
    }
}

/// In powers of 1024, to one decimal at most, such as `512 B` or `1.5 MiB`.
pub fn show_size(bytes: u64) -> String {
    let rounded = |step: usize| (bytes as f64 / (1u64 << (10 * step)) as f64 * 10.0).round() / 10.0;
    let step = (0..4).find(|&step| rounded(step) < 1024.0).unwrap_or(4);
    format!("{} {}", rounded(step), ["B", "KiB", "MiB", "GiB", "TiB"][step])
}

/// Such as "1 call" and "2 calls".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A rule of thumb, since every model has its own tokenizer.
pub fn approximate_tokens(bytes: u64) -> u64 {
    bytes.div_ceil(4)
}

/// As milliseconds with a fraction. A negative span counts as 0.
pub fn millis(micros: Micros) -> f64 {
    micros.max(0) as f64 / 1000.0
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_size_that_rounds_up_takes_the_next_unit() {
        let shown = [0, 1023, 1024, 1_048_500, 1_048_575, (1 << 30) - 1].map(super::show_size);
        assert_eq!(shown, ["0 B", "1023 B", "1 KiB", "1023.9 KiB", "1 MiB", "1 GiB"]);
    }
}
