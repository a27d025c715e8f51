//! The children that the npm package starts. Their lines are private to one version of the two.

mod mount;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use oriel_tool::{Caller, Options, Toolbox};
use serde_json::Value;
use tokio::sync::{Semaphore, mpsc};

use super::project::{Project, block_on};

/// More renders at once would only starve each other of the time in which a panel must settle.
const AT_ONCE: usize = 4;
/// A task may be the one to end the browser and remove its profile. The program does not wait for this.
const CLEAN_UP_LIMIT: Duration = Duration::from_secs(20);

#[derive(clap::Subcommand)]
pub enum Library {
    /// Record what a `TransportInterceptor` pipes in
    Intercept { scratch: PathBuf },
    /// Run a tool for each line, `ID [TOOL, ARGUMENTS]`, in one process, so that the browser stays warm
    Tools,
    /// Serve for the Vite plugin or the Express mount, until stdin ends
    Mount,
    /// Widen the Content-Security-Policy of the mounted page that stdin describes
    Policy,
}

impl Library {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Intercept { scratch } => {
                oriel_traffic::intercept::run(&scratch, super::writer()?, || super::open_store(false))
            }
            Self::Mount => block_on(mount::serve(stdin_lines())),
            Self::Policy => {
                let page: oriel_angular_live::MountedPage = serde_json::from_reader(io::stdin())?;
                Ok(write!(io::stdout(), "{}", page.widened_policy())?)
            }
            Self::Tools => {
                let runtime = tokio::runtime::Runtime::new()?;
                let outcome =
                    runtime.block_on(answer_lines(Project::from_env().open_with(Options::default())?));
                runtime.shutdown_timeout(CLEAN_UP_LIMIT);
                outcome
            }
        }
    }
}

type Lines = mpsc::UnboundedReceiver<io::Result<String>>;

fn stdin_lines() -> Lines {
    let (sender, lines) = mpsc::unbounded_channel();
    std::thread::spawn(move || io::stdin().lines().try_for_each(|line| sender.send(line)));
    lines
}

async fn answer_lines(toolbox: Toolbox) -> Result<()> {
    let mut lines = stdin_lines();
    let turns = Arc::new(Semaphore::new(AT_ONCE));
    while let Some(line) = lines.recv().await {
        let (line, toolbox, turns) = (line?, toolbox.clone(), turns.clone());
        tokio::spawn(async move {
            let _turn = turns.acquire().await;
            let (id, call) = line.split_once(' ').unwrap_or_default();
            let reply = match answer(&toolbox, call).await {
                Ok(json) => format!(r#"{{"id":{id},"answer":{json}}}"#),
                Err(error) => format!(r#"{{"id":{id},"error":{}}}"#, Value::from(format!("{error:#}"))),
            };
            // In JSON, a line break can only be white space.
            writeln!(io::stdout(), "{}", reply.replace(['\n', '\r'], " "))
        });
    }
    Ok(())
}

async fn answer(toolbox: &Toolbox, call: &str) -> Result<String> {
    let (tool, arguments): (String, Value) = oriel_wire::raw::parse(call)?;
    Ok(toolbox.call(&tool, arguments, Caller::default()).await?.into_json())
}
