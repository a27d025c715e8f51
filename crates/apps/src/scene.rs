//! Everything that a render needs, gathered from a request's sources.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use oriel_tool::Context;
use serde_json::{Value, json};

use crate::csp::Csp;
use crate::host::{self, Capabilities, Mock, Push, Setup};
use crate::request::{Mode, Request, Runner};
use crate::runner::Order;
use crate::source::dev_server::{self, DevServer};
use crate::source::named::{self, Named};
use crate::source::{Call, Live, MAX_HTML_BYTES, Recorded, build, file};

const FETCH_LIMIT_MS: u64 = 10_000;
const BUILD_LIMIT_MS: u64 = 120_000;
const PERMISSIONS: [(&str, &str); 4] = [
    ("camera", "camera"),
    ("microphone", "microphone"),
    ("geolocation", "geolocation"),
    ("clipboardWrite", "clipboard-write"),
];

/// Who wrote the request.
#[derive(Clone, Copy, PartialEq)]
pub enum Asker {
    Agent,
    /// A person may name any URL.
    Person,
}

/// A running server, and the name of the tool whose panel is shown.
pub type LiveTool<'a> = Option<(&'a Live, &'a str)>;

/// A panel's HTML, with the policy and the host's setup under which it is shown.
pub struct Scene {
    pub(crate) html: String,
    pub(crate) csp: Csp,
    /// The inner frame's `allow` attribute.
    pub(crate) allow: String,
    pub(crate) dev_server: Option<DevServer>,
    /// Of a resource that came from a server.
    pub(crate) mime_type: Option<String>,
    pub(crate) mode: Mode,
    pub(crate) runner: Runner,
    pub(crate) cwd: PathBuf,
    pub setup: Setup,
    pub notes: Vec<String>,
}

impl Scene {
    /// Resolves the request's sources, which may build a named panel or call a live server's tool.
    pub async fn gather(
        context: &Context,
        mut request: Request,
        asker: Asker,
        live: LiveTool<'_>,
    ) -> Result<Self> {
        let cwd = context.root().join(request.cwd.take().unwrap_or_default());
        let cwd =
            oriel_os::canonicalize(&cwd).with_context(|| format!("cannot use the cwd {}", cwd.display()))?;
        let has_own_html = check_sources(&request, live.is_some())?;
        if let (Some(url), Asker::Agent) = (&request.panel_url, asker) {
            dev_server::check_allowed(context, url, &cwd)?;
        }
        let mut setup = setup_of(&mut request)?;
        let mut notes = Vec::new();
        if let Some(name) = request.panel.take() {
            let has_call = request.call.is_some() || live.is_some();
            notes.extend(adopt(context, named::find(context, &name, &cwd)?, &mut request, has_call).await?);
        }
        setup.mocks = Mock::parse_all("mocks", request.mocks.take().unwrap_or_default())?;

        let call = match (live, request.call) {
            (Some((live, tool)), _) => {
                if !has_own_html {
                    live.check_has_ui(tool)?;
                }
                setup.has_server = true;
                live.call(tool, request.tool_args.clone().unwrap_or_default(), request.fixture.is_none())
                    .await?
            }
            (None, Some(id)) => {
                let store = oriel_traffic::tools::store(context)?;
                tokio::task::spawn_blocking(move || Recorded::load(&store, id)?.into_call(&store.masker()?))
                    .await??
            }
            (None, None) => Call::default(),
        };
        setup.tool_args = request.tool_args.take().unwrap_or(call.arguments);
        setup.outcome = request.fixture.take().map(|it| Push::Result(host::tool_result(it))).or(call.outcome);
        setup.mocks.extend(call.answers);
        setup.tools = call.tools;
        if let Some(tool) = call.definition {
            setup.context.entry("toolInfo").or_insert(json!({ "tool": tool }));
        }

        let resource =
            if has_own_html { call.resource.and_then(Result::ok) } else { call.resource.transpose()? };
        let meta = resource.as_ref().map(|it| it.meta.clone()).unwrap_or_default();
        let mut csp = Csp::parse(request.csp.take().unwrap_or_else(|| meta["csp"].clone()))?;
        let (mut dev_server, mut mime_type) = (None, None);
        let html = if let Some(path) = &request.panel_path {
            file::read(&std::path::absolute(cwd.join(path))?)?
        } else if let Some(url) = &request.panel_url {
            let limit = Duration::from_millis(request.timeout_ms.unwrap_or(FETCH_LIMIT_MS));
            let (html, server) = dev_server::fetch(context, url, &request.headers, limit).await?;
            csp.allow(&server.origin);
            notes.push(format!(
                "The panel's own origin, {}, was let through the CSP. A real host would not: render the built file too.",
                server.origin
            ));
            dev_server = Some(server);
            html
        } else if let Some(html) = request.html {
            html
        } else {
            let resource = resource.context("there is no panel to render")?;
            mime_type = Some(resource.mime_type);
            resource.html
        };
        ensure!(html.len() <= MAX_HTML_BYTES, "the panel is larger than {} MiB", MAX_HTML_BYTES >> 20);
        if let Some(Push::Cancel(Some(why))) = &setup.outcome {
            notes.push(format!("The call has no result, so the panel was told that it was cancelled: {why}"));
        }
        if setup.outcome.is_none() {
            notes.push(
                "No tool result was sent, as while the tool is running. Give one with fixture or call."
                    .into(),
            );
        }
        Ok(Self {
            html: html.trim_start_matches('\u{feff}').to_owned(),
            csp,
            allow: allowed_features(&meta["permissions"]),
            dev_server,
            mime_type,
            mode: request.mode.unwrap_or_default(),
            runner: request.runner.unwrap_or_default(),
            cwd,
            setup,
            notes,
        })
    }

