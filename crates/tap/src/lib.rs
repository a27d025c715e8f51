//! `oriel tap`: runs a stdio server, passes its three streams through, and records them.
//!
//! Blocking threads do the copying. An async runtime would add latency and memory, and gain nothing.

mod about;
mod descendants;
mod ending;
mod name;
mod pump;
mod source;
mod stderr;
mod supervisor;

use std::ffi::OsString;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use oriel_store::{Writer, units};
use oriel_wire::Channel;

use self::ending::{Cause, Causes};
use self::pump::Pump;
use self::source::{Event, TapSource};
use self::stderr::StderrRelay;
pub use self::supervisor::Exit;
use self::supervisor::Supervisor;
use oriel_store::recorder::Recorder;

/// How long a server that failed at once waits for the client's first request, to record it.
const FIRST_REQUEST_WAIT: Duration = Duration::from_millis(100);

#[derive(Debug, Clone)]
pub struct TapOptions {
    pub name: Option<String>,
    pub program: OsString,
    pub args: Vec<OsString>,
    pub call_timeout: Duration,
}

/// Returns once the server is gone, its output is delivered and the recording is stored.
///
/// It forks, so the process must have no other thread yet.
pub fn run(options: TapOptions, writer: Writer) -> io::Result<Exit> {
    let started_at = units::now();
    let (supervisor, pipes) = Supervisor::start(&options.program, &options.args)?;
    let causes = Arc::new(Causes::default());
    supervisor.relay_signals({
        let causes = causes.clone();
        move |signal| causes.note(Cause::Signal(signal))
    })?;

    let stderr = StderrRelay::start()?;
    let program = options.program.clone();
    let recorder = Recorder::start(writer, move || TapSource::new(options, started_at), {
        let stderr = stderr.clone();
        move |line| stderr.say(line)
    })?;

    let requests = Pump::start(Channel::Client, &recorder, pump::Stdin::new(), pipes.stdin, {
        let causes = causes.clone();
        move |stop| match stop {
            pump::Stop::SourceEnded => causes.note(Cause::StdinClosed),
            pump::Stop::SinkClosed => pump::Stdin::close(),
        }
    })?;
    let replies = Pump::start(Channel::Server, &recorder, pipes.stdout, pump::Stdout, {
        let causes = causes.clone();
        move |stop| {
            causes.note(if stop == pump::Stop::SinkClosed { Cause::StdoutClosed } else { Cause::Server })
        }
    })?;
    let log = Pump::start(Channel::Stderr, &recorder, pipes.stderr, stderr.clone(), |_| {})?;

    let exit = supervisor.wait(|| causes.note(Cause::Server));
    let signals_so_far = causes.signal_count();
    for pump in [&replies, &log] {
        pump.drain(|| causes.signal_count() > signals_so_far);
    }
    let waiting_since = Instant::now();
    while !exit.is_success() && requests.is_untouched() && waiting_since.elapsed() < FIRST_REQUEST_WAIT {
        std::thread::sleep(Duration::from_millis(2));
    }

    let ending = causes.explain(&exit, &program);
    if matches!(exit, Exit::NotStarted(_)) {
        stderr.say(&format!("oriel: {ending}\n"));
    }
    recorder.push(Event::Ended { ending, unread_stderr: stderr.dropped() }, &[]);
    recorder.finish();
    stderr.drain();
    Ok(exit)
}
