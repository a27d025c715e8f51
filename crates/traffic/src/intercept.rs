//! The recorder behind the npm package's `TransportInterceptor`: a child of the program, which takes its frames
//! from files in a scratch folder and answers with events on stdout.
//!
//! At its exit the program closes this process's stdin, and waits for the folder to go.

mod order;
mod session;
mod source;
mod spool;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use oriel_store::recorder::Recorder;
use oriel_store::{Store, Writer};

use self::order::Order;
use self::source::Program;

const SCRATCH_PREFIX: &str = "oriel-intercept-";

/// Records until stdin ends, and then removes `scratch`. `open_store` is called only if the program wants events.
pub fn run(
    scratch: &Path,
    writer: Writer,
    open_store: impl Fn() -> Result<Store> + Send + 'static,
) -> Result<()> {
    let name = scratch.file_name().unwrap_or_default().to_string_lossy();
    ensure!(name.starts_with(SCRATCH_PREFIX), "{} is no interceptor's scratch folder", scratch.display());
    let recorder = Recorder::start(writer, move || Program::new(Box::new(open_store)), warn)?;
    let outcome = spool::follow(scratch, io::stdin(), |line| take(&recorder, line));
    let failure = outcome.as_ref().map_or_else(|error| Some(error.to_string()), Clone::clone);
    recorder.push(Order::Gone(failure), &[]);
    recorder.finish();
    fs::remove_dir_all(scratch).with_context(|| format!("cannot remove {}", scratch.display()))?;
    outcome.map(drop).context("cannot read the program's frames")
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
