//! One definition, from which every front end gets a tool.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::schema::Schema;
use crate::{Context, Refusal};

/// How much a tool can change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Tier {
    Read,
    /// Changes a page or a recording, or runs a command from project config.
    Action,
    /// Deletes, or calls a real server.
    Destructive,
}

impl Tier {
    /// From the least harmful to the most.
    pub const ALL: [Self; 3] = [Self::Read, Self::Action, Self::Destructive];

    /// As JSON spells it.
    pub fn name(self) -> &'static str {
        ["read", "action", "destructive"][self as usize]
    }

    /// The tool that runs this tier's unlisted tools.
    pub fn gateway(self) -> &'static str {
        ["run_read_tool", "run_action_tool", "run_destructive_tool"][self as usize]
    }
}

/// Tools that config and `--tools` name together.
#[derive(Debug)]
pub struct Group {
    pub name: &'static str,
    /// Whether its tools are listed for this project. It runs at every start, so it must be quick.
    pub applies: fn(&Context) -> bool,
    /// A sentence or two for the server's instructions.
    pub instructions: fn(&Context) -> Option<String>,
    /// Something for the person who started the server to know, on stderr.
    pub warning: fn(&Context) -> Option<String>,
}

impl Group {
    /// One that always applies and has nothing to say. Use it as in `Group { applies, ..Group::named("x") }`.
    pub const fn named(name: &'static str) -> Self {
        Self { name, applies: |_| true, instructions: |_| None, warning: |_| None }
    }
}

type Running = Pin<Box<dyn Future<Output = Result<String>> + Send>>;
type Handler = Box<dyn Fn(Context, Value) -> Result<Running, Refusal> + Send + Sync>;

/// The doc comment of its argument type is its description, and those of the fields describe the arguments.
pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub group: &'static Group,
    pub(crate) tier: Tier,
    pub(crate) inspector: Option<&'static str>,
    pub(crate) is_common: bool,
    pub(crate) stays_when_read_only: bool,
    pub(crate) only_observes: bool,
    pub(crate) masks_itself: bool,
    pub(crate) image_paths: Vec<&'static str>,
    pub(crate) handler: Handler,
    make_schema: fn() -> Schema,
    schema: OnceLock<Schema>,
}

impl Tool {
    /// A tool whose handler is async. Cancellation drops its future.
    pub fn new<A, T, F>(
        name: &'static str,
        title: &'static str,
        tier: Tier,
        group: &'static Group,
        handler: impl Fn(Context, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        T: Serialize,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let handler: Handler = Box::new(move |context, arguments| {
            let arguments = serde_path_to_error::deserialize(arguments)
                .map_err(|error| Refusal::Arguments(vec![error.to_string()]))?;
            let running = handler(context, arguments);
            Ok(Box::pin(async move { Ok(serde_json::to_string(&running.await?)?) }))
        });
        Self {
            name,
            title,
            group,
            tier,
            inspector: None,
            is_common: false,
            stays_when_read_only: false,
            only_observes: false,
            masks_itself: false,
            image_paths: Vec::new(),
            handler,
            make_schema: Schema::of::<A>,
            schema: OnceLock::new(),
        }
    }

    /// A tool whose handler blocks, on a thread of its own. A long one checks [`Context::is_cancelled`].
    pub fn blocking<A, T>(
        name: &'static str,
        title: &'static str,
        tier: Tier,
        group: &'static Group,
        handler: impl Fn(&Context, A) -> Result<T> + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + Send + 'static,
        T: Serialize + Send + 'static,
    {
        let handler = Arc::new(handler);
        Self::new(name, title, tier, group, move |context, arguments| {
            let handler = handler.clone();
            async move { tokio::task::spawn_blocking(move || handler(&context, arguments)).await? }
        })
    }

    /// Common jobs need it, so it is listed wherever its group applies. Others are found with `find_tools`.
    pub fn listed(self) -> Self {
        Self { is_common: true, ..self }
    }

    /// A name, finer than its group's, under which config can switch it off, such as `router`.
    pub fn inspector(self, name: &'static str) -> Self {
        Self { inspector: Some(name), ..self }
    }

    /// It stays under read-only, as a read tool. Its handler must check [`Context::may_act`].
    pub fn stays_when_read_only(self) -> Self {
        Self { stays_when_read_only: true, ..self }
    }

    /// It changes what Oriel sees of a page, and not the app, so a person may use it even on a read-only server.
    pub fn only_observes(self) -> Self {
        Self { only_observes: true, ..self }
    }

    /// Its handler masks what it returns, with [`Context::masker`]. For answers whose own keys, such as
    /// `token`, would make ordinary values look secret.
    pub fn masks_itself(self) -> Self {
        Self { masks_itself: true, ..self }
    }

    /// This field of its answer is a base64 PNG, which MCP sends as an image block. In `steps/*/screenshot`
    /// it is one in each item of a list.
    pub fn image_in(mut self, path: &'static str) -> Self {
        self.image_paths.push(path);
        self
    }

    /// The doc comment of its arguments' type.
    pub fn description(&self) -> &str {
        &self.schema().description
    }

    /// The JSON Schema of its arguments, as clients get it.
    pub fn input_schema(&self) -> &Value {
        &self.schema().json
    }

    pub(crate) fn schema(&self) -> &Schema {
        self.schema.get_or_init(self.make_schema)
    }

    /// What config may call it, from the coarsest name to its own.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [Some(self.group.name), self.inspector, Some(self.name)].into_iter().flatten()
    }
}
