//! A bar on stderr, if that is a terminal and the work takes long enough to need one.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const QUIET_START: Duration = Duration::from_millis(250);

/// Dropping it clears the bar.
pub struct Progress(ProgressBar);

struct CountedLines<W> {
    out: W,
    progress: Progress,
    lines: u64,
    total: u64,
}

impl Progress {
    pub fn new(doing: &'static str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%  {eta} left");
        let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self(bar.with_prefix(doing).with_finish(ProgressFinish::AndClear))
    }

    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    /// A `total` of 0 is not known, as for a pipe.
    pub fn set(&self, done: u64, total: u64) {
        if total > 0 && self.0.elapsed() >= QUIET_START {
            self.0.update(|state| {
                state.set_len(total);
                state.set_pos(done.min(total));
            });
        }
    }

    /// A writer that moves the bar by one for each line.
    pub fn of_lines(self, out: impl Write, total: u64) -> impl Write {
        CountedLines { out, progress: self, lines: 0, total }
    }
}

impl<W: Write> Write for CountedLines<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.lines += memchr::memchr_iter(b'\n', &bytes[..written]).count() as u64;
        self.progress.set(self.lines, self.total);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
