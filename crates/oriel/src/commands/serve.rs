use std::ffi::OsString;

use anyhow::Result;
use oriel_angular_live::HookFile;
use oriel_server::{ServeOptions, Server, sign_in_link};

use super::dev_server::DevServer;
use super::project::{Offer, block_on};
use crate::terminal::{self, Output};

#[derive(clap::Args)]
pub struct Serve {
    /// [default: 6898, or a free one when that is taken]
    #[arg(long)]
    port: Option<u16>,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// Also admit this Origin and its Host, such as a TLS front's https://oriel.example.com
    #[arg(long, value_name = "ORIGIN")]
    allowed_origin: Vec<String>,
    /// Serve everything under this path
    #[arg(long, value_name = "PATH", default_value = "/", value_parser = oriel_server::parse_base)]
    base: String,
    /// Ask for no token, so that any program on this machine can read recordings; only on loopback
    #[arg(long)]
    no_auth: bool,
    /// Front this dev server on a port of its own, so that tools can inspect the app in your browser
    #[arg(long, value_name = "URL")]
    app: Option<String>,
    /// [default: 6899, or a free one when that is taken]
    #[arg(long, value_name = "PORT", requires = "app")]
    app_port: Option<u16>,
    /// Listen on this port for apps with no DOM, which import oriel/probe
    #[arg(long, value_name = "PORT", num_args = 0..=1, default_missing_value = "6897")]
    devices: Option<u16>,
    /// Do not open the panel in a browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    offer: Offer,
    /// Start the app's server with this command, so that tools also see its renders and errors
    #[arg(last = true, value_name = "COMMAND", requires = "app")]
    command: Vec<OsString>,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let toolbox = self.offer.open()?;
        toolbox.warnings().iter().for_each(|warning| terminal::tell(&format!("oriel: {warning}")));
        let Self {
            host,
            port,
            base,
            allowed_origin: allowed_origins,
            no_auth,
            no_open,
            app,
            app_port,
            devices,
            command,
            ..
        } = self;
        let home = toolbox.context().home().clone();
        let hook = app.as_deref().map(|app| HookFile::create(&toolbox.context(), app)).transpose()?;
        let to_start = command.split_first().zip(hook.as_ref());
        let mut dev_server =
            to_start.map(|((program, args), hook)| DevServer::start(program, args, hook)).transpose()?;
        block_on(async {
            let app_url = match app.zip(hook.as_ref()) {
                Some((app, hook)) => {
                    hook.listen(&toolbox.context())?;
                    let url = oriel_angular_live::front(&toolbox.context(), &app, app_port).await?;
                    toolbox.context().service(|| Ok(oriel_server::AppUrl(url.clone())))?;
                    Some(url)
                }
                None => None,
            };
            let devices_url = match devices {
                Some(port) => Some(oriel_angular_live::listen_for_devices(&toolbox.context(), port).await?),
                None => None,
            };
            let server =
                Server::listen(toolbox, ServeOptions { host, port, base, allowed_origins, no_auth }).await?;
            let place = if app_url.is_some() { "&pane=angular" } else { "" };
            announce(
                &server,
                sign_in_link(&home, &server.url)? + place,
                app_url,
                devices_url,
                hook.as_ref().filter(|_| command.is_empty()),
            )?;
            if !no_open {
                super::open::in_browser(&home, &server.url, place)?;
            }
            match &mut dev_server {
                Some(dev_server) => server.run_until(dev_server.ended()).await,
                None => server.run().await,
            }
        })
    }
}

fn announce(
    server: &Server,
    link: String,
    app_url: Option<String>,
    devices_url: Option<String>,
    hook: Option<&HookFile>,
) -> Result<()> {
    let token = match server.token().map(|token| token.file()) {
        Some(Some(file)) => format!("in {}", file.display()),
        Some(None) => "from ORIEL_MCP_TOKEN".into(),
        None => "none (--no-auth)".into(),
    };
    let mut out = Output::new();
    out.text(&format!("Oriel is serving {}", server.url))?;
    out.facts([
        ("panel", Some(link)),
        ("app", app_url),
        ("devices", devices_url),
        ("hook", hook.map(|hook| hook.path().display().to_string())),
        ("MCP", Some(server.mcp_url())),
        ("events", Some(format!("{}events", server.url.replacen("http", "ws", 1)))),
        ("token", Some(token)),
    ])?;
    if !server.is_loopback {
        out.warning(
            "Other machines can connect, and plain HTTP shows them the token: put a TLS front before it.",
        )?;
    }
    out.flush()
}
