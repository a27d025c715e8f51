//! `analog_run_api`: one request to the app's own server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use oriel_net::{Http, Upstream};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use crate::hook::Hook;
use crate::tools::ssr::server_tool;

const LIMIT: Duration = Duration::from_secs(30);
const MAX_BODY_BYTES: usize = 8 << 20;
const MAX_PATH_BYTES: usize = 8000;
/// With one of these, Vite answers with a file's text.
const VITE_FLAGS: [&str; 9] =
    ["raw", "import", "inline", "url", "direct", "worker", "sharedworker", "html-proxy", "init"];
const FIXED_HEADERS: [&str; 5] = ["host", "connection", "upgrade", "forwarded", "x-forwarded-host"];

pub(super) fn tool() -> Tool {
    server_tool("analog_run_api", "Call the app's API", Tier::Destructive, run).listed()
}

/// Sends a real request to the running Analog server. Methods other than GET, HEAD and OPTIONS need confirm.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Run {
    /// Such as /api/orders?limit=5
    path: String,
    method: Option<String>,
    body: Option<Value>,
    headers: Option<BTreeMap<String, String>>,
    cookies: Option<BTreeMap<String, String>>,
    confirm: Option<bool>,
}

async fn run(context: Context, hook: Arc<Hook>, run: Run) -> Result<Value> {
    let url = own_url(&context, &hook, &run.path)?;
    let method = run.method.as_deref().unwrap_or("GET").to_uppercase();
    let only_reads = ["GET", "HEAD", "OPTIONS"].contains(&&*method);
    ensure!(
        only_reads || ["POST", "PUT", "PATCH", "DELETE"].contains(&&*method),
        "method is one of GET, HEAD, OPTIONS, POST, PUT, PATCH and DELETE"
    );
    ensure!(
        only_reads || run.confirm == Some(true),
        "a {method} may change the app's data; repeat it with confirm: true"
    );
    ensure!(!only_reads || run.body.is_none(), "a {method} takes no body; give `method`");
    let mut headers: BTreeMap<_, _> =
        run.headers.into_iter().flatten().map(|(name, value)| (name.trim().to_lowercase(), value)).collect();
    for name in headers.keys() {
        ensure!(!FIXED_HEADERS.contains(&&**name) && !name.contains(':'), "the header {name} cannot be set");
    }
    let cookies = run.cookies.into_iter().flatten().map(|(name, value)| format!("{name}={value}"));
    let cookies: Vec<_> = headers.remove("cookie").into_iter().chain(cookies).collect();
    headers.extend((!cookies.is_empty()).then(|| ("cookie".into(), cookies.join("; "))));
    headers.entry("accept".into()).or_insert("application/json, */*".into());
    let body = run.body.map(|body| match (body, headers.get("content-type")) {
        (Value::String(text), Some(_)) => text,
        (body, _) => {
            headers.entry("content-type".into()).or_insert("application/json".into());
            // Some clients can send JSON only as text.
            let text = body
                .as_str()
                .filter(|it| it.starts_with(['{', '[']) && serde_json::from_str::<Value>(it).is_ok());
            text.map_or_else(|| body.to_string(), str::to_owned)
        }
    });
    let lines: Vec<_> = headers.iter().map(|(name, value)| format!("{name}: {value}")).collect();
    let reply = send(&url, &method, &lines, body).await?;
    Ok(json!({
        "status": reply.status, "ms": reply.ms, "bytes": reply.text.len(), "headers": shown_headers(&reply),
        "body": serde_json::from_str(&reply.text).unwrap_or(Value::String(reply.text)),
    }))
}

pub(super) struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub text: String,
    pub ms: u128,
}

pub(super) async fn send(url: &Url, method: &str, headers: &[String], body: Option<String>) -> Result<Reply> {
    let headers = headers.iter().map(|line| line.parse()).collect::<Result<Vec<_>, _>>()?;
    let to = Upstream::new(url.as_str(), headers)?;
    let (http, began) = (Http::without_redirects(&to)?, Instant::now());
    let failed = || format!("the request to {} failed", to.origin());
    let mut reply =
        http.send(method.parse()?, &[], body.unwrap_or_default().into(), LIMIT).await.with_context(failed)?;
    let body = reply.body(MAX_BODY_BYTES).await.with_context(failed)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Reply {
        status: reply.status().as_u16(),
        headers: reply.headers().iter().map(|(name, it)| (name.to_string(), text(it.as_bytes()))).collect(),
        text: text(&body),
        ms: began.elapsed().as_millis(),
    })
}

