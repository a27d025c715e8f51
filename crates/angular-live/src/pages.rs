//! The pages that this process holds, and which one a call means.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use oriel_mask::Masker;
use oriel_tool::Context;
use parking_lot::{Mutex, MutexGuard};
use serde_json::json;
use url::Url;

use crate::page::{Page, Way};
use crate::remote::{self, Server};

pub(crate) struct Pages {
    pages: Mutex<Vec<Page>>,
    pub masker: Masker,
}

pub(crate) enum Found {
    Here(Page),
    /// In an `oriel serve` for the same root.
    Elsewhere(Server, String),
}

impl Pages {
    pub fn of(context: &Context) -> Result<Arc<Self>> {
        context.service(|| Ok(Self { pages: Mutex::default(), masker: context.masker().clone() }))
    }

    pub fn add(&self, page: Page) {
        self.all().push(page);
    }

    pub fn remove(&self, id: &str) {
        self.all().retain(|page| page.id != id);
    }

    /// Also a tab that is between two documents.
    pub fn get(&self, id: &str) -> Option<Page> {
        self.all().iter().find(|page| page.id == id).cloned()
    }

    /// The default page first.
    pub fn present(&self) -> Vec<Page> {
        let mut pages: Vec<Page> =
            self.all().iter().rev().filter(|page| page.is_present()).cloned().collect();
        pages.sort_by_cached_key(|page| page.rank());
        pages
    }

    fn all(&self) -> MutexGuard<'_, Vec<Page>> {
        self.pages.lock()
    }
}

/// The page with that id or, without one, the first that `list_pages` gives.
pub(crate) async fn find(context: &Context, id: Option<&str>) -> Result<Found> {
    let is_meant = |other: &str| id.is_none_or(|id| id == other);
    let here = Pages::of(context)?.present();
    if let Some(page) = here.iter().find(|page| is_meant(&page.id)) {
        return Ok(Found::Here(page.clone()));
    }
    let mut ids: Vec<String> = here.iter().map(|page| page.id.clone()).collect();
    let mut problems = String::new();
    for server in remote::servers(context) {
        match server.page_ids().await {
            Ok(theirs) => match theirs.iter().find(|id| is_meant(id)) {
                Some(id) => return Ok(Found::Elsewhere(server, id.clone())),
                None => ids.extend(theirs),
            },
            Err(error) => problems += &format!(" ({error:#})"),
        }
    }
    match id {
        Some(id) if !ids.is_empty() => {
            bail!("there is no page {id:?}; the pages are {}{problems}", ids.join(", "))
        }
        _ => bail!("{}{problems}", how_to_get_one(context)),
    }
}

/// Of every page that can be reached.
pub(crate) async fn ids(context: &Context) -> Result<Vec<String>> {
    let mut ids: Vec<String> = Pages::of(context)?.present().iter().map(|page| page.id.clone()).collect();
    for server in remote::servers(context) {
        ids.extend(server.page_ids().await.unwrap_or_default());
    }
    Ok(ids)
}

/// Where the newest page from `open_page` is, if it says so promptly. A person's tab has Oriel's origin instead.
pub(crate) async fn opened_url(context: &Context) -> Option<Url> {
    let page = Pages::of(context).ok()?.present().into_iter().find(|it| matches!(it.way, Way::Driven(_)))?;
    let state = page.ask_within(Duration::from_secs(2), "settle", json!({ "limitMs": 0 })).await.ok()?;
    state["url"].as_str()?.parse().ok()
}

pub(crate) fn how_to_get_one(context: &Context) -> String {
    let open = context.mention("open_page", json!({ "url": "http://localhost:4200" }));
    format!(
        "No page is open. With the app's dev server running, {}have a person run \
         `oriel serve --app http://localhost:4200` in the project and open the app URL that it prints.",
        open.map(|call| format!("call {call}, or ")).unwrap_or_default()
    )
}
