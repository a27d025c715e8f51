//! What a handler can reach.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use oriel_mask::Masker;
use oriel_store::Home;
use serde::Serialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{Caller, Config, Toolbox, running};

/// Takes the progress so far, the total if it is known, and a few words.
pub type Progress = Arc<dyn Fn(f64, Option<f64>, &str) + Send + Sync>;

/// One call's view of the project. Cheap to clone.
#[derive(Clone)]
pub struct Context {
    pub(crate) toolbox: Toolbox,
    pub(crate) may_act: bool,
    pub(crate) cancel: CancellationToken,
    pub(crate) progress: Option<Progress>,
    pub(crate) is_capped: bool,
}

/// A call that a client can make as it stands.
#[derive(Debug, Clone, Serialize)]
pub struct ToolCall {
    pub tool: &'static str,
    pub arguments: Value,
}

impl Context {
    /// The project's folder, absolute.
    pub fn root(&self) -> &Path {
        &self.toolbox.0.root
    }

    /// Where Oriel keeps its own files, for all projects.
    pub fn home(&self) -> &Home {
        &self.toolbox.0.home
    }

    /// The project's, as it was when the toolbox was opened.
    pub fn config(&self) -> &Config {
        &self.toolbox.0.config
    }

    /// Another config file, or this one as it is now.
    pub fn read_config(&self, file: &Path) -> Result<Config> {
        Config::load(&self.toolbox.0.registry, self.root(), Some(file))
    }

    /// Hides secrets by the project's rules. It is off if a person asked to reveal them.
    pub fn masker(&self) -> &Masker {
        &self.toolbox.0.masker
    }

    /// False under read-only, or when config has switched this tool's actions off.
    pub fn may_act(&self) -> bool {
        self.may_act
    }

    /// Whether a long answer will be cut, so that one row should not fill it.
    pub fn is_capped(&self) -> bool {
        self.is_capped
    }

    /// State that outlives a call, such as a warm browser: one of each type for a project, made on first use.
    pub fn service<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let services = || self.toolbox.0.services.lock();
        let find = |services: &[Arc<dyn Any + Send + Sync>]| {
            services.iter().find_map(|it| it.clone().downcast().ok())
        };
        if let Some(service) = find(&services()) {
            return Ok(service);
        }
        // Made outside the lock, since making one may need another.
        let made = Arc::new(make()?);
        let mut services = services();
        Ok(find(&services).unwrap_or_else(|| {
            services.push(made.clone());
            made
        }))
    }

    /// Whether the caller has given up. Long work should look now and then, and stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// `done` must rise from one report to the next.
    pub fn report_progress(&self, done: f64, total: Option<f64>, message: &str) {
        if let Some(report) = &self.progress {
            report(done, total, &self.masker().mask_str(message));
        }
    }

    /// Another tool's masked answer, as JSON, for a resource or an answer that rests on it.
    pub async fn call(&self, name: &str, arguments: Value) -> Result<String> {
        let caller = Caller { cancel: self.cancel.clone(), progress: None, is_capped: self.is_capped };
        Ok(self.toolbox.call(name, arguments, caller).await?.into_json())
    }

    /// How to call a tool from here: by its name, or through its gateway. `None` if it is switched off.
    pub fn call_of(&self, name: &str, arguments: Value) -> Option<ToolCall> {
        let tool = self.toolbox.tool(name).ok()?;
        Some(if self.toolbox.is_listed(tool) {
            ToolCall { tool: tool.name, arguments }
        } else {
            let gateway = self.toolbox.tier_of(tool).gateway();
            ToolCall { tool: gateway, arguments: json!({ "name": tool.name, "arguments": arguments }) }
        })
    }

    /// [`Self::call_of`], for a sentence.
    pub fn mention(&self, name: &str, arguments: Value) -> Option<String> {
        self.call_of(name, arguments).map(|call| format!("`{} {}`", call.tool, call.arguments))
    }

    /// A link into the panel of a running `oriel serve`, such as for `call=12`. It holds no credential.
    pub fn panel_link(&self, hash: &str) -> Option<String> {
        running::nearest(&running::servers(self.home()), self.root()).map(|it| format!("{}#{hash}", it.url))
    }
}
