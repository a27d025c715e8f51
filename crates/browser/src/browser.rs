//! A running browser, and the set of them that a process shares.

use std::sync::{Arc, Weak};
use std::time::Duration;

use serde_json::json;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use crate::launch::Process;
use crate::{Error, Launch, Result, Session, find};

const LAUNCH_LIMIT: Duration = Duration::from_secs(60);

/// Dropping it ends the browser's processes and removes its profile.
pub struct Browser {
    session: Session,
    /// `None` for a person's own browser.
    process: Option<Arc<Process>>,
    watch: JoinHandle<()>,
}

/// Hands out the running browser for some settings, and replaces one that has crashed or frozen.
#[derive(Default)]
pub struct Browsers {
    running: Mutex<Vec<(Launch, Weak<Browser>)>>,
}

impl Browsers {
    /// Launches one if none is running with these settings. It runs for as long as someone holds it.
    pub async fn get(&self, launch: &Launch) -> Result<Arc<Browser>> {
        let mut running = self.running.lock().await;
        running.retain(|(_, browser)| browser.upgrade().is_some_and(|browser| !browser.session.is_closed()));
        if let Some(browser) = running.iter().find(|(its, _)| its == launch).and_then(|(_, it)| it.upgrade())
            && browser.session.call("Browser.getVersion", json!({})).await.is_ok()
        {
            return Ok(browser);
        }
        let browser = Arc::new(Browser::launch(launch).await?);
        running.push((launch.clone(), Arc::downgrade(&browser)));
        Ok(browser)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.watch.abort();
    }
}

impl Browser {
    async fn launch(launch: &Launch) -> Result<Self> {
        let path = find()?;
        let failed = |cause: String| Error::Launch { path: path.clone(), cause };
        let (process, session) = Process::start(&path, launch).map_err(|error| failed(error.to_string()))?;
        let cause =
            match tokio::time::timeout(LAUNCH_LIMIT, session.call("Browser.getVersion", json!({}))).await {
                Ok(Ok(_)) => return Ok(Self::watched(session, Some(Arc::new(process)))),
                Ok(Err(_)) => "it ended at once".into(),
                Err(_) => format!("it gave no answer in {} s", LAUNCH_LIMIT.as_secs()),
            };
        let said = process.stderr().unwrap_or_default();
        let lines: Vec<_> = said.lines().collect();
        let last_lines = lines[lines.len().saturating_sub(10)..].join("\n");
        Err(failed(format!("{cause}\n{last_lines}").trim_end().to_owned()))
    }

    /// A browser that a person started for debugging, by its `webSocketDebuggerUrl`. It outlives this value,
    /// and its pages are tabs in the person's own profile.
    pub async fn attach(socket_url: &str) -> Result<Self> {
        Ok(Self::watched(crate::attach::connect(socket_url).await?, None))
    }

    fn watched(session: Session, process: Option<Arc<Process>>) -> Self {
        let (watched, own) = (session.clone(), process.as_ref().map(Arc::downgrade));
        let watch = tokio::spawn(async move {
            watched.ended().await;
            own.and_then(|it| it.upgrade()).inspect(|process| process.end());
        });
        Self { session, process, watch }
    }

    pub(crate) fn is_attached(&self) -> bool {
        self.process.is_none()
    }

    /// For commands to the browser as a whole, not to a page.
    pub fn session(&self) -> &Session {
        &self.session
    }
}
