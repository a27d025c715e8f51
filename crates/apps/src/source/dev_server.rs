//! A panel's page on a running dev server.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use oriel_net::{AddedHeader, Upstream, fetch_text, is_loopback};
use oriel_tool::{CONFIG_FILE, Context, running};
use regex::Regex;
use url::Url;

use super::{MAX_HTML_BYTES, named};

/// The page's own requests to this origin get these headers too.
#[derive(Debug, Clone)]
pub struct DevServer {
    pub origin: String,
    pub headers: Vec<(String, String)>,
}

/// The page's HTML, with its relative URLs pointing back at the server.
pub async fn fetch(
    context: &Context,
    url: &str,
    headers: &BTreeMap<String, String>,
    limit: Duration,
) -> Result<(String, DevServer)> {
    let added = headers.iter().map(|(name, value)| format!("{name}: {value}").parse::<AddedHeader>());
    let upstream = Upstream::new(url, added.collect::<Result<Vec<_>, _>>()?)?;
    let is_on_own_port =
        |it: &running::RunningServer| Some(it.port) == upstream.url().port_or_known_default();
    let is_own = is_loopback(upstream.url()) && running::servers(context.home()).iter().any(is_on_own_port);
    ensure!(!is_own, "{} is Oriel's own server", upstream.origin());
    let (page, html) = fetch_text(&upstream, limit, MAX_HTML_BYTES)
        .await
        .with_context(|| format!("cannot fetch {}", oriel_mask::scrub_url(url)))?;
    let headers = upstream.headers();
    let headers = headers
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    Ok((with_base(&html, page)?, DevServer { origin: upstream.origin(), headers: headers.collect() }))
}

/// An agent may be steered by what it has read, so it reaches only this machine and what config lists.
pub fn check_allowed(context: &Context, url: &str, cwd: &Path) -> Result<()> {
    let upstream = Upstream::new(url, [])?;
    let is_same =
        |listed: &String| Upstream::new(listed, []).is_ok_and(|it| it.origin() == upstream.origin());
    ensure!(
        is_loopback(upstream.url()) || named::urls(context, cwd)?.iter().any(is_same),
        "panelUrl must be on this machine (localhost), or have the origin of a panel's \"url\" in {CONFIG_FILE}"
    );
    Ok(())
}

/// The first `<base>` of a document wins. Anything before the doctype would switch on quirks mode.
fn with_base(html: &str, mut page: Url) -> Result<String> {
    let html = html.trim_start_matches('\u{feff}');
    let _ = (page.set_username(""), page.set_password(None), page.set_query(None));
    let own = Regex::new(r#"(?i)<base\s[^>]*?href\s*=\s*["']?([^"'\s>]*)"#)?.captures(html);
    let base = own.and_then(|own| page.join(&own[1]).ok()).unwrap_or(page);
    let start =
        Regex::new(r"(?is)^(\s|<!--.*?-->)*(<!doctype[^>]*>\s*)?(<html[^>]*>\s*)?(<head(\s[^>]*)?>)?")?;
    let (before, after) = html.split_at(start.find(html).map_or(0, |it| it.end()));
    let href = base.as_str().replace('&', "&amp;").replace('"', "&quot;");
    Ok(format!("{before}<base href=\"{href}\">{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_relative_urls_at_the_server() {
        let based = |html| with_base(html, "http://u:p@localhost:1/a/b.html?key=k".parse().unwrap()).unwrap();
        assert_eq!(based("<p>"), r#"<base href="http://localhost:1/a/b.html"><p>"#);
        assert_eq!(
            based("\u{feff}<!DOCTYPE html>\r\n<HTML lang=en><head><base href='/x/'>"),
            "<!DOCTYPE html>\r\n<HTML lang=en><head><base href=\"http://localhost:1/x/\"><base href='/x/'>"
        );
    }
}
