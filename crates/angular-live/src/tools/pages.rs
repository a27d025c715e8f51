//! Opening and listing pages.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{GROUP, action, naming_page};
use crate::driven::{self, Login, Window};
use crate::page::{Page, Way};
use crate::pages::{Pages, how_to_get_one};
use crate::{config, remote};

const BOOT_LIMIT: Duration = Duration::from_secs(10);
const ROW_LIMIT: Duration = Duration::from_secs(2);

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new("open_page", "Open the app", Tier::Action, &GROUP, open).listed().stays_when_read_only(),
        Tool::new("list_pages", "List pages", Tier::Read, &GROUP, list).listed(),
    ]
}

/// Opens a running Angular app in Oriel's browser, to inspect it with no edit to the app. Returns once it is stable.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Open {
    url: String,
    /// Show a window, in which a person can sign in
    #[serde(default)]
    visible: bool,
    /// A name under which logins are kept
    profile: Option<String>,
    /// A Playwright storageState file
    storage_state: Option<PathBuf>,
    /// Use the Chrome with this debugging address, such as localhost:9222
    attach: Option<String>,
}

async fn open(context: Context, arguments: Open) -> Result<Value> {
    let Open { url, visible, profile, storage_state, attach } = arguments;
    let url = config::allowed_url(&context, &url)?;
    let window = match attach {
        Some(address) => {
            ensure!(
                profile.is_none() && storage_state.is_none(),
                "an attached browser has its own logins; leave out profile and storageState"
            );
            let address = config::allowed_url(&context, &address)?;
            ensure!(oriel_net::is_loopback(&address), "attach must be an address on this machine");
            Window::Attached(address)
        }
        None if visible => Window::Visible,
        None => Window::Headless,
    };
    let login = Login::read(&context, profile.as_deref(), storage_state.as_deref())?;
    let page = driven::open(&context, &url, window, login).await?;
    // The page is open whatever it does next, and the caller needs its id.
    let state = action::settled(&page, BOOT_LIMIT).await;
    Ok(naming_page(
        &page.id,
        state.unwrap_or_else(|error| json!({ "stable": false, "note": format!("{error:#}") })),
    ))
}

/// The open pages of the app, in Oriel's browser or a person's. Live tools take an id as `page`; the first is the default.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct List {
    #[serde(default)]
    ids_only: bool,
}

async fn list(context: Context, List { ids_only }: List) -> Result<Value> {
    let mut rows = join_all(Pages::of(&context)?.present().into_iter().map(|page| row(page, ids_only))).await;
    let mut notes = Vec::new();
    for server in remote::servers(&context) {
        match server.pages(ids_only).await {
            Ok(theirs) => rows.extend(theirs),
            Err(error) => notes.push(format!("{error:#}")),
        }
    }
    notes.extend(rows.is_empty().then(|| how_to_get_one(&context)));
    let mut answer = json!({ "pages": rows });
    if !notes.is_empty() {
        answer["notes"] = notes.into();
    }
    Ok(answer)
}

async fn row(page: Page, ids_only: bool) -> Value {
    let mut row = json!({ "id": page.id });
    if ids_only {
        return row;
    }
    row["openedBy"] = if matches!(page.way, Way::Tab(_)) { "person" } else { "open_page" }.into();
    match page.ask_within(ROW_LIMIT, "about", ()).await {
        Ok(about) => {
            for key in ["url", "title", "platform", "hidden", "angular", "build", "zoneless", "note"] {
                if let Some(value) = about.get(key) {
                    row[key] = value.clone();
                }
            }
        }
        Err(error) => row["note"] = format!("{error:#}").into(),
    }
    row
}