    /// The order that puts the panel in its sandbox.
    pub fn load_order(&self) -> Order<'_> {
        Order::Load { html: &self.html, policy: self.csp.policy(), allow: &self.allow }
    }
}

/// Whether the request names the HTML itself.
fn check_sources(request: &Request, is_live: bool) -> Result<bool> {
    let sources = [
        ("panelPath", request.panel_path.is_some()),
        ("html", request.html.is_some()),
        ("panelUrl", request.panel_url.is_some()),
        ("panel", request.panel.is_some()),
    ];
    let given: Vec<_> = sources.into_iter().filter(|(_, is_given)| *is_given).map(|(name, _)| name).collect();
    let rule = "give exactly one of panelPath, html, panelUrl and panel, or a recorded call";
    ensure!(given.len() <= 1, "{rule}; got {}", given.join(" and "));
    ensure!(!given.is_empty() || request.call.is_some() || is_live, "{rule}");
    Ok(!given.is_empty())
}

/// The part that comes from the request alone, checked before anything is built or run.
fn setup_of(request: &mut Request) -> Result<Setup> {
    ensure!(
        (request.runner, request.mode) != (Some(Runner::Jsdom), Some(Mode::Screenshot)),
        "the jsdom runner takes no screenshot; use the chromium runner, or the mode dom"
    );
    Ok(Setup {
        capabilities: request.capabilities.take().map(Capabilities::parse).transpose()?.unwrap_or_default(),
        context: host::checked_context(request.host_context.take().unwrap_or_default())?,
        viewport: request.viewport.unwrap_or_default().checked()?,
        partial_args: std::mem::take(&mut request.partial_args),
        ..Setup::default()
    })
}

/// Builds a named panel, and fills in from it what the request leaves open. A call's own data comes before the
/// config's. Returns a note.
async fn adopt(
    context: &Context,
    named: Named,
    request: &mut Request,
    has_call: bool,
) -> Result<Option<String>> {
    let Named { panel, folder } = named;
    if panel.path.is_some() == panel.url.is_some() {
        bail!("a panel in config needs either a path or a url");
    }
    request.panel_path = panel.path.map(|path| folder.join(path));
    request.panel_url = panel.url;
    request.headers = panel.headers.into_iter().chain(std::mem::take(&mut request.headers)).collect();
    request.timeout_ms = request.timeout_ms.or(panel.timeout_ms);
    request.csp = request.csp.take().or(panel.csp);
    if !has_call {
        request.fixture = request.fixture.take().or(panel.fixture);
        request.mocks = request.mocks.take().or(panel.mocks);
    }
    let Some(command) = panel.build_command else { return Ok(None) };
    if !context.may_act() {
        return Ok(Some(
            "Oriel is read-only, so the panel was not built: this is the file as it was.".into(),
        ));
    }
    context.report_progress(0.0, None, "building the panel");
    build::run(&command, &folder, Duration::from_millis(request.timeout_ms.unwrap_or(BUILD_LIMIT_MS)))
        .await?;
    Ok(None)
}

fn allowed_features(permissions: &Value) -> String {
    let asked = PERMISSIONS.into_iter().filter(|(key, _)| permissions.get(key).is_some());
    asked.map(|(_, feature)| feature).collect::<Vec<_>>().join("; ")
}
