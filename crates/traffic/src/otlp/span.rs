//! A call as a client span, under OpenTelemetry's semantic conventions for MCP.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use oriel_store::{CallRow, Messages, SessionRow, Status, Transport};
use oriel_wire::fields::{Fields, Member};
use oriel_wire::message::{Body, Raw, string};
use oriel_wire::{Side, fields};
use serde_json::value::RawValue;
use url::Url;

use super::Settings;
use super::proto::{self, Attribute, Span};
use super::sampler::Parent;

const MAX_NAME_CHARS: usize = 256;
const MAX_STATUS_CHARS: usize = 1024;

fields!(Message {
    "params" => params: Member<Params<'a>>,
    "result" => result: Raw<'a>,
    "error" => error: Member<RpcError<'a>>,
});

fields!(Params {
    "name" => name: Raw<'a>,
    "uri" => uri: Raw<'a>,
    "arguments" => arguments: Raw<'a>,
    "_meta" => meta: Member<Meta<'a>>,
});

fields!(Meta {
    "traceparent" => traceparent: Raw<'a>,
    "tracestate" => tracestate: Raw<'a>,
});

fields!(RpcError {
    "code" => code: Raw<'a>,
    "message" => message: Raw<'a>,
});

struct Attributes {
    list: Vec<Attribute>,
    max_chars: usize,
}

/// `None` if the sampler leaves it out.
pub fn of(call: &CallRow, messages: &Messages, session: &SessionRow, settings: &Settings) -> Option<Span> {
    let (params, response) = (parse(&messages.request).params.fields, parse(&messages.response));
    let parent = string(params.meta.fields.traceparent).and_then(|text| Parent::parse(&text));
    let own_trace =
        || u128::from(id(session, ("high", call.id))) << 64 | u128::from(id(session, ("low", call.id)));
    let trace = parent.map_or_else(own_trace, |parent| parent.trace);
    if !settings.sampler.takes(trace, parent) {
        return None;
    }

    let method = call.method.as_deref().unwrap_or_default();
    let tool = call.tool.as_deref().filter(|_| method == "tools/call");
    let prompt = string(params.name).filter(|_| method == "prompts/get");
    let code = response.error.fields.code.map(scalar);
    let mut attributes = Attributes { list: Vec::with_capacity(20), max_chars: settings.value_length };
    attributes.add("mcp.method.name", Some(method));
    attributes.add("jsonrpc.request.id", call.rpc_id.as_deref().map(scalar));
    attributes.add("gen_ai.operation.name", (method == "tools/call").then_some("execute_tool"));
    attributes.add("gen_ai.tool.name", tool);
    attributes.add("gen_ai.prompt.name", prompt.as_deref());
    attributes.add("mcp.resource.uri", string(params.uri).filter(|_| method.starts_with("resources/")));
    attributes.add("rpc.status_code", code.as_deref());
    attributes
        .add("error.type", call.failed.then(|| code.clone().unwrap_or_else(|| error_type(call, &response))));
    attributes.add_session(session);
    attributes.add("oriel.call.from", Some(if call.from == Side::Client { "client" } else { "server" }));
    attributes.add("oriel.call.status", Some(call.status.name()));
    attributes.list.push(Attribute::number("oriel.call.id", call.id));
    if settings.payloads {
        attributes.add_payloads(method, &params, &response);
    }

    // Any other account of a failure quotes a result or stderr.
    let told = || call.error.as_deref().filter(|_| settings.payloads).map(Cow::from);
    let status = call.failed.then(|| proto::Status {
        code: proto::STATUS_ERROR,
        message: cut(
            &string(response.error.fields.message).or_else(told).unwrap_or_default(),
            MAX_STATUS_CHARS,
        )
        .into(),
    });
    let name =
        tool.or(prompt.as_deref()).map_or_else(|| method.into(), |target| format!("{method} {target}"));
    let start = u64::try_from(call.started_at.0).unwrap_or(0).saturating_mul(1000);
    Some(Span {
        trace_id: trace.to_be_bytes().into(),
        span_id: id(session, ("span", call.id)).to_be_bytes().into(),
        trace_state: parent.and(string(params.meta.fields.tracestate)).unwrap_or_default().into(),
        parent_span_id: parent.map(|parent| parent.span.to_be_bytes().into()).unwrap_or_default(),
        name: cut(&name, MAX_NAME_CHARS).into(),
        kind: proto::KIND_CLIENT,
        start_time_unix_nano: start,
        end_time_unix_nano: start.saturating_add((call.duration_ms.unwrap_or(0.0) * 1e6).round() as u64),
        attributes: attributes.list,
        status,
    })
}

