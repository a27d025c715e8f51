//! The mock host: a pure reducer from what happens to what should be done. It does no I/O and reads no clock.

mod activity;
mod capabilities;
mod context;
mod mocks;
mod requests;
mod sizing;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use self::activity::{Activity, List};
pub use self::capabilities::Capabilities;
pub use self::context::checked_context;
use self::mocks::Mocks;
pub use self::mocks::{Mock, is_whole_result, tool_result};
pub use self::requests::failure;
pub use self::sizing::Layout;
use self::sizing::Sizing;
use crate::request::Viewport;

const PROTOCOL_VERSION: &str = "2026-01-26";
const MAX_FAULTS: usize = 10;

/// What the host starts from.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    pub capabilities: Capabilities,
    /// Laid over the default context.
    pub context: Map<String, Value>,
    pub viewport: Viewport,
    pub partial_args: Vec<Map<String, Value>>,
    pub tool_args: Map<String, Value>,
    /// A result or a cancellation. With neither, the tool is still running.
    pub outcome: Option<Push>,
    pub mocks: Vec<Mock>,
    /// The server's definitions, where they are known.
    pub tools: Vec<Value>,
    /// Whether a live server answers what no mock does.
    pub has_server: bool,
}

/// Something that happens to the host: the input of [`Host::apply`].
#[derive(Debug, Clone)]
pub enum Event {
    FromView(Value),
    /// The live server's answer to an [`Effect::Forward`].
    Answered {
        id: Value,
        outcome: Outcome,
    },
    /// Answers to be used once each, before any standing mock.
    Queue(Vec<Mock>),
    Push(Push),
    /// The view has nothing more to do for now.
    Settled,
}

/// What the host starts of its own accord. It waits for the handshake.
#[derive(Debug, Clone)]
pub enum Push {
    Result(Value),
    Cancel(Option<String>),
    Context(Map<String, Value>),
    Resize(Viewport),
    ListTools,
    CallTool(AppToolCall),
    ListChanged(Listed),
    Teardown,
}

/// A call from the host to a tool that the view itself offers.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AppToolCall {
    name: String,
    #[serde(default)]
    arguments: Map<String, Value>,
}

/// The list that a `list_changed` notification is about.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Listed {
    Tools,
    Resources,
    Prompts,
}

/// What the host wants done: post to the view, lay out its frame, or pass a request to the live server.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Post(Value),
    Lay(Layout),
    Forward { id: Value, method: String, params: Value },
}

/// The `result` or the `error` of a JSON-RPC response.
pub type Outcome = Result<Value, RpcError>;

/// The `error` of a JSON-RPC response, without its `data`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
}

impl RpcError {
    /// With JSON-RPC's code for an internal error, -32603.
    pub fn internal(message: String) -> Self {
        Self { code: -32603, message }
    }
}

/// How far the view has come in the handshake.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Silent,
    /// `ui/initialize` has been refused.
    Refused,
    /// `ui/initialize` has been answered.
    Greeted,
    Ready,
}

/// Where the view broke the protocol.
#[derive(Debug, PartialEq)]
pub struct Fault {
    pub words: String,
    pub is_in_handshake: bool,
}

/// A request of the view's that the live server has yet to answer.
struct Forwarded {
    method: String,
    /// Its place in the activity.
    entry: Option<(List, usize)>,
}

/// The host's side of the conversation with one view, and a record of what that view did.
pub struct Host {
    setup: Setup,
    context: Map<String, Value>,
    app_capabilities: Value,
    mocks: Mocks,
    sizing: Sizing,
    /// The view's requests that are with the server, and the host's that are with the view, by id as JSON.
    forwarded: BTreeMap<String, Forwarded>,
    asked: BTreeMap<String, Value>,
    last_id: u64,
    effects: Vec<Effect>,
    pub phase: Phase,
    pub activity: Activity,
    pub faults: Vec<Fault>,
    /// What the view used without its being granted: the method, by the capability that it needs.
    pub ungranted: BTreeMap<String, String>,
}

impl Host {
    /// A host that has yet to hear from its view.
    pub fn new(mut setup: Setup) -> Self {
        Self {
            context: context::initial(&setup),
            app_capabilities: Value::Null,
            mocks: Mocks::new(std::mem::take(&mut setup.mocks)),
            sizing: Sizing::default(),
            forwarded: BTreeMap::new(),
            asked: BTreeMap::new(),
            last_id: 0,
            effects: Vec::new(),
            phase: Phase::Silent,
            activity: Activity::default(),
            faults: Vec::new(),
            ungranted: BTreeMap::new(),
            setup,
        }
    }

