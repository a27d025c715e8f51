//! The recorder behind the npm package's `TransportInterceptor`: a child of the program, which takes its frames on
//! stdin and answers with events on stdout.
//!
//! The program never waits for the pipe. At its exit it puts what the pipe has not taken into a file in its scratch
//! folder, closes the pipe, and waits for that folder to go.

mod order;
mod session;
mod source;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use oriel_store::recorder::Recorder;
use oriel_store::{Store, Writer};

use self::order::Order;
use self::source::Program;

const SCRATCH_PREFIX: &str = "oriel-intercept-";
/// Its first line counts the lines that were written before its second.
const REST_FILE: &str = "rest";
const READ_BYTES: usize = 256 << 10;
/// Waking a reader costs the program more than the write does, so a quiet pipe is left to fill for a moment.
const PAUSE: Duration = Duration::from_millis(4);
const QUIET_BYTES: usize = 8 << 10;

/// Records until stdin ends, and then removes `scratch`. `open_store` is called only if the program wants events.
pub fn run(
    scratch: &Path,
    writer: Writer,
    open_store: impl Fn() -> Result<Store> + Send + 'static,
) -> Result<()> {
    let name = scratch.file_name().unwrap_or_default().to_string_lossy();
    ensure!(name.starts_with(SCRATCH_PREFIX), "{} is no interceptor's scratch folder", scratch.display());
    let recorder = Recorder::start(writer, move || Program::new(Box::new(open_store)), warn)?;
    let outcome =
        take_pipe(&recorder).and_then(|lines| take_rest(&recorder, &scratch.join(REST_FILE), lines));
    recorder.push(Order::Gone, &[]);
    recorder.finish();
    fs::remove_dir_all(scratch).with_context(|| format!("cannot remove {}", scratch.display()))?;
    outcome
}

/// Returns how many whole lines came.
fn take_pipe(recorder: &Recorder<Order>) -> Result<u64> {
    let mut lines = 0;
    each_line(Unhurried { pipe: io::stdin(), was_quiet: false }, |line| {
        lines += 1;
        take(recorder, line);
    })?;
    Ok(lines)
}

fn take_rest(recorder: &Recorder<Order>, file: &Path, taken: u64) -> Result<()> {
    let Ok(file) = File::open(file) else { return Ok(()) };
    let (mut rest, mut first) = (BufReader::new(file), String::new());
    rest.read_line(&mut first)?;
    let mut number: u64 = first.trim_end().parse().context("the program's last lines are damaged")?;
    Ok(each_line(rest, |line| {
        number += 1;
        if number > taken {
            take(recorder, line);
        }
    })?)
}

/// Leaves out a last line that is not whole.
fn each_line(input: impl io::Read, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let (mut input, mut line) = (BufReader::with_capacity(READ_BYTES, input), Vec::new());
    loop {
        line.clear();
        line.shrink_to(READ_BYTES);
        input.read_until(b'\n', &mut line)?;
        let Some(whole) = line.strip_suffix(b"\n") else { return Ok(()) };
        visit(whole);
    }
}

fn take(recorder: &Recorder<Order>, line: &[u8]) {
    match Order::parse(line) {
        Ok((order, frame)) => recorder.push(order, frame),
        Err(error) => warn(&format!("oriel: the interceptor sent what this binary cannot read: {error}\n")),
    }
    recorder.wait_for_room();
}

fn warn(line: &str) {
    // The program, and with it whoever read this, may be gone.
    let _ = io::stderr().write_all(line.as_bytes());
}

struct Unhurried {
    pipe: io::Stdin,
    was_quiet: bool,
}

impl io::Read for Unhurried {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.was_quiet {
            std::thread::sleep(PAUSE);
        }
        self.pipe.read(buffer).inspect(|&length| self.was_quiet = length < QUIET_BYTES)
    }
}
