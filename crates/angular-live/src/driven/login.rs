//! Cookies and local storage that a page starts with, in Playwright's `storageState` format.
//!
//! A profile is such a file under `ORIEL_HOME`. Unlike a browser's own profile folder it keeps session cookies,
//! and any number of processes can use it at once.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use oriel_browser::{Page, PageEvent};
use oriel_tool::Context;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::config::parse_url;

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(crate) struct Login {
    pub state: StorageState,
    pub profile: Option<Profile>,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StorageState {
    cookies: Vec<Cookie>,
    #[serde(default)]
    origins: Vec<Origin>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cookie {
    name: String,
    value: String,
    domain: String,
    path: String,
    /// Seconds since 1970, or -1 for a session cookie.
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    same_site: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

pub(crate) struct Profile {
    file: PathBuf,
    saved: Mutex<StorageState>,
}

impl Login {
    /// With both, the file's state starts the profile.
    pub fn read(context: &Context, profile: Option<&str>, storage_state: Option<&Path>) -> Result<Self> {
        let mut login = Self::default();
        if let Some(name) = profile {
            let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
            ensure!(
                is_plain && (1..=64).contains(&name.len()),
                "a profile's name is 1 to 64 letters, digits, - and _"
            );
            let file = context.home().folder("profiles")?.join(format!("{name}.json"));
            if file.exists() {
                login.state = StorageState::read(&file)?;
            }
            login.profile = Some(Profile { file, saved: Mutex::new(login.state.clone()) });
        }
        if let Some(file) = storage_state {
            login.state = StorageState::read(&context.root().join(file))?;
        }
        Ok(login)
    }
}

impl StorageState {
    fn read(file: &Path) -> Result<Self> {
        let read = || {
            let facts = fs::metadata(file)?;
            ensure!(facts.is_file() && facts.len() <= MAX_FILE_BYTES, "it is not a file of at most 64 MiB");
            // The parser's own message would quote the file.
            serde_json::from_str(&oriel_os::text::read(file)?).map_err(|error| {
                anyhow!(
                    "it is not a Playwright storageState, with cookies and origins (line {})",
                    error.line()
                )
            })
        };
        read().with_context(|| format!("cannot use {}", file.display()))
    }

    pub async fn restore(&self, page: &Page, events: &mut mpsc::UnboundedReceiver<PageEvent>) -> Result<()> {
        if !self.cookies.is_empty() {
            page.session().call("Network.setCookies", json!({ "cookies": self.cookies })).await?;
        }
        // Storage is written from a document of its origin. Oriel serves that one itself, so no server is asked.
        for Origin { origin, local_storage } in self.origins.iter().filter(|it| !it.local_storage.is_empty())
        {
            let origin = parse_url(origin)?.origin().ascii_serialization();
            page.intercept(&[&origin]);
            let serve = async {
                while let Some(event) = events.recv().await {
                    if let PageEvent::Request(request) = event {
                        request.answer(200, &[("content-type", "text/html")], "<link rel=icon href=data:,>");
                    }
                }
            };
            let fill = async {
                page.navigate(&origin).await?;
                let expression = format!(
                    "for (const it of {}) localStorage.setItem(it.name, it.value)",
                    json!(local_storage)
                );
                page.session().call("Runtime.evaluate", json!({ "expression": expression })).await?;
                page.session().call("Fetch.disable", json!({})).await
            };
            tokio::select! {
                () = serve => {}
                filled = fill => drop(filled?),
            }
        }
        Ok(())
    }
}

impl Profile {
    /// `stored` is one origin with its local storage. The file is written only when this page changed something.
    pub fn save(&self, cookies: Value, stored: Option<(String, Vec<(String, String)>)>) -> Result<()> {
        let mut saved = self.saved.lock();
        let mut state =
            StorageState { cookies: serde_json::from_value(cookies)?, origins: saved.origins.clone() };
        if let Some((origin, items)) = stored {
            state.origins.retain(|it| it.origin != origin);
            let local_storage: Vec<_> = items.into_iter().map(|(name, value)| Item { name, value }).collect();
            state.origins.extend((!local_storage.is_empty()).then_some(Origin { origin, local_storage }));
        }
        state.cookies.sort_by(|a, b| (&a.domain, &a.path, &a.name).cmp(&(&b.domain, &b.path, &b.name)));
        state.origins.sort_by(|a, b| a.origin.cmp(&b.origin));
        state.origins.iter_mut().for_each(|it| it.local_storage.sort_by(|a, b| a.name.cmp(&b.name)));
        if state != *saved {
            // Written aside, with mode 0600, so that no reader finds half of it.
            let draft = tempfile::NamedTempFile::new_in(self.file.parent().unwrap_or(&self.file))?;
            fs::write(draft.path(), serde_json::to_vec(&state)?)?;
            draft.persist(&self.file)?;
            *saved = state;
        }
        Ok(())
    }
}