    /// Returns what to do, in order. A change of layout comes first.
    pub fn apply(&mut self, event: Event) -> Vec<Effect> {
        let old_layout = self.layout();
        match event {
            Event::FromView(message) => self.receive(message),
            Event::Answered { id, outcome } => {
                if let Some(Forwarded { entry, .. }) = self.forwarded.remove(&id.to_string()) {
                    if let Some((entry, error)) =
                        entry.and_then(|it| self.activity.entry(it)).zip(failure(&outcome))
                    {
                        entry["error"] = error.into();
                    }
                    self.reply(id, outcome);
                }
            }
            Event::Queue(mocks) => self.mocks.queue(mocks),
            Event::Push(push @ (Push::Context(_) | Push::Resize(_))) if self.phase == Phase::Silent => {
                self.push(push)
            }
            Event::Push(push) if self.objection(&push).is_none() => self.push(push),
            Event::Push(_) => {}
            Event::Settled => self.sizing.settled(),
        }
        let layout = self.layout();
        if layout != old_layout {
            self.effects.insert(0, Effect::Lay(layout));
        }
        std::mem::take(&mut self.effects)
    }

    /// Why a host would not send this now.
    pub fn objection(&self, push: &Push) -> Option<&'static str> {
        let lacks = |capability| !self.setup.capabilities.grants(capability);
        match push {
            _ if self.phase != Phase::Ready => Some("the panel has not finished its handshake"),
            Push::ListTools | Push::CallTool(_) if !self.app_capabilities["tools"].is_object() => {
                Some("the panel did not declare appCapabilities.tools")
            }
            Push::ListChanged(Listed::Tools) if lacks("serverTools.listChanged") => {
                Some("serverTools.listChanged is not granted")
            }
            Push::ListChanged(Listed::Resources) if lacks("serverResources.listChanged") => {
                Some("serverResources.listChanged is not granted")
            }
            _ => None,
        }
    }

    /// The size and theme that the frame should have now.
    pub fn layout(&self) -> Layout {
        self.sizing.layout(&self.context, self.setup.viewport)
    }

    /// The `hostContext`, with any changes since the start.
    pub fn context(&self) -> &Map<String, Value> {
        &self.context
    }

    /// Whether the frame's height is neither fixed by the container nor reported by the view.
    pub fn lacks_size(&self) -> bool {
        !self.sizing.has_report() && self.context["containerDimensions"].get("height").is_none()
    }

    /// Whether the view was found to grow each time that its frame does.
    pub fn grows_endlessly(&self) -> bool {
        self.sizing.is_endless()
    }

    /// The methods of the view's requests that the server has yet to answer.
    pub fn forwarded(&self) -> impl Iterator<Item = &String> {
        self.forwarded.values().map(|it| &it.method)
    }

    /// The tool, resource or method of each mock that answered nothing. Mocks from a recording are left out.
    pub fn unused_mocks(&self) -> Vec<Value> {
        self.mocks.unused()
    }

    fn receive(&mut self, message: Value) {
        let params = message.get("params").cloned().unwrap_or_else(|| json!({}));
        let id = message.get("id").filter(|id| id.is_string() || id.is_i64());
        match (message["method"].as_str(), id) {
            (Some(method), _) if message["jsonrpc"] != "2.0" => {
                self.fault(format!("its {method} lacks jsonrpc: \"2.0\", so a host ignores it"));
            }
            (Some(method), Some(id)) => self.request(id.clone(), method, params),
            (Some(method), None) => self.notification(method, params),
            (None, Some(id)) => self.response(id, &message),
            (None, None)
                if message
                    .as_str()
                    .is_some_and(|text| text.contains("jsonrpc") || text.starts_with("not JSON")) =>
            {
                self.fault(
                    "it posted a message that is not a plain JSON object, so a host ignores it".into(),
                );
            }
            (None, None) => {}
        }
    }

    fn notification(&mut self, method: &str, params: Value) {
        match method {
            "ui/notifications/initialized" => self.begin(),
            "ui/notifications/size-changed" => {
                self.sizing.report(params["width"].as_f64(), params["height"].as_f64());
                self.activity.add(List::SizeReports, params);
            }
            "ui/notifications/request-teardown" => {
                self.activity.add(List::Notifications, json!({ "method": method }))
            }
            "notifications/message" => {
                if self.require(method, "logging").is_ok() {
                    self.activity.add(List::Logs, params);
                }
            }
            "notifications/tools/list_changed" => {
                if self.app_capabilities["tools"]["listChanged"] != true {
                    self.fault(format!(
                        "it sent {method} without declaring appCapabilities.tools.listChanged"
                    ));
                }
                self.activity.add(List::Notifications, json!({ "method": method }));
            }
            "notifications/cancelled" => drop(self.forwarded.remove(&params["requestId"].to_string())),
            "notifications/progress" => {}
            "ui/initialize" => self.fault("its ui/initialize has no id, so a host cannot answer it".into()),
            _ => self.fault(format!("it sent {method}, which is not a notification of MCP Apps")),
        }
    }

    fn begin(&mut self) {
        match self.phase {
            Phase::Ready => return,
            Phase::Silent => self.fault("it sent ui/notifications/initialized before ui/initialize".into()),
            Phase::Refused | Phase::Greeted => {}
        }
        self.phase = Phase::Ready;
        for arguments in self.setup.partial_args.clone() {
            self.notify("ui/notifications/tool-input-partial", json!({ "arguments": arguments }));
        }
        self.notify("ui/notifications/tool-input", json!({ "arguments": self.setup.tool_args }));
        if let Some(outcome) = self.setup.outcome.clone() {
            self.push(outcome);
        }
    }

    fn push(&mut self, push: Push) {
        match push {
            Push::Result(result) => self.notify("ui/notifications/tool-result", result),
            Push::Cancel(reason) => {
                let params = reason.map_or_else(|| json!({}), |reason| json!({ "reason": reason }));
                self.notify("ui/notifications/tool-cancelled", params);
            }
            Push::Context(fields) => self.change_context(fields),
            Push::Resize(viewport) => {
                self.setup.viewport = viewport;
                self.setup.context.shift_remove("containerDimensions");
                let dimensions = context::dimensions(&self.context["displayMode"], &self.setup);
                self.change_context(Map::from_iter([("containerDimensions".into(), dimensions)]));
            }
            Push::ListTools => self.ask("tools/list", json!({})),
            Push::CallTool(call) => self.ask("tools/call", json!(call)),
            Push::ListChanged(Listed::Tools) => self.notify("notifications/tools/list_changed", json!({})),
            Push::ListChanged(Listed::Resources) => {
                self.notify("notifications/resources/list_changed", json!({}))
            }
            Push::ListChanged(Listed::Prompts) => {
                self.notify("notifications/prompts/list_changed", json!({}))
            }
            Push::Teardown => self.ask("ui/resource-teardown", json!({})),
        }
    }

    fn change_context(&mut self, mut fields: Map<String, Value>) {
        if let Some(mode) = fields.get("displayMode").filter(|&mode| *mode != self.context["displayMode"]) {
            let dimensions = context::dimensions(mode, &self.setup);
            fields.entry("containerDimensions").or_insert(dimensions);
        }
        fields.retain(|key, value| self.context.get(key) != Some(value));
        self.context.extend(fields.clone());
        if !fields.is_empty() && self.phase == Phase::Ready {
            self.notify("ui/notifications/host-context-changed", fields.into());
        }
    }

    fn ask(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        let request = json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.asked.insert(self.last_id.to_string(), json!({ "method": method, "params": params }));
        self.effects.push(Effect::Post(request));
    }

    fn response(&mut self, id: &Value, message: &Value) {
        let Some(mut entry) = self.asked.remove(&id.to_string()) else { return };
        let key = if message.get("error").is_some() { "error" } else { "result" };
        entry[key] = message[key].clone();
        if entry["method"] != "ui/resource-teardown" {
            self.activity.add(List::AppToolCalls, entry);
        }
    }

    fn reply(&mut self, id: Value, outcome: Outcome) {
        self.effects.push(Effect::Post(match outcome {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            Err(error) => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
        }));
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.effects.push(Effect::Post(json!({ "jsonrpc": "2.0", "method": method, "params": params })));
    }

    fn fault(&mut self, words: String) {
        let fault = Fault { words, is_in_handshake: matches!(self.phase, Phase::Silent | Phase::Refused) };
        if self.faults.len() < MAX_FAULTS && !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }
}
