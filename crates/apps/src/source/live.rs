//! A tool of a running server.

use anyhow::{Context, Result, anyhow, bail};
use oriel_mask::Masker;
use oriel_net::{Client, ClientError, Server};
use oriel_traffic::proxy::Credentials;
use oriel_wire::raw::{parse, raw_at};
use serde_json::{Map, Value, json};

use super::{Call, MIME_TYPE, Resource, resource_uri};
use crate::host::{Outcome, Push, RpcError};

/// A connection to a server, with the tools that it listed at the start.
pub struct Live {
    client: Client,
    tools: Vec<Value>,
    credentials: Credentials,
    masker: Masker,
}

impl Live {
    /// Connects as a client that supports MCP Apps. Fails if the server cannot list its tools.
    pub async fn connect(server: &Server, masker: &Masker) -> Result<Self> {
        // Servers may leave out their UI for a client that does not declare the extension.
        let ui = json!({ "extensions": { "io.modelcontextprotocol/ui": { "mimeTypes": [MIME_TYPE] } } });
        let credentials = Credentials::given_to(server);
        let masked = |error: ClientError| anyhow!(credentials.mask_failure(&error.to_string(), masker));
        let client = Client::connect(server, ui).await.map_err(masked)?;
        let tools = client.list("tools").await.map_err(masked).context("cannot list the server's tools")?;
        Ok(Self { client, tools, credentials, masker: masker.clone() })
    }

    /// The tool's CallToolResult, as the server wrote it.
    pub async fn result(&self, tool: &str, arguments: &Map<String, Value>) -> Result<String> {
        self.definition(tool)?;
        let result = self.request("tools/call", json!({ "name": tool, "arguments": arguments })).await;
        let result = result.with_context(|| format!("the tool {tool} failed"))?;
        if raw_at(&result, &["resultType"]) == Some(r#""input_required""#) {
            bail!("the tool {tool} asks its client for input; record it with a real client, and use --call");
        }
        Ok(result)
    }

    /// Disconnects, which ends a server that was started for this.
    pub async fn close(self) {
        self.client.close().await;
    }

    /// The tool is not run if its result is already given.
    pub(crate) async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        must_run: bool,
    ) -> Result<Call> {
        let definition = self.definition(tool)?;
        let resource = self.resource(definition).await;
        let result = if must_run { Some(self.result(tool, &arguments).await?) } else { None };
        let outcome = result.as_deref().map(parse).transpose()?.map(Push::Result);
        Ok(Call {
            definition: Some(definition.clone()),
            arguments,
            outcome,
            resource: Some(resource),
            tools: self.tools.clone(),
            answers: Vec::new(),
        })
    }

    pub(crate) fn check_has_ui(&self, tool: &str) -> Result<()> {
        self.uri_of(self.definition(tool)?).map(drop)
    }

    pub(crate) async fn forward(&self, method: &str, params: Value) -> Outcome {
        self.request(method, params).await.and_then(|it| Ok(parse(&it)?)).map_err(|error| match error {
            ClientError::Refused { code, message } => RpcError { code, message },
            ClientError::Failed(message) => RpcError::internal(message),
        })
    }

    /// A result that echoes a credential which Oriel gave the server is masked before a panel can draw it. Any
    /// other stays exact, since the panel may send parts of it back.
    async fn request(&self, method: &str, params: Value) -> Result<String, ClientError> {
        let result = self.exact(method, params).await?;
        let masked = self.credentials.mask_response(&result, &self.masker);
        Ok(if masked == self.masker.mask_str(&result) { result } else { masked })
    }

    async fn exact(&self, method: &str, params: Value) -> Result<String, ClientError> {
        let sent = self.masker.secrets_in(&params.to_string());
        let mask = |words: String| self.credentials.mask_failure(&sent.scrub_str(&words), &self.masker);
        self.client.request(method, params).await.map_err(|error| match error {
            ClientError::Refused { code, message } => ClientError::Refused { code, message: mask(message) },
            ClientError::Failed(message) => ClientError::Failed(mask(message)),
        })
    }

    fn definition(&self, tool: &str) -> Result<&Value> {
        let found = self.tools.iter().find(|definition| definition["name"] == tool);
        found.with_context(|| {
            format!("the server has no tool \"{tool}\"; it has {}", names(self.tools.iter()))
        })
    }

    fn uri_of<'a>(&self, definition: &'a Value) -> Result<&'a str> {
        resource_uri(definition).with_context(|| {
            let with_ui = names(self.tools.iter().filter(|tool| resource_uri(tool).is_some()));
            format!("the tool {} has no _meta.ui.resourceUri; tools with a UI: {with_ui}", definition["name"])
        })
    }

    async fn resource(&self, definition: &Value) -> Result<Resource> {
        let uri = self.uri_of(definition)?;
        let (read, listed) =
            tokio::join!(self.exact("resources/read", json!({ "uri": uri })), self.client.list("resources"));
        let listed = listed.unwrap_or_default();
        let read = read.and_then(|it| Ok(parse(&it)?)).with_context(|| format!("cannot read {uri}"))?;
        let resource = Resource::read(uri, &read, listed.iter().find(|entry| entry["uri"] == uri))?;
        Ok(Resource { html: self.credentials.mask_echoes(resource.html, &self.masker), ..resource })
    }
}

fn names<'a>(tools: impl Iterator<Item = &'a Value>) -> String {
    let names: Vec<_> = tools.filter_map(|tool| tool["name"].as_str()).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
