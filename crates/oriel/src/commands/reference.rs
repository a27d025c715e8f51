use anyhow::Result;

use super::project::registry;
use crate::terminal::Output;

/// Prints a generated file of docs/, for `cargo xtask docs`.
#[derive(clap::Args)]
pub struct Reference {
    #[arg(value_enum)]
    page: Page,
}

#[derive(Clone, clap::ValueEnum)]
enum Page {
    Tools,
    ConfigSchema,
}

impl Reference {
    pub fn run(self) -> Result<()> {
        let text = match self.page {
            Page::Tools => registry().reference(),
            Page::ConfigSchema => format!("{:#}", registry().config_schema()),
        };
        let mut out = Output::new();
        text.lines().try_for_each(|line| out.text(line))?;
        out.flush()
    }
}
