//! Reads the lines that the program appends to the files `0`, `1` and so on. npm/src/spool.ts is the other end.
//!
//! A file takes a line at once and wakes nobody, and the line outlives the program. The files are read again and
//! again for a while after each ring of a bell, which is an empty line on a pipe, so that no timer runs while the
//! program is quiet.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const READ_BYTES: usize = 256 << 10;
const READ_EVERY: Duration = Duration::from_millis(10);
/// Longer than the program writes without ringing.
const AWAKE: Duration = Duration::from_millis(60);

/// Gives `take` each whole line until the bell's pipe ends. Returns why the program gave up, if it says so there.
pub(super) fn follow(
    folder: &Path,
    bell: impl Read + Send + 'static,
    mut take: impl FnMut(&[u8]),
) -> io::Result<Option<String>> {
    let (ring, rings) = mpsc::channel();
    let pass_on = move || BufReader::new(bell).lines().map_while(Result::ok).try_for_each(|it| ring.send(it));
    std::thread::Builder::new().spawn(pass_on)?;
    let mut spool = Spool { folder, next: 0, file: None, line: Vec::new() };
    let (mut rung_at, mut failure) = (Instant::now(), None);
    loop {
        // Decided ahead of the read, which then has all that was written without a ring.
        let wait = if rung_at.elapsed() < AWAKE { READ_EVERY } else { Duration::MAX };
        spool.read(&mut take)?;
        match rings.recv_timeout(wait) {
            Ok(said) => (rung_at, failure) = (Instant::now(), Some(said).filter(|it| !it.is_empty())),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return spool.read(&mut take).map(|()| failure),
        }
    }
}

struct Spool<'a> {
    folder: &'a Path,
    next: u64,
    file: Option<BufReader<File>>,
    /// As much of one as has been written.
    line: Vec<u8>,
}

impl Spool<'_> {
    fn read(&mut self, take: &mut impl FnMut(&[u8])) -> io::Result<()> {
        loop {
            // Looked for first: once it is there, the one before it is whole.
            let path = self.folder.join(self.next.to_string());
            let has_next = path.try_exists()?;
            while let Some(file) = &mut self.file
                && file.read_until(b'\n', &mut self.line)? > 0
                && let Some(whole) = self.line.strip_suffix(b"\n")
            {
                take(whole);
                self.line.clear();
                self.line.shrink_to(READ_BYTES);
            }
            if !has_next {
                return Ok(());
            }
            self.file = Some(BufReader::with_capacity(READ_BYTES, File::open(&path)?));
            self.next += 1;
            // Both ends have it open, so nothing is left of it however they end.
            fs::remove_file(path)?;
        }
    }
}
