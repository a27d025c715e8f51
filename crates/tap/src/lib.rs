//! `oriel tap`: runs a stdio server, passes its three streams through, and records them.
//!
//! Blocking threads do the copying. An async runtime would add latency and memory, and gain nothing.

mod about;
mod companion;
mod ending;
mod exit;
mod name;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod pump;
mod source;
mod stderr;

use std::ffi::{OsStr, OsString};
use std::io::{self, PipeReader, PipeWriter};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use oriel_store::{Writer, units};
use oriel_wire::Channel;

pub use self::companion::Companion;
use self::ending::{Cause, Causes};
pub use self::exit::Exit;
use self::platform::{Stdin, Supervisor};
use self::pump::Pump;
use self::source::{Event, TapSource};
use self::stderr::StderrRelay;
use oriel_store::recorder::Recorder;

/// How long a server that failed at once waits for the client's first request, to record it.
const FIRST_REQUEST_WAIT: Duration = Duration::from_millis(100);

/// The server to run, and how to record it. `call_timeout` only marks calls; it never ends one.
#[derive(Debug, Clone)]
pub struct TapOptions {
    pub name: Option<String>,
    pub program: OsString,
    pub args: Vec<OsString>,
    pub call_timeout: Duration,
}

/// The tap's ends of the server's streams.
struct Pipes {
    stdin: PipeWriter,
    stdout: PipeReader,
    stderr: PipeReader,
}

impl Pipes {
    /// The command holds the other ends.
    fn to(program: &OsStr, args: &[OsString]) -> io::Result<(Command, Self)> {
        let ((server_stdin, stdin), (stdout, server_stdout), (stderr, server_stderr)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        let mut command = oriel_os::command(program);
        command.args(args).stdin(server_stdin).stdout(server_stdout).stderr(server_stderr);
        Ok((command, Self { stdin, stdout, stderr }))
    }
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

    let requests = Pump::start(Channel::Client, &recorder, Stdin::new(), pipes.stdin, {
        let causes = causes.clone();
        move |stop| match stop {
            pump::Stop::SourceEnded => causes.note(Cause::StdinClosed),
            pump::Stop::SinkClosed => Stdin::close(),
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
