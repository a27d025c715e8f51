//! The MCP front end, the same over stdio and HTTP.

mod changes;
mod project;
mod stdio;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use oriel_tool::{Caller, Refusal, Tier, Toolbox};
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::changes::{Change, Changes};
pub use self::project::OpenToolbox;
use self::project::{Project, Resolved};

/// Serves until the client closes stdin or sends a signal. With `reopen`, the client's roots choose the project.
pub async fn serve_stdio(toolbox: Toolbox, reopen: Option<OpenToolbox>) -> anyhow::Result<()> {
    let serving = async {
        match rmcp::serve_server(Handler::new(toolbox, reopen), stdio::transport()).await {
            Ok(running) => Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    };
    tokio::select! {
        outcome = serving => outcome,
        stopped = crate::http::stop_signal() => Ok(stopped?),
    }
}

/// One for each connection or, over modern HTTP, each request.
pub(crate) struct Handler {
    project: Project,
    is_watching: AtomicBool,
}

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

impl Handler {
    pub fn new(toolbox: Toolbox, reopen: Option<OpenToolbox>) -> Self {
        Self { project: Project::new(toolbox, reopen), is_watching: AtomicBool::new(false) }
    }

    async fn listing_toolbox(
        &self,
        context: &Context,
        page: Option<PaginatedRequestParams>,
    ) -> Reply<Toolbox> {
        if page.is_some_and(|page| page.cursor.is_some()) {
            return Err(ErrorData::invalid_params("this list has one page, and no cursor", None));
        }
        self.project.for_listing(context).await
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("oriel", env!("CARGO_PKG_VERSION")).with_title("Oriel"))
            .with_instructions(self.project.at_start().instructions())
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Reply<ListToolsResult> {
        let toolbox = self.listing_toolbox(&context, page).await?;
        let describe = |tool: &oriel_tool::Tool| {
            let tier = toolbox.tier_of(tool);
            let annotations = json!({ "title": tool.title, "readOnlyHint": tier == Tier::Read, "destructiveHint": tier == Tier::Destructive });
            json!({
                "name": tool.name, "title": tool.title, "description": tool.description(),
                "inputSchema": tool.input_schema(), "annotations": annotations,
            })
        };
        model(json!({ "tools": toolbox.listed_tools().map(describe).collect::<Value>() }))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        let toolbox = match self.project.for_use(&context, request.input_responses.as_ref()).await? {
            Resolved::Toolbox(toolbox) => toolbox,
            Resolved::AskForRoots(question) => return Ok(question.into()),
        };
        let (report, mut reports) = tokio::sync::mpsc::unbounded_channel();
        let progress = context.meta.get_progress_token().map(|token| {
            Arc::new(move |done: f64, total: Option<f64>, message: &str| {
                let mut progress = ProgressNotificationParam::new(token.clone(), done).with_message(message);
                progress.total = total;
                let _ = report.send(progress);
            }) as oriel_tool::Progress
        });
        let arguments = request.arguments.map_or(Value::Null, Value::Object);
        let mut call = std::pin::pin!(toolbox.call(
            &request.name,
            arguments,
            Caller { cancel: context.ct.clone(), progress, is_capped: true }
        ));
        let outcome = loop {
            tokio::select! {
                // Progress may not follow the result.
                biased;
                Some(progress) = reports.recv() => drop(context.peer.notify_progress(progress).await),
                outcome = &mut call => break outcome,
            }
        };

        Ok(match outcome {
            Ok(answer) => {
                let (text, images) = toolbox.answer_for_agent(answer);
                let images = images.into_iter().map(|png| ContentBlock::image(png, "image/png"));
                CallToolResult::success([ContentBlock::text(text)].into_iter().chain(images).collect())
            }
            // The specification makes this one a protocol error.
            Err(Refusal::UnknownTool(why)) => return Err(ErrorData::invalid_params(why, None)),
            Err(refusal) => {
                CallToolResult::error(vec![ContentBlock::text(toolbox.refusal_for_agent(&refusal))])
            }
        }
        .into())
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Reply<ListPromptsResult> {
        let describe = |prompt: &oriel_tool::Prompt| {
            let argument =
                json!({ "name": prompt.argument.0, "description": prompt.argument.1, "required": false });
            json!({ "name": prompt.name, "title": prompt.title, "description": prompt.description, "arguments": [argument] })
        };
        model(
            json!({ "prompts": self.listing_toolbox(&context, page).await?.prompts().map(describe).collect::<Value>() }),
        )
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Reply<GetPromptResponse> {
        let toolbox = match self.project.for_use(&context, request.input_responses.as_ref()).await? {
            Resolved::Toolbox(toolbox) => toolbox,
            Resolved::AskForRoots(question) => return Ok(question.into()),
        };
        let prompt = toolbox.prompts().find(|prompt| prompt.name == request.name);
        let prompt = prompt.ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no prompt {:?}", request.name), None)
        })?;
        let argument =
            request.arguments.as_ref().and_then(|arguments| arguments.get(prompt.argument.0)?.as_str());
        let message = PromptMessage::new_text(Role::User, toolbox.render_prompt(prompt, argument));
        Ok(GetPromptResult::new(vec![message]).with_description(prompt.description).into())
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Reply<ListResourcesResult> {
        let toolbox = self.listing_toolbox(&context, page).await?;
        let resources = blocking(move || toolbox.resources()).await?;
        // A modern client says what it wants to hear of, with a subscription.
        if !project::is_modern(&context) && !self.is_watching.swap(true, Ordering::Relaxed) {
            let (mut changes, peer) = (Changes::new(&self.project, Some(resources.clone())), context.peer);
            tokio::spawn(async move {
                while let Some(change) = changes.next(|| peer.is_transport_closed()).await {
                    if change == Change::Resources {
                        let _ = peer.notify_resource_list_changed().await;
                    }
                }
            });
        }
        let describe = |(uri, resource): (String, oriel_tool::Resource)| json!({ "name": uri.trim_start_matches("oriel://"), "uri": uri, "title": resource.title, "mimeType": "application/json" });
        model(json!({ "resources": resources.into_iter().map(describe).collect::<Value>() }))
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Reply<ListResourceTemplatesResult> {
        let describe = |template: &oriel_tool::ResourceTemplate| {
            json!({
                "uriTemplate": template.uri_template, "name": template.name, "title": template.title,
                "description": template.description, "mimeType": "application/json",
            })
        };
        let toolbox = self.listing_toolbox(&context, page).await?;
        model(json!({ "resourceTemplates": toolbox.resource_templates().map(describe).collect::<Value>() }))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Reply<ReadResourceResponse> {
        let toolbox = match self.project.for_use(&context, request.input_responses.as_ref()).await? {
            Resolved::Toolbox(toolbox) => toolbox,
            Resolved::AskForRoots(question) => return Ok(question.into()),
        };
        let uri = request.uri.clone();
        let Some(text) = blocking(move || toolbox.read_resource(&uri)).await? else {
            return Err(ErrorData::resource_not_found(
                "there is no such resource",
                Some(json!({ "uri": request.uri })),
            ));
        };
        let contents = ResourceContents::text(text, request.uri).with_mime_type("application/json");
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Reply<()> {
        let mut resources = None;
        if subscription.accepted().resources_list_changed == Some(true) {
            let toolbox = self.project.current();
            resources = Some(blocking(move || toolbox.resources()).await.unwrap_or_default());
        }
        let (mut changes, sink) = (Changes::new(&self.project, resources), subscription.sink());
        let notifying = async {
            // The sink drops what the client did not ask for.
            while let Some(change) = changes.next(|| false).await {
                if change == Change::Project {
                    let _ = sink.notify_tool_list_changed().await;
                    let _ = sink.notify_prompt_list_changed().await;
                }
                let _ = sink.notify_resource_list_changed().await;
            }
        };
        tokio::select! {
            () = notifying => Ok(()),
            () = subscription.cancelled() => Ok(()),
        }
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        if self.project.forget_roots().await {
            let _ = context.peer.notify_tool_list_changed().await;
            let _ = context.peer.notify_prompt_list_changed().await;
            let _ = context.peer.notify_resource_list_changed().await;
        }
    }
}

/// Lists are written as the specification's JSON, which reads more plainly than rmcp's builders.
fn model<T: DeserializeOwned>(json: Value) -> Reply<T> {
    serde_json::from_value(json).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> anyhow::Result<T> + Send + 'static) -> Reply<T> {
    let outcome = tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from).flatten();
    outcome.map_err(|error| ErrorData::internal_error(format!("{error:#}"), None))
}
