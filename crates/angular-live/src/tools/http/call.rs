//! A call as the probe reports it.

use anyhow::{Context as _, Result};
use oriel_net::har::content_type;
use oriel_store::units::Time;
use oriel_tool::Context;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::page::Page;
use crate::tools::digest::holds_glob;

/// A call that begins this soon after another has ended probably waited for it.
const CHAINED_MS: f64 = 50.0;

#[derive(Deserialize)]
pub(super) struct Calls {
    pub origin: String,
    pub dropped: u64,
    /// In the order in which they began.
    pub calls: Vec<Call>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Call {
    pub id: u64,
    pub method: String,
    /// Without the page's own origin.
    pub url: String,
    pub via: String,
    /// Milliseconds since 1970.
    pub began: f64,
    pub navigation: Option<Navigation>,
    pub at: Option<String>,
    /// `None` while it is open, and 0 if no response came.
    pub status: Option<u16>,
    pub ms: Option<f64>,
    pub wait_ms: Option<f64>,
    pub bytes: Option<usize>,
    pub redirected_to: Option<String>,
    pub error: Option<String>,
    pub cancelled: bool,
    pub cached: bool,
    pub rules: Option<Vec<String>>,
    /// A rule answered in the server's place.
    pub is_replaced: bool,
    /// The server made it while it rendered the page. It has no id, headers or bodies.
    pub is_of_server: bool,
    /// Both are empty until [`add_messages`].
    pub request: Message,
    pub response: Message,
}

#[derive(PartialEq, Deserialize)]
pub(super) struct Navigation {
    pub id: u64,
    pub url: String,
    pub began: f64,
}

#[derive(Default, Deserialize)]
pub(super) struct Message {
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
}

pub(super) struct Filter {
    pub url: Option<String>,
    pub failed: Option<bool>,
}

impl Calls {
    pub async fn of(page: &Page) -> Result<Self> {
        Self::ask(page, json!({})).await
    }

    async fn ask(page: &Page, arguments: Value) -> Result<Self> {
        serde_json::from_value(page.ask("httpCalls", arguments).await?)
            .context("the page's answer is not usable")
    }

    /// Masks the URLs first, so that a right guess at a secret and a wrong one get the same answer.
    pub fn filtered(mut self, context: &Context, Filter { url, failed }: &Filter) -> Self {
        self.calls.retain_mut(|call| {
            let whole = context.masker().mask_str(&call.whole_url(&self.origin)).into_owned();
            let own_path = whole.strip_prefix(&self.origin).filter(|_| call.url.starts_with('/'));
            call.url = own_path.unwrap_or(&whole).into();
            failed.is_none_or(|failed| failed == call.has_failed())
                && url.as_deref().is_none_or(|pattern| matches_pattern(&whole, pattern))
        });
        self
    }
}

/// An HttpErrorResponse has no stack, so its line is that of the call which it names.
pub(crate) async fn place_failures(page: &Page, errors: &mut [Value]) -> Result<()> {
    let is_unplaced = |it: &Value| {
        it["at"].is_null() && it["message"].as_str().is_some_and(|it| it.starts_with("Http failure"))
    };
    if !errors.iter().any(is_unplaced) {
        return Ok(());
    }
    let Calls { origin, calls, .. } = Calls::of(page).await?;
    for error in errors.iter_mut().filter(|it| is_unplaced(it)) {
        let message = error["message"].as_str().unwrap_or_default();
        let is_named = |call: &&Call| {
            let urls = [call.whole_url(&origin), call.url.clone()];
            urls.iter().any(|url| {
                message.contains(&format!(" for {url}: ")) || message.ends_with(&format!(" for {url}"))
            })
        };
        if let Some(call) = calls.iter().rfind(is_named) {
            (error["at"], error["call"]) = (json!(call.at), call.id.into());
        }
    }
    Ok(())
}

/// As a rule's pattern: `*` is any text, and a first `^` is the start of the path.
fn matches_pattern(url: &str, pattern: &str) -> bool {
    let Some(pattern) = pattern.strip_prefix('^') else { return holds_glob(url, pattern) };
    let path = url.splitn(4, '/').nth(3).unwrap_or_default();
    holds_glob(&format!("\0/{path}"), &format!("\0{pattern}"))
}

/// Fetches the calls' headers and bodies, and masks them.
pub(super) async fn add_messages(
    context: &Context,
    page: &Page,
    calls: impl IntoIterator<Item = &mut Call>,
) -> Result<()> {
    let mut calls = Vec::from_iter(calls);
    let ids: Vec<u64> = calls.iter().map(|call| call.id).collect();
    for whole in Calls::ask(page, json!({ "ids": ids })).await?.calls {
        if let Some(call) = calls.iter_mut().find(|call| call.id == whole.id) {
            (call.request, call.response) = (whole.request.masked(context), whole.response.masked(context));
        }
    }
    Ok(())
}

impl Message {
    fn masked(mut self, context: &Context) -> Self {
        if context.masker().is_off() {
            return self;
        }
        for (name, value) in &mut self.headers {
            *value = oriel_mask::scrub_header(name, value).into_owned();
        }
        if let Some(body) = &mut self.body {
            if body.contains("grant_type") {
                *body = String::from_utf8_lossy(&oriel_mask::scrub_oauth_body(body.as_bytes())).into_owned();
            }
            *body = context.masker().mask_str(body).into_owned();
        }
        self
    }

