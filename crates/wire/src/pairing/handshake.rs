//! Who is talking, and in which protocol revision.

use serde::{Deserialize, Serialize};

use crate::message::{Body, Raw, string};

/// Who the two sides say that they are, from `initialize` or from `_meta`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Handshake {
    pub client: Option<Peer>,
    pub server: Option<Peer>,
    /// The revision in use, known once the server has accepted a request.
    pub protocol: Option<String>,
    offered: Option<String>,
}

/// A client or a server, as it names itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Peer {
    pub name: String,
    #[serde(default)]
    pub version: Option<String>,
}

impl Handshake {
    pub(super) fn on_request(&mut self, method: &str, params: &Body<'_>) {
        let meta = &params.meta.fields;
        if method == "initialize" {
            self.client = Peer::of(params.client_info).or(self.client.take());
            self.offered = None;
        } else if self.client.is_none() {
            self.client = Peer::of(meta.client_info);
        }
        if self.protocol.is_none() {
            self.offered = string(meta.protocol_version).map(String::from);
        }
    }

    pub(super) fn on_result(&mut self, method: &str, result: &Body<'_>) {
        if method == "initialize" {
            self.protocol = string(result.protocol_version).map(String::from);
            self.server = Peer::of(result.server_info).or(self.server.take());
            return;
        }
        if self.protocol.is_none() {
            self.protocol = self.offered.take();
        }
        if self.server.is_none() {
            let discovered = result.server_info.filter(|_| method == "server/discover");
            self.server = Peer::of(result.meta.fields.server_info.or(discovered));
        }
    }
}

impl Peer {
    /// Reads a `clientInfo` or a `serverInfo`.
    pub fn of(raw: Raw<'_>) -> Option<Self> {
        let info: serde_json::Value = serde_json::from_str(raw?.get()).ok()?;
        let field = |name| Some(info.get(name)?.as_str()?.chars().take(200).collect::<String>());
        Some(Self { name: field("name").filter(|name| !name.trim().is_empty())?, version: field("version") })
    }
}
