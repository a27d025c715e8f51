//! The child of the Vite plugin and the Express mount. Its first line is the order, and each later one is an origin
//! on which the app listens. It answers each with a line.
//!
//! It always has a server of its own, so that the app's root and config bind its tools. Joining another one means
//! showing that one's panel, and being asked by it.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use oriel_angular_live::Mount;
use oriel_server::{ServeOptions, Server, parse_base, sign_in_link};
use oriel_tool::{Options, running};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Lines;
use crate::commands::project::Project;

#[derive(Deserialize)]
struct Order {
    root: PathBuf,
    port: Value,
    base: String,
    auth: bool,
    config: Value,
}

pub(super) async fn serve(mut lines: Lines) -> Result<()> {
    let Some(line) = lines.recv().await else { return Ok(()) };
    let Order { root, port, base, auth, config } = serde_json::from_str(&line?)
        .context("`root` and `base` must be strings, and `auth` true or false")?;
    let port: Option<u16> = serde_json::from_value(port).context("`port` must be a number up to 65535")?;
    let base = parse_base(&base).context("cannot use `base`")?;
    ensure!(base != "/", "`base` must be a path that the app does not use, such as /__oriel/");
    let options = Options { overrides: Some(config), ..Options::default() };
    let toolbox = Project::from_env().open_at(&root, options)?;
    let context = toolbox.context();

    let joined = running::servers(context.home())
        .into_iter()
        .filter(|it| it.joined().is_none() && port.map_or(it.root == context.root(), |port| port == it.port))
        .max_by_key(|it| it.started_at);
    let options = ServeOptions {
        host: "127.0.0.1".into(),
        port: joined.as_ref().map_or(port, |_| Some(0)),
        base: "/".into(),
        allowed_origins: Vec::new(),
        no_auth: !auth,
    };
    let server = Server::listen(toolbox, options).await?;
    let note = server.announcement();
    let note = || note.lock();
    note().note_mount(|mount| mount.joined = joined.as_ref().map(|it| it.port))?;
    let mount = Mount::listen(&context, &server.url, &base).await?;
    let panel = joined.as_ref().map_or(&server.url, |it| &it.url);
    let ready = json!({
        "base": base,
        "port": mount.port,
        "hook": mount.hook.path(),
        "panel": panel,
        "link": sign_in_link(context.home(), panel)?,
        "own": server.url,
        "placement": Mount::placement(),
    });
    writeln!(io::stdout(), "{ready}")?;

    let follow = async {
        while let Some(line) = lines.recv().await {
            let origins = mount.add_app(&line?)?;
            note().note_mount(|mount| mount.origins.extend(origins))?;
            writeln!(io::stdout(), "null")?;
        }
        Ok(())
    };
    server.run_until(follow).await
}