pub(super) fn shown_headers(reply: &Reply) -> Value {
    reply.headers.iter().map(|(name, value)| (name, oriel_mask::scrub_header(name, value))).collect()
}

/// A dev server also serves the project's files and its own internals, which are not the app's.
pub(super) fn own_url(context: &Context, hook: &Hook, path: &str) -> Result<Url> {
    let in_project = |name: &str| Some(context.root().join(name)).filter(|it| it.starts_with(context.root()));
    check_path(path, |name| in_project(name).is_some_and(|it| it.is_file()))?;
    let app = hook.app().context("the app's address is not known yet; load one of its pages")?;
    let url = app.join(path)?;
    ensure!(url.origin() == app.origin(), "`path` must stay on the app's own origin");
    Ok(url)
}

fn check_path(path: &str, is_file: impl Fn(&str) -> bool) -> Result<()> {
    ensure!(path.len() <= MAX_PATH_BYTES, "`path` is over {MAX_PATH_BYTES} bytes");
    ensure!(
        path.starts_with('/') && !path.starts_with("//"),
        "`path` is a path such as /api/orders, not a URL"
    );
    let without_fragment = path.split('#').next().unwrap_or(path);
    let (encoded, query) = without_fragment.split_once('?').unwrap_or((without_fragment, ""));
    let decoded = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
    ensure!(
        !path.contains(char::is_control) && !decoded.contains(|it: char| it == '\\' || it.is_control()),
        "`path` holds a backslash or a control character"
    );
    let steps: Vec<&str> = decoded.split('/').map(str::trim).filter(|step| !step.is_empty()).collect();
    ensure!(
        steps.iter().all(|step| !step.starts_with('.') || *step == ".well-known"),
        "`path` has a step that starts with a dot"
    );
    // Under Vite's `base`, its own paths and the project's files begin further on.
    let is_vites = |step: &&str| {
        ["@fs", "@id", "@vite", "@ng", "__open-in-editor", "__inspect", "node_modules"]
            .contains(&&*step.to_lowercase())
    };
    let is_internal = steps.iter().any(is_vites) || steps.first().is_some_and(|it| it.starts_with("__"));
    ensure!(!is_internal, "`path` belongs to the dev server, not to the app");
    let has_flag = form_urlencoded::parse(query.as_bytes())
        .any(|(name, value)| value.is_empty() && VITE_FLAGS.contains(&name.trim_end_matches('?')));
    ensure!(!has_flag, "`path` has one of Vite's query flags");
    // Vite also finds a file without its ending, and serves its source map.
    let names_a_file = |name: String| {
        ["", ".ts", ".js", ".mjs", ".mts", ".json"]
            .iter()
            .any(|end| is_file(&format!("{}{end}", name.trim_end_matches(".map"))))
    };
    let starts = if steps.last().is_some_and(|it| it.contains('.')) { steps.len() } else { 1 };
    let is_project_file = is_file(&decoded) || (0..starts).any(|from| names_a_file(steps[from..].join("/")));
    ensure!(!is_project_file, "`path` is a file of the project, not an endpoint");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_the_apps_own_paths() {
        let check =
            |path| check_path(path, |name| ["package.json", "src/main.ts", "/p/a.ts"].contains(&name));
        for path in
            ["/", "/api/a?url=x&raw=1", "/api/users/@me", "/api/package", "/_analog/fn/1", "/.well-known/a"]
        {
            assert!(check(path).is_ok(), "{path}");
        }
        let refused = r"http://a/ //a/b api /\a /api/../x /api/%2e%2E/x /.env /@fs/a /%40fs/a /shop/@vite/client /__x
            /a?raw /a?b=1&import /a?raw?? /package.json /src//main.ts?t=1 /src/main /src/main.ts.map /shop/src/main.ts /p/a.ts";
        for path in refused.split_whitespace().chain(["/\t/a"]) {
            assert!(check(path).is_err(), "{path}");
        }
    }
}
