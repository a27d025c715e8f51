//! The facts that a session keeps beside its frames. They are stored, and exported, as JSON.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What is known when a session starts. Credentials are gone before it gets here.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct About {
    pub transport: Transport,
    pub call_timeout_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// The file that the command resolved to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The `PATH` variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env_names: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Process>,
    /// The nearest ancestor that is no shell or launcher. It ties a client's sessions into a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_pid: Option<u32>,
}

/// How a session's frames travelled.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Transport {
    #[default]
    Stdio,
    /// Streamable HTTP.
    Http,
    /// The HTTP+SSE transport of 2024-11-05.
    Sse,
    /// Another program reports the frames.
    External,
}

/// A process of the operating system, such as the one that started the tap.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub name: String,
    pub executable: Option<String>,
}

/// Who ended a session, and how. It displays as its reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    pub ended_by: EndedBy,
    /// A clause, such as "the client closed stdin".
    pub reason: String,
    pub exit_code: Option<i32>,
    pub signal: Option<String>,
    /// The server did not start, or failed without being told to stop.
    pub crashed: bool,
}

/// The party that brought a session to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum EndedBy {
    Client,
    Server,
    /// Oriel was stopped or killed, or closed an idle HTTP session.
    Recorder,
}

impl Ending {
    /// An ending that is no crash, and has no exit code or signal.
    pub fn new(ended_by: EndedBy, reason: impl Into<String>) -> Self {
        Self { ended_by, reason: reason.into(), exit_code: None, signal: None, crashed: false }
    }

    pub(crate) fn recorder_killed() -> Self {
        Self::new(EndedBy::Recorder, "the recording oriel process was killed")
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.reason)
    }
}
