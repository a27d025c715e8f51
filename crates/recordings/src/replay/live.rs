//! Talks to a live server as the recorded client did: in its revision, with its capabilities and its answers.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use oriel_mask::MASK;
use oriel_net::{Link, Server};
use oriel_store::reason_in;
use oriel_wire::message::{self, Message, Role};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Options;
use crate::json::{self, raw_at, with_member};
use crate::revision::{Revision, VERSION_KEY};
use crate::script::Script;

/// Long enough for `npx` or `uvx` to install a server first.
const START_LIMIT: Duration = Duration::from_secs(120);
const MAX_PAGES: usize = 200;
const NO_ROOTS: &str = r#"{"roots":[]}"#;

pub(super) struct Live<'a> {
    link: Link,
    script: &'a Script,
    options: &'a Options,
    /// What `initialize` agreed on.
    version: Option<String>,
    last_id: u64,
    /// Which of the script's asks have been answered.
    is_used: Vec<bool>,
    /// What a modern request must carry.
    params: Value,
    /// The server has said that its tools changed.
    is_stale: bool,
    pub tools: FxHashMap<String, Value>,
    pub was_asked_for_roots: bool,
}

impl<'a> Live<'a> {
    pub async fn connect(script: &'a Script, server: &Server, options: &'a Options) -> Result<Self> {
        let mut live = Self {
            link: Link::open(server)?,
            script,
            options,
            version: None,
            last_id: 0,
            is_used: vec![false; script.asks.len()],
            params: json!({}),
            is_stale: false,
            tools: FxHashMap::default(),
            was_asked_for_roots: false,
        };
        let limit = START_LIMIT.max(options.timeout);
        let metas = script.exchanges.iter().filter(|it| !it.call.is_negotiation());
        let mut metas = metas.filter_map(|it| raw_at(&it.call.request, &["params", "_meta"]));
        let modern =
            metas.find(|meta| raw_at(meta, &[VERSION_KEY]).is_some()).filter(|_| script.opening().is_none());
        match modern {
            Some(meta) => live.params["_meta"] = serde_json::from_str(meta)?,
            None => live.initialize(limit).await?,
        }
        // With no handshake, this is what waits for the server to start.
        if modern.is_some() || script.exchanges.iter().any(|it| it.call.tool.is_some()) {
            live.list_tools(limit).await?;
        }
        Ok(live)
    }

    /// Lists the tools again if this one may have come or changed since.
    pub async fn look_up(&mut self, tool: &str, limit: Duration) -> Result<()> {
        if self.is_stale || !self.tools.contains_key(tool) { self.list_tools(limit).await } else { Ok(()) }
    }

    async fn list_tools(&mut self, limit: Duration) -> Result<()> {
        let mut params = self.params.clone();
        (self.tools, self.is_stale) = Default::default();
        for _ in 0..MAX_PAGES {
            let request = json!({ "jsonrpc": "2.0", "method": "tools/list", "params": params });
            let reply = self
                .request(&request.to_string(), limit)
                .await
                .context("could not list the server's tools")?;
            let page = json::parse(&reply).unwrap_or_default();
            let tools = json::items(page.get("result").get("tools")).iter();
            self.tools
                .extend(tools.filter_map(|tool| Some((tool.get("name").as_str()?.into(), tool.into()))));
            let Some(cursor) = page.get("result").get("nextCursor").as_str() else { break };
            params["cursor"] = cursor.into();
        }
        Ok(())
    }

