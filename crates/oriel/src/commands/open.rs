use anyhow::{Context, Result};
use oriel_store::Home;
use oriel_tool::running;

use crate::terminal::Output;

#[derive(clap::Args)]
pub struct Open {
    /// The server's port [default: the newest server of this folder, or else of any]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

impl Open {
    pub fn run(self) -> Result<()> {
        let home = Home::from_env()?;
        let servers = running::servers(&home);
        let server = match self.port {
            Some(port) => servers.iter().find(|it| it.port == port).map(|it| it.shown_by(&servers)),
            None => running::nearest(&servers, &std::env::current_dir().unwrap_or_default()),
        };
        let server = server.with_context(|| {
            let on_port = self.port.map_or(String::new(), |port| format!(" on port {port}"));
            format!("no server is running{on_port}; start one with `oriel serve`")
        })?;
        let mut out = Output::new();
        out.text(&oriel_server::sign_in_link(&home, &server.url)?)?;
        out.flush()?;
        if self.no_open { Ok(()) } else { in_browser(&home, &server.url, "") }
    }
}

/// Opens the panel through a link of its own, so that the printed one stays good. `place` ends its hash.
pub(super) fn in_browser(home: &Home, url: &str, place: &str) -> Result<()> {
    // With no browser at hand, as over SSH, the printed link is the way in.
    let _ = open::that_detached(oriel_server::sign_in_link(home, url)? + place);
    Ok(())
}