impl Attributes {
    fn add(&mut self, key: &str, text: Option<impl AsRef<str>>) {
        self.list.extend(text.map(|text| Attribute::text(key, cut(text.as_ref(), self.max_chars))));
    }

    fn add_session(&mut self, session: &SessionRow) {
        // The transport's own session id is a credential, and stdio has none.
        let name = format!("{:016x}", id(session, "session"));
        self.add("mcp.session.id", Some(&name));
        self.add("session.id", Some(&name));
        self.add("mcp.protocol.version", session.protocol.as_ref());
        self.add("oriel.server.name", Some(&session.server));
        self.add("oriel.client.name", session.client.as_ref().map(|client| &client.name));
        match session.about.transport {
            Transport::Stdio => self.add("network.transport", Some("pipe")),
            Transport::Http | Transport::Sse => {
                self.add("network.transport", Some("tcp"));
                self.add("network.protocol.name", Some("http"));
            }
            Transport::External => {}
        }
        if let Some(url) = session.about.url.as_deref().and_then(|url| Url::parse(url).ok()) {
            self.add("server.address", url.host_str().map(|host| host.trim_matches(['[', ']'])));
            self.list.extend(
                url.port_or_known_default().map(|port| Attribute::number("server.port", port.into())),
            );
        }
    }

    fn add_payloads(&mut self, method: &str, params: &Params<'_>, response: &Message<'_>) {
        let arguments = params.arguments.map(RawValue::get);
        if method == "tools/call" {
            self.add("gen_ai.tool.call.arguments", arguments);
            self.add("gen_ai.tool.call.result", response.result.map(RawValue::get));
        } else if method == "prompts/get" {
            let variables =
                arguments.and_then(|json| serde_json::from_str::<BTreeMap<String, &RawValue>>(json).ok());
            for (name, value) in variables.unwrap_or_default() {
                self.add(&format!("gen_ai.prompt.variable.{name}"), Some(scalar(value)));
            }
        }
    }
}

/// For a failure that has no JSON-RPC code.
fn error_type(call: &CallRow, response: &Message<'_>) -> Cow<'static, str> {
    let result = Body::of(response.result);
    match call.http_status.filter(|status| *status >= 300) {
        _ if result.says_error() || Body::of(result.result).says_error() => "tool_error".into(),
        Some(status) => status.to_string().into(),
        None if call.status == Status::Abandoned => "abandoned".into(),
        None => "_OTHER".into(),
    }
}

/// The same whenever a call is sent, so that a back end can tell a repeat. A session's start, to the microsecond,
/// sets it apart from other machines'.
fn id(session: &SessionRow, of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    (session.started_at.0, session.id, session.about.client_pid, of).hash(&mut hasher);
    hasher.finish().max(1)
}

fn parse(text: &Option<String>) -> Message<'_> {
    text.as_deref().and_then(Fields::from_json).unwrap_or_default()
}

/// A string's text, or any other value's JSON.
fn scalar(json: &RawValue) -> Cow<'_, str> {
    string(Some(json)).unwrap_or(json.get().into())
}

fn cut(text: &str, max_chars: usize) -> &str {
    let end = (text.len() > max_chars).then(|| text.char_indices().nth(max_chars)).flatten();
    end.map_or(text, |(end, _)| &text[..end])
}