    pub fn mime_type(&self) -> &str {
        content_type(&self.headers).unwrap_or_default()
    }
}

impl Call {
    pub fn whole_url(&self, origin: &str) -> String {
        format!("{}{}", if self.url.starts_with('/') { origin } else { "" }, self.url)
    }

    pub fn started_at(&self) -> Time {
        Time((self.began * 1000.0) as i64)
    }

    pub fn ended(&self) -> f64 {
        self.began + self.ms.unwrap_or_default()
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some() || self.status >= Some(400) || (self.is_of_server && self.status == Some(0))
    }

    /// The server answered it, and well.
    pub fn was_served(&self) -> bool {
        self.status.is_some() && !(self.has_failed() || self.cancelled || self.cached || self.is_replaced)
    }

    /// The index of the earlier call whose end it most closely follows, if it follows one at once.
    pub fn waited_for(&self, earlier: &[Self]) -> Option<usize> {
        let is_before = |(_, it): &(usize, &Self)| {
            // The app may see a response a moment before the probe has read its copy.
            it.was_served()
                && it.began < self.began
                && (-10.0..=CHAINED_MS).contains(&(self.began - it.ended()))
                && self.began >= it.began + it.wait_ms.unwrap_or(f64::INFINITY).min(it.ms.unwrap_or_default())
        };
        let before = earlier.iter().enumerate().filter(is_before);
        before.max_by(|(_, a), (_, b)| a.ended().total_cmp(&b.ended())).map(|(index, _)| index)
    }

    pub fn flags(&self) -> Vec<&'static str> {
        // A cache seldom answers a write, or with an error.
        let is_no_copy = self.has_failed() || !matches!(&*self.method, "GET" | "HEAD");
        let flags = [
            ("pending", self.status.is_none() && !self.cancelled),
            ("mocked", self.is_replaced && self.status.is_some() && !self.has_failed() && !self.cancelled),
            ("faulted", self.is_replaced && self.has_failed()),
            ("delayed", self.rules.as_ref().is_some_and(|ids| ids.len() > usize::from(self.is_replaced))),
            ("cancelled", self.cancelled),
            ("redirected", self.redirected_to.is_some()),
            ("cached", self.cached && !is_no_copy),
            ("intercepted", self.cached && is_no_copy),
        ];
        flags.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect()
    }

    pub fn row(&self) -> Value {
        let mut row = json!({
            "id": (!self.is_of_server).then_some(self.id), "side": if self.is_of_server { "server" } else { "client" },
            "method": self.method, "url": self.url, "status": self.status,
            "startedAt": self.started_at(), "ms": self.ms.map(tenths), "waitMs": self.wait_ms.map(tenths),
            "bytes": self.bytes, "via": self.via, "flags": Some(self.flags()).filter(|it| !it.is_empty()),
            "rules": self.rules, "error": self.error, "redirectedTo": self.redirected_to, "at": self.at,
        });
        if let Some(members) = row.as_object_mut() {
            members.retain(|_, value| !value.is_null());
        }
        row
    }
}

pub(super) fn tenths(ms: f64) -> f64 {
    (ms * 10.0).round() / 10.0
}
