//! Which project a connection is about: the one it started with, or the one that the client's roots name.

#![expect(deprecated, reason = "roots are deprecated, but are still how clients name a project")]

use std::path::{Path, PathBuf};
use std::time::Duration;

use oriel_tool::Toolbox;
use rmcp::ErrorData;
use rmcp::model::{InputRequiredResult, InputResponses, ListRootsResult, ProtocolVersion};
use serde_json::json;
use tokio::sync::{Mutex, watch};

use super::{Context, Reply, model};

const ROOTS_PATIENCE: Duration = Duration::from_secs(5);
const ROOTS_KEY: &str = "roots";

/// Opens the project in a folder, with the command line's options.
pub type OpenToolbox = Box<dyn Fn(&Path) -> anyhow::Result<Toolbox> + Send + Sync>;

pub(super) struct Project {
    at_start: Toolbox,
    reopen: Option<OpenToolbox>,
    /// Held while the client is asked. An error is a config that cannot be used, and refuses every request.
    from_roots: Mutex<Option<Result<(), String>>>,
    current: watch::Sender<Toolbox>,
}

pub(super) enum Resolved {
    Toolbox(Toolbox),
    AskForRoots(InputRequiredResult),
}

impl Project {
    pub fn new(at_start: Toolbox, reopen: Option<OpenToolbox>) -> Self {
        Self { current: watch::Sender::new(at_start.clone()), at_start, reopen, from_roots: Mutex::new(None) }
    }

    pub fn at_start(&self) -> &Toolbox {
        &self.at_start
    }

    pub fn current(&self) -> Toolbox {
        self.current.borrow().clone()
    }

    pub fn watch(&self) -> watch::Receiver<Toolbox> {
        self.current.subscribe()
    }

    /// A modern client can be asked for its roots only in a call, so its first lists may change afterwards.
    pub async fn for_listing(&self, context: &Context) -> Reply<Toolbox> {
        let mut from_roots = self.from_roots.lock().await;
        if from_roots.is_none() && self.takes_roots(context) && !is_modern(context) {
            let roots = tokio::time::timeout(ROOTS_PATIENCE, context.peer.list_roots()).await;
            *from_roots = Some(self.adopt(roots.ok().and_then(Result::ok)));
        }
        match &*from_roots {
            Some(Err(why)) => Err(ErrorData::internal_error(why.clone(), None)),
            _ => Ok(self.current()),
        }
    }

    pub async fn for_use(&self, context: &Context, answers: Option<&InputResponses>) -> Reply<Resolved> {
        if self.takes_roots(context) && is_modern(context) {
            let mut from_roots = self.from_roots.lock().await;
            match answers {
                Some(answers) => {
                    *from_roots =
                        Some(self.adopt(answers.get(ROOTS_KEY).and_then(|it| model(it.clone()).ok())))
                }
                None if from_roots.as_ref().is_some_and(Result::is_ok) => {}
                None => {
                    let question = model(json!({ ROOTS_KEY: { "method": "roots/list" } }))?;
                    return Ok(Resolved::AskForRoots(InputRequiredResult::from_input_requests(question)));
                }
            }
        }
        self.for_listing(context).await.map(Resolved::Toolbox)
    }

    /// Returns whether roots matter here.
    pub async fn forget_roots(&self) -> bool {
        self.from_roots.lock().await.take().is_some()
    }

    fn takes_roots(&self, context: &Context) -> bool {
        self.reopen.is_some() && context.client_capabilities().is_some_and(|offered| offered.roots.is_some())
    }

    /// Of several roots: the one that the server was started in, or else the first.
    fn adopt(&self, roots: Option<ListRootsResult>) -> Result<(), String> {
        let folder = |uri: &str| {
            oriel_os::canonicalize(url::Url::parse(uri).ok()?.to_file_path().ok()?)
                .ok()
                .filter(|it| it.is_dir())
        };
        let folders: Vec<PathBuf> =
            roots.iter().flat_map(|it| &it.roots).filter_map(|root| folder(&root.uri)).collect();
        let started_in = self.at_start.context().root().to_owned();
        let root =
            folders.iter().find(|folder| **folder == started_in).or(folders.first()).unwrap_or(&started_in);
        if let Some(reopen) = self.reopen.as_ref().filter(|_| root != self.current().context().root()) {
            self.current.send_replace(reopen(root).map_err(|error| format!("{error:#}"))?);
        }
        Ok(())
    }
}

pub(super) fn is_modern(context: &Context) -> bool {
    context
        .meta
        .protocol_version()
        .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}
