//! Turns what the tap reads into one recording.

use oriel_mask::{KnownSecrets, StderrScrubber};
use oriel_store::{EndedBy, Ending, Recording, units};
use oriel_wire::{Channel, Frame, Lines, Micros};

use super::{TapOptions, about, name};
use oriel_store::recorder::Source;

/// After this, stderr without a newline is a prompt or a progress bar, and worth showing as it is.
const UNFINISHED_LINE_WAIT: Micros = 1_000_000;

pub(super) enum Event {
    Read(Channel),
    Closed(Channel),
    Ended { ending: Ending, unread_stderr: u64 },
}

pub(super) struct TapSource {
    /// By channel.
    lines: [Lines; 3],
    recording: Recording,
    secrets: StderrScrubber,
}

impl TapSource {
    pub fn new(options: TapOptions, started_at: Micros) -> Self {
        let command = [&options.program].into_iter().chain(&options.args);
        let command: Vec<String> = command.map(|arg| arg.to_string_lossy().into()).collect();
        let about = about::this_launch(&command, options.call_timeout);
        let fallback_name = name::from_command(&about.command, about.cwd.as_deref().unwrap_or_default());
        let known = KnownSecrets::from_process(oriel_os::variables(), &command);
        let mut recording = Recording::new(options.name, fallback_name, about, started_at);
        recording.watch_for(known.values());
        Self {
            lines: [Channel::Client, Channel::Server, Channel::Stderr].map(Lines::new),
            secrets: StderrScrubber::new(known),
            recording,
        }
    }

    fn split(&mut self, channel: Channel, step: impl FnOnce(&mut Lines, &mut dyn FnMut(Frame<'_>))) {
        let Self { lines, recording, secrets } = self;
        step(&mut lines[channel as usize], &mut |frame| match channel {
            Channel::Stderr => {
                recording.push(Frame {
                    bytes: &secrets.scrub(frame.bytes),
                    tail: &secrets.scrub(frame.tail),
                    ..frame
                });
            }
            _ => recording.push(frame),
        });
    }

    fn flush(&mut self, channel: Channel) {
        self.split(channel, |lines, emit| lines.flush(emit));
    }

    fn end(&mut self, at: Micros, ending: Ending, unread_stderr: u64) {
        for channel in [Channel::Client, Channel::Server, Channel::Stderr] {
            self.flush(channel);
        }
        let died_of_probe = ending.ended_by == EndedBy::Server
            && self.recording.has_only_probes()
            && self.recording.handshake().protocol.is_none();
        if died_of_probe {
            self.recording.note(
                "The server exited when the client had sent only server/discover. Some servers from before \
                 2026-07-28 exit on any request that precedes initialize.",
            );
        }
        if unread_stderr > 0 {
            let size = units::show_size(unread_stderr);
            self.recording.note(format!(
                "The client does not read stderr: {size} of it was recorded but not passed on."
            ));
        }
        self.recording.end(at, ending);
    }
}

impl Source for TapSource {
    type Event = Event;

    fn take(&mut self, at: Micros, event: Event, bytes: &[u8]) {
        match event {
            Event::Read(channel) => self.split(channel, |lines, emit| lines.push(at, bytes, emit)),
            Event::Closed(channel) => self.flush(channel),
            Event::Ended { ending, unread_stderr } => self.end(at, ending, unread_stderr),
        }
    }

    fn tick(&mut self, now: Micros) -> Option<Micros> {
        let line = self.lines[Channel::Stderr as usize].unfinished()?;
        let due = line.at + UNFINISHED_LINE_WAIT;
        // Stored apart, neither half of a secret would be recognised.
        if due <= now && !self.secrets.may_continue(line.bytes) {
            self.flush(Channel::Stderr);
        }
        (due > now).then_some(due)
    }

    fn recordings(&mut self) -> Vec<&mut Recording> {
        vec![&mut self.recording]
    }
}
