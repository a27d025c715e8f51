//! One wrapped transport's recording.

use std::sync::LazyLock;

use oriel_mask::{KnownSecrets, Masker, scrub_command, scrub_url};
use oriel_store::{About, EndedBy, Ending, Recording};
use oriel_wire::message::{self, Message};
use oriel_wire::{Channel, FrameBuffer, Micros, Side};

use super::order::{Cause, Closing, Opening};
use crate::proxy::Credentials;

const MAX_ERROR_CHARS: usize = 300;
/// What a server may say before its client has said anything.
const SERVER_METHODS: [&str; 8] = [
    "notifications/message",
    "notifications/tools/list_changed",
    "notifications/prompts/list_changed",
    "notifications/resources/list_changed",
    "notifications/resources/updated",
    "sampling/createMessage",
    "elicitation/create",
    "roots/list",
];

/// The program's own, which matter when it is the server.
static INHERITED: LazyLock<KnownSecrets> =
    LazyLock::new(|| KnownSecrets::from_process(oriel_os::variables(), &[]));

pub(super) struct Session {
    pub recording: Recording,
    /// The program's side. A transport does not tell, so the first frame decides.
    side: Option<Side>,
    pid: u32,
    pub hurried_until: Micros,
    last_frame_at: Micros,
}

impl Session {
    pub fn new(opening: Opening) -> Self {
        let Opening {
            at, server_id, call_timeout_ms, transport, command, cwd, url, env, headers, pid, ..
        } = opening;
        let process = KnownSecrets::from_process(env, &command);
        let headers =
            headers.iter().filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)));
        let request = Credentials::of_request(url.as_deref().unwrap_or_default(), &headers.collect());
        let (command, url) = (scrub_command(&command), url.map(|url| scrub_url(&url).into_owned()));
        let host = url.as_ref().and_then(|url| Some(url::Url::parse(url).ok()?.authority().to_owned()));
        let fallback_name = host.or_else(|| command.first().cloned()).unwrap_or_else(|| "server".into());
        let about = About { transport, call_timeout_ms, command, cwd, url, ..About::default() };
        let mut recording = Recording::new(server_id, fallback_name, about, at);
        recording.watch_for(INHERITED.values().chain(process.values()).chain(request.echoes.values()));
        Self { recording, side: None, pid, hurried_until: 0, last_frame_at: at }
    }

    pub fn push(&mut self, at: Micros, is_sent: bool, bytes: &[u8]) {
        self.last_frame_at = at;
        let across = |side: Side| if is_sent { side } else { side.peer() };
        let side = *self.side.get_or_insert_with(|| {
            let side = across(first_speaker(bytes));
            self.recording.about_mut().client_pid = (side == Side::Client).then_some(self.pid);
            side
        });
        let channel = if across(side) == Side::Client { Channel::Client } else { Channel::Server };
        let mut buffer = FrameBuffer::default();
        buffer.extend(bytes);
        self.recording.push(buffer.frame(at, channel));
    }

    pub fn note(&mut self, text: &str) {
        self.recording.note(brief(text));
    }

    pub fn close(&mut self, Closing { at, cause, error, exit_code, signal, .. }: Closing) {
        let own = self.side.unwrap_or(Side::Client);
        let (side, reason) = match (cause, exit_code, &signal) {
            (Cause::Program, ..) => (own, "the program closed the transport".into()),
            (Cause::NotStarted, ..) => {
                (Side::Server, format!("the transport did not start: {}", brief(&error.unwrap_or_default())))
            }
            (Cause::Peer, Some(code), _) => (Side::Server, format!("the server exited with code {code}")),
            (Cause::Peer, _, Some(signal)) => (Side::Server, format!("the server was ended by {signal}")),
            (Cause::Peer, ..) => (own.peer(), "the transport was closed".into()),
        };
        let has_failed = exit_code.is_some_and(|code| code != 0) || signal.is_some();
        let crashed = cause == Cause::NotStarted || (cause == Cause::Peer && has_failed);
        self.recording.end(at, Ending { exit_code, signal, crashed, ..Ending::new(ended_by(side), reason) });
    }

    /// A `failure` ends the recording while the program goes on.
    pub fn close_with_program(&mut self, at: Micros, failure: Option<&str>) {
        if self.recording.has_ended() {
            return;
        }
        if let Some(failure) = failure {
            self.note(&format!("Later frames were not recorded: {failure}"));
        } else if self.last_frame_at < self.hurried_until {
            self.note("The program was killed in a flood of calls, so it may have got a reply to one that shows as abandoned");
        }
        let reason = if failure.is_some() { "the recording failed" } else { "the program ended" };
        self.recording.end(at, Ending::new(ended_by(self.side.unwrap_or(Side::Client)), reason));
    }
}

fn first_speaker(frame: &[u8]) -> Side {
    let text = String::from_utf8_lossy(frame);
    let method = Message::parse(&text).and_then(|message| message::string(message.method));
    if method.is_some_and(|method| SERVER_METHODS.contains(&&*method)) { Side::Server } else { Side::Client }
}

fn ended_by(side: Side) -> EndedBy {
    if side == Side::Client { EndedBy::Client } else { EndedBy::Server }
}

/// An error may quote a URL or a response, and credentials are never stored.
fn brief(error: &str) -> String {
    Masker::default().mask_str(error).chars().take(MAX_ERROR_CHARS).collect()
}
