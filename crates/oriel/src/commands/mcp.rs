use std::collections::BTreeMap;

use anyhow::Result;
use oriel_server::{ClientConfigs, Endpoint, OpenToolbox, Token};
use oriel_store::Home;

use super::project::{Offer, block_on, utf8};
use crate::terminal::{self, Output};

#[derive(clap::Args)]
pub struct Mcp {
    #[command(flatten)]
    offer: Offer,
    /// Print ready config for Claude Code, Cursor, VS Code and Claude Desktop, and exit
    #[arg(long)]
    print_config: bool,
    #[command(flatten, next_help_heading = "With --print-config")]
    printing: Printing,
}

#[derive(clap::Args)]
#[group(requires = "print_config", multiple = true)]
struct Printing {
    /// Where clients reach `oriel serve`
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    #[arg(long, default_value_t = oriel_server::DEFAULT_PORT, value_parser = clap::value_parser!(u16).range(1..))]
    port: u16,
    /// The server's --base
    #[arg(long, value_name = "PATH", default_value = "/", value_parser = oriel_server::parse_base)]
    base: String,
    /// The host and port are those of a TLS front
    #[arg(long)]
    https: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Mcp {
    pub fn run(self) -> Result<()> {
        let toolbox = self.offer.open()?;
        if self.print_config {
            return print_config(&self.offer, self.printing, toolbox.context().home());
        }
        toolbox.warnings().iter().for_each(|warning| terminal::tell(&format!("oriel: {warning}")));
        let takes_roots = self.offer.project.given_root().is_none();
        let reopen = takes_roots.then(|| Box::new(move |root: &_| self.offer.open_at(root)) as OpenToolbox);
        block_on(oriel_server::serve_stdio(toolbox, reopen))
    }
}

fn print_config(offer: &Offer, printing: Printing, home: &Home) -> Result<()> {
    let Printing { host, port, base, https, json } = printing;
    let mut env = BTreeMap::new();
    if let Some(path) = home.chosen_path() {
        env.insert("ORIEL_HOME", utf8(path)?);
    }
    let (oriel, endpoint) = (utf8(&std::env::current_exe()?)?, Endpoint { host, port, base, https });
    let configs =
        ClientConfigs::new(&oriel, &offer.to_flags()?, &env, &endpoint, Token::from_env(home)?.file())?;
    let mut out = Output::new();
    if json { out.json(&configs) } else { configs.to_string().lines().try_for_each(|line| out.text(line)) }?;
    out.flush()
}
