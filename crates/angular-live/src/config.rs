//! The `live` section of project config, and which URLs a tool may open.

use anyhow::{Context as _, Result, ensure};
use oriel_browser::Reach;
use oriel_net::is_loopback;
use oriel_tool::{CONFIG_FILE, Context, running};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

/// Pages that the live Angular tools open.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Live {
    /// Origins beyond this machine that `open_page` may open, such as `https://staging.example.com`.
    origins: Vec<String>,
    /// If set, the only hosts beyond this machine that pages in Oriel's browser can reach. `*` is a wildcard.
    reachable_hosts: Option<Vec<String>>,
}

pub(crate) fn reach(context: &Context) -> Reach {
    let loopback = ["localhost", "*.localhost", "127.0.0.1", "::1"].map(String::from);
    match &context.config().section::<Live>().reachable_hosts {
        Some(hosts) => Reach::Only(hosts.iter().cloned().chain(loopback).collect()),
        None => Reach::Anywhere,
    }
}

/// `localhost:4200` means `http://localhost:4200`.
pub(crate) fn parse_url(text: &str) -> Result<Url> {
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) };
    url.ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .context("the URL must be an http or https one, such as http://localhost:4200")
}

/// An agent may be steered by what it has read, so it opens only this machine's pages and what config lists.
pub(crate) fn allowed_url(context: &Context, text: &str) -> Result<Url> {
    let url = parse_url(text)?;
    let origin = url.origin().ascii_serialization();
    let is_same = |listed: &String| parse_url(listed).is_ok_and(|it| it.origin() == url.origin());
    ensure!(
        is_loopback(&url) || context.config().section::<Live>().origins.iter().any(is_same),
        "{origin} is not on this machine; a person can allow it under live.origins in {CONFIG_FILE}"
    );
    let is_own = |it: &running::RunningServer| Some(it.port) == url.port_or_known_default();
    ensure!(
        !(is_loopback(&url) && running::servers(context.home()).iter().any(is_own)),
        "{origin} is Oriel's own server"
    );
    Ok(url)
}