    async fn initialize(&mut self, limit: Duration) -> Result<()> {
        // A recording over HTTP may start after the handshake.
        let own = json!({ "jsonrpc": "2.0", "method": "initialize", "params": {
            "protocolVersion": Revision::Nov2025.name(),
            "capabilities": {},
            "clientInfo": { "name": "oriel", "version": env!("CARGO_PKG_VERSION") },
        } });
        let request = self.script.opening().map_or(own.to_string(), |it| it.call.request.clone());
        let mut reply = self.request(&request, limit).await;
        if reply.is_err() && self.link.fall_back_to_sse().await {
            reply = self.request(&request, limit).await;
        }
        let reply = reply.context("could not connect")?;
        let Some(version) = raw_at(&reply, &["result", "protocolVersion"]) else {
            bail!("the server refused initialize: {}", reason_in(&reply).unwrap_or(reply.clone()));
        };
        self.version = serde_json::from_str(version).ok();
        let headers = self.headers("{}");
        let confirm = async {
            self.link.tell(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#, &headers).await?;
            self.link.listen(&headers).await;
            anyhow::Ok(())
        };
        tokio::time::timeout(limit, confirm).await?
    }

    /// Sends the request under an id of its own, and gives the response.
    pub async fn request(&mut self, request: &str, limit: Duration) -> Result<String> {
        self.last_id += 1;
        let id = self.last_id.to_string();
        let exchange = async {
            self.link.ask(&with_member(request, &["id"], &id), &self.headers(request)).await?;
            loop {
                let text = self.link.receive().await?;
                for part in message::parts(&text) {
                    let Some(message) = Message::parse(part) else { continue };
                    let method = message::string(message.method).unwrap_or_default();
                    match (message.role(), message.id.map(|it| it.get())) {
                        (Role::Response, Some(own)) if own == id => return Ok(part.to_owned()),
                        (Role::Response, Some(own)) if own.trim_matches('"') == id => {
                            bail!("the server answered with the id as a string")
                        }
                        (Role::Request, Some(own)) => {
                            let answer = with_member(&self.answer_to(&method, part), &["id"], own);
                            self.link.tell(&answer, &self.headers("{}")).await?;
                        }
                        _ => self.is_stale |= method == "notifications/tools/list_changed",
                    }
                }
            }
        };
        let waited = || oriel_store::units::show_duration(limit.as_secs_f64() * 1000.0);
        tokio::time::timeout(limit, exchange)
            .await
            .map_err(|_| anyhow!("the server did not answer in {}", waited()))?
    }

    /// A modern client gives its roots inside a further round trip.
    pub fn with_permitted_roots(&mut self, request: String) -> String {
        let Some(answers) = raw_at(&request, &["params", "inputResponses"]) else { return request };
        let mut permitted = request.clone();
        for (key, _) in json::members(answers).iter().filter(|it| raw_at(it.1.get(), &["roots"]).is_some()) {
            self.was_asked_for_roots = true;
            if self.options.withholds_roots() {
                permitted = with_member(&permitted, &["params", "inputResponses", key], NO_ROOTS);
            }
        }
        permitted
    }

    pub async fn close(self) {
        let headers = self.headers("{}");
        self.link.close(&headers).await;
    }

    /// What the recorded client answered to the same request. To another question it gave no answer, and
    /// above all no consent.
    fn answer_to(&mut self, method: &str, request: &str) -> String {
        self.was_asked_for_roots |= method == "roots/list";
        if method == "roots/list" && self.options.withholds_roots() {
            return with_member(r#"{"jsonrpc":"2.0"}"#, &["result"], NO_ROOTS);
        }
        let fingerprint = json::fingerprint(method, request);
        let usable = self.script.asks.iter().enumerate().filter_map(|(index, ask)| {
            let is_alike =
                ask.fingerprint == fingerprint || ask.method == method && method == "sampling/createMessage";
            Some((
                index,
                ask.fingerprint != fingerprint,
                ask.answer.as_deref().filter(|it| is_alike && !it.contains(MASK))?,
            ))
        });
        if let Some((index, _, answer)) =
            usable.min_by_key(|&(index, differs, _)| (differs, self.is_used[index]))
        {
            self.is_used[index] = true;
            return answer.into();
        }
        match method {
            "ping" => json!({ "jsonrpc": "2.0", "result": {} }),
            _ => json!({ "jsonrpc": "2.0", "error": { "code": -32603, "message": "The recording has no answer to this request" } }),
        }
        .to_string()
    }

    /// As *Streamable HTTP › Request Metadata* has them. Stdio has no use for them.
    fn headers(&self, request: &str) -> Vec<(String, String)> {
        let request = json::parse(request).unwrap_or_default();
        let (method, params) = (request.get("method").as_str().unwrap_or_default(), request.get("params"));
        let modern = params.get("_meta").get(VERSION_KEY).as_str();
        let version = modern.or(self.version.as_deref()).map(|it| ("mcp-protocol-version".into(), it.into()));
        let mut headers = Vec::from_iter(version);
        if modern.is_some() {
            headers.push(("mcp-method".into(), method.into()));
            let name = ["name", "uri", "taskId"].into_iter().find_map(|key| params.get(key).as_str());
            headers.extend(name.map(|name| ("mcp-name".into(), name.into())));
            if let Some(tool) = name.filter(|_| method == "tools/call").and_then(|name| self.tools.get(name))
            {
                mirror(&tool["inputSchema"], &params.get("arguments").into(), &mut headers);
            }
        }
        headers
    }
}

/// Adds the arguments that their schema marks with `x-mcp-header`.
fn mirror(schema: &Value, value: &Value, headers: &mut Vec<(String, String)>) {
    if let Some(name) = schema["x-mcp-header"].as_str().filter(|_| !value.is_null()) {
        headers.push((
            format!("mcp-param-{name}"),
            value.as_str().map_or_else(|| value.to_string(), String::from),
        ));
    }
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        mirror(property, &value[key], headers);
    }
}
