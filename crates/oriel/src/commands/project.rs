//! The options that choose a project, and the registry that every front end shares.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use oriel_store::Home;
use oriel_tool::{Listing, Options, Registry, Toolbox};

/// A new pane is one more item here.
pub fn registry() -> Registry {
    Registry::new([
        oriel_traffic::tools::pane(),
        oriel_recordings::pane(),
        oriel_apps::pane(),
        oriel_angular_scan::tools::pane(oriel_angular_live::rules),
        oriel_angular_live::pane(),
    ])
}

#[derive(Clone, Default, clap::Args)]
pub struct Project {
    /// The project's folder [default: ORIEL_ROOT, or the working folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// [default: ORIEL_CONFIG, or oriel.config.json in the root]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// The options of the commands that offer tools to agents.
#[derive(Clone, clap::Args)]
pub struct Offer {
    #[command(flatten)]
    pub project: Project,
    /// Offer only tools that read
    #[arg(long)]
    read_only: bool,
    /// List every tool of these groups, such as traffic,apps, or all [default: what common jobs need]
    #[arg(long, value_name = "GROUPS", value_delimiter = ',')]
    tools: Vec<String>,
}

impl Project {
    /// For commands that have no `--root` or `--config`.
    pub fn from_env() -> Self {
        Self::default()
    }

    /// `None` leaves the choice to the client's roots or the working folder.
    pub fn given_root(&self) -> Option<PathBuf> {
        self.root.clone().or_else(|| path_variable("ORIEL_ROOT"))
    }

    pub fn open_with(&self, options: Options) -> Result<Toolbox> {
        let root = self
            .given_root()
            .map_or_else(std::env::current_dir, Ok)
            .context("cannot find the working folder")?;
        self.open_at(&root, options)
    }

    pub fn open_at(&self, root: &Path, options: Options) -> Result<Toolbox> {
        Toolbox::open(
            Arc::new(registry()),
            Home::from_env()?,
            root,
            &Options { config: self.given_config(), ..options },
        )
    }

    fn given_config(&self) -> Option<PathBuf> {
        self.config.clone().or_else(|| path_variable("ORIEL_CONFIG"))
    }
}

impl Offer {
    pub fn open(&self) -> Result<Toolbox> {
        self.project.open_with(self.options())
    }

    pub fn open_at(&self, root: &Path) -> Result<Toolbox> {
        self.project.open_at(root, self.options())
    }

    /// The same options, for a command that runs in any folder.
    pub fn to_flags(&self) -> Result<Vec<String>> {
        let mut flags = Vec::new();
        for (flag, path) in [("--root", self.project.given_root()), ("--config", self.project.given_config())]
        {
            if let Some(path) = path {
                flags.extend([flag.into(), utf8(&oriel_os::canonicalize(path)?)?]);
            }
        }
        flags.extend(self.read_only.then(|| "--read-only".into()));
        if !self.tools.is_empty() {
            flags.extend(["--tools".into(), self.tools.join(",")]);
        }
        Ok(flags)
    }

    fn options(&self) -> Options {
        let groups: Vec<String> = self.tools.iter().map(|name| name.trim().to_lowercase()).collect();
        let listing = if groups.is_empty() { Listing::Common } else { Listing::Groups(groups) };
        Options { read_only: self.read_only, listing, ..Options::default() }
    }
}

/// Runs async work, and does not wait for threads that it leaves blocked, such as one reading stdin.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let outcome = runtime.block_on(work);
    runtime.shutdown_timeout(std::time::Duration::from_millis(100));
    // A task that is still being dropped, or a blocked thread, may hold one.
    oriel_browser::end_all();
    outcome
}

pub fn utf8(path: &Path) -> Result<String> {
    Ok(path.to_str().with_context(|| format!("{} is not UTF-8, which JSON needs", path.display()))?.into())
}

fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
