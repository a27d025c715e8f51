//! Notices when a list that a client holds has gone stale.

use std::time::Duration;

use oriel_tool::{Resource, Toolbox};
use tokio::sync::watch;

use super::blocking;
use super::project::Project;

const LOOK_EVERY: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    /// The client's roots led to another project, so every list may differ.
    Project,
    Resources,
}

pub(super) struct Changes {
    project: watch::Receiver<Toolbox>,
    /// As the client knows them; `None` if it does not care.
    resources: Option<Vec<(String, Resource)>>,
}

impl Changes {
    pub fn new(project: &Project, resources: Option<Vec<(String, Resource)>>) -> Self {
        Self { project: project.watch(), resources }
    }

    pub async fn next(&mut self, has_left: impl Fn() -> bool) -> Option<Change> {
        while !has_left() {
            if let Ok(changed) = tokio::time::timeout(LOOK_EVERY, self.project.changed()).await {
                return changed.ok().map(|()| Change::Project);
            }
            let toolbox = self.project.borrow().clone();
            if let Some(known) = &mut self.resources
                && let Ok(current) = blocking(move || toolbox.resources()).await
                && current != *known
            {
                *known = current;
                return Some(Change::Resources);
            }
        }
        None
    }
}
