//! What a session has said of itself so far: its revision, its capabilities and its tools.

use std::cell::OnceCell;

use oriel_tool::{Schema, Unusable};
use oriel_wire::{Channel, HttpEvent, Side, VERSION_HEADER};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::schemas::{Compiled, Schemas};
use super::stderr::Stderr;
use crate::json::{self, Json};
use crate::revision::{CAPABILITIES_KEY, Revision, VERSION_KEY};
use crate::transcript::{Event, Message, Role};

/// Past this, a server that makes up names would cost memory without end.
pub(super) const MAX_TOOLS: usize = 20_000;

#[derive(Default)]
pub(super) struct Known {
    /// From `initialize`: first as it was asked for, then as it was agreed.
    legacy: Option<Revision>,
    /// From the last request with one in its `_meta`, or in its HTTP header.
    stated: Option<Revision>,
    /// The revisions of open calls that differ from the session's, as in a probe.
    odd_calls: FxHashMap<u64, Revision>,
    pub client_capabilities: Option<Value>,
    pub server_capabilities: Option<Value>,
    pub tools: FxHashMap<String, Tool>,
    /// The server has sent a message, so it has started.
    pub has_spoken: bool,
    pub stderr: Stderr,
}

pub(super) struct Tool {
    pub definition: Value,
    input: OnceCell<Compiled>,
    output: OnceCell<Compiled>,
}

impl Known {
    /// A legacy revision is agreed once, and a modern one is stated in each request.
    pub fn revision_of(&mut self, event: Event<'_>, json: &Json<'_>) -> Revision {
        // A version that is no date says nothing of the revision.
        let version =
            |value: &Json<'_>| value.as_str().filter(|it| it.starts_with("20")).map(Revision::nearest);
        let mut own = None;
        match event {
            Event::Frame(_, frame) => {
                if let Some(HttpEvent::Request { headers, .. }) = frame.http_event() {
                    let header = headers.iter().find(|it| it.0.eq_ignore_ascii_case(VERSION_HEADER));
                    self.stated = header.map(|(_, version)| Revision::nearest(version));
                }
            }
            Event::Message(Message { role: Role::Request(call), from: Side::Client, .. }) => {
                let params = json.get("params");
                if &*call.method == "initialize" {
                    self.agree(version(params.get("protocolVersion")));
                } else if let Some(stated) = version(params.get("_meta").get(VERSION_KEY)) {
                    (self.stated, own) = (Some(stated), Some(stated));
                } else if &*call.method == "server/discover" {
                    own = Some(Revision::Jul2026);
                }
                if let Some(own) = own.filter(|own| *own != self.revision()) {
                    self.odd_calls.insert(call.ordinal, own);
                }
            }
            Event::Message(Message { role: Role::Response(Some(call)), .. }) => {
                if &*call.method == "initialize" {
                    self.agree(version(json.get("result").get("protocolVersion")));
                }
                own = self.odd_calls.get(&call.ordinal).copied();
            }
            Event::Finished(call, ..) => own = self.odd_calls.remove(&call.ordinal),
            _ => {}
        }
        own.unwrap_or(self.revision())
    }

    pub fn learn(&mut self, event: Event<'_>, json: &Json<'_>) {
        if let Event::Frame(spot, frame) = event
            && frame.channel == Channel::Stderr
        {
            self.stderr.push(spot, frame.bytes);
        }
        let Event::Message(message) = event else { return };
        self.has_spoken |= message.from == Side::Server;
        let object = |value: &Json<'_>| value.is_object().then(|| Value::from(value));
        let (params, result) = (json.get("params"), json.get("result"));
        match message.role {
            Role::Request(call) if &*call.method == "initialize" => {
                self.client_capabilities = object(params.get("capabilities"));
            }
            Role::Response(Some(call)) if matches!(&*call.method, "initialize" | "server/discover") => {
                self.server_capabilities =
                    object(result.get("capabilities")).or(self.server_capabilities.take());
            }
            Role::Response(Some(call)) if &*call.method == "tools/list" => {
                json::items(result.get("tools")).iter().for_each(|tool| self.add_tool(tool.into()));
            }
            _ => {}
        }
    }

    /// What the client declared in a modern request.
    pub fn capabilities_in(request: &str) -> Option<Value> {
        let request = json::parse(request)?;
        json::member(request.get("params").get("_meta"), CAPABILITIES_KEY).map(Value::from)
    }

    /// The listed definition of this name is another, or there is none.
    pub fn is_news(&self, name: &str, definition: &Value) -> bool {
        self.tools.get(name).is_none_or(|known| known.definition != *definition)
    }

    /// The session's own revision. With nothing to go by, it is the last that has a handshake.
    pub fn revision(&self) -> Revision {
        self.legacy.or(self.stated).unwrap_or(Revision::Nov2025)
    }

    fn agree(&mut self, revision: Option<Revision>) {
        self.legacy =
            revision.or(self.legacy).map(|it| it.min(Revision::Nov2025)).or(Some(Revision::Nov2025));
    }

    fn add_tool(&mut self, definition: Value) {
        if let Some(name) = definition["name"].as_str()
            && self.is_news(name, &definition)
            && self.tools.len() < MAX_TOOLS
        {
            self.tools
                .insert(name.into(), Tool { definition, input: OnceCell::new(), output: OnceCell::new() });
        }
    }
}

impl Tool {
    pub fn input(&self, schemas: &Schemas) -> Option<&Result<Schema, Unusable>> {
        self.compiled("inputSchema", &self.input, schemas)
    }

    pub fn output(&self, schemas: &Schemas) -> Option<&Result<Schema, Unusable>> {
        self.compiled("outputSchema", &self.output, schemas)
    }

    fn compiled<'a>(
        &self,
        key: &str,
        cell: &'a OnceCell<Compiled>,
        schemas: &Schemas,
    ) -> Option<&'a Result<Schema, Unusable>> {
        let json = self.definition.get(key).filter(|it| it.is_object())?;
        Some(cell.get_or_init(|| schemas.compile(json)))
    }
}
