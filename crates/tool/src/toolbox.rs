//! The registry as one project has it: what is on, what is listed, and the one way to call a tool.

mod answer;
mod catalogue;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, Result, ensure};
use oriel_mask::Masker;
use oriel_store::Home;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::task::JoinError;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub use self::answer::Answer;
use crate::schema::{settle_integers, suggest};
use crate::{Config, Context, Progress, Registry, Tier, Tool, builtin};

/// What the command line, or a program, chooses when it opens a toolbox.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// In place of the root's own file.
    pub config: Option<PathBuf>,
    /// Config keys that a program gives, which win over the file's.
    pub overrides: Option<Value>,
    pub read_only: bool,
    pub listing: Listing,
    /// Only ever from a person's own flag.
    pub reveal: bool,
}

/// Which tools clients are told of. The others stay callable.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Listing {
    /// What common jobs need, from the groups that apply to the project.
    #[default]
    Common,
    /// Every tool of these groups; `all` is every group.
    Groups(Vec<String>),
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Toolbox(pub(crate) Arc<Project>, Audience);

#[derive(Clone, Copy, PartialEq)]
enum Audience {
    Agent,
    Person,
}

pub(crate) struct Project {
    pub registry: Arc<Registry>,
    pub home: Home,
    pub root: PathBuf,
    pub config: Config,
    pub masker: Masker,
    pub services: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    /// For agents: by the flag, or by config.
    read_only: bool,
    has_read_only_flag: bool,
    listing: Listing,
    applying_groups: OnceLock<Vec<&'static str>>,
}

/// A front end's side of one call.
#[derive(Clone, Default)]
pub struct Caller {
    pub cancel: CancellationToken,
    pub progress: Option<Progress>,
    /// It cuts a long answer, as MCP does for an agent's context.
    pub is_capped: bool,
}

/// Why a call gave no answer. The text is masked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    UnknownTool(String),
    /// Switched off, or asked of the wrong gateway.
    NotAllowed(String),
    /// A line for each.
    Arguments(Vec<String>),
    Failed(String),
    /// The handler panicked.
    Crashed(String),
    Cancelled,
}

impl Toolbox {
    /// Loads the project's config. Fails if that is invalid, the root is no folder, or a listed group is unknown.
    pub fn open(registry: Arc<Registry>, home: Home, root: &Path, options: &Options) -> Result<Self> {
        let root = oriel_os::canonicalize(root)
            .with_context(|| format!("cannot use the root {}", root.display()))?;
        ensure!(root.is_dir(), "the root {} is not a folder", root.display());
        if let Listing::Groups(wanted) = &options.listing {
            let known: Vec<&str> = registry.groups().iter().map(|group| group.name).chain(["all"]).collect();
            for name in wanted {
                ensure!(
                    known.contains(&&**name),
                    "--tools: there is no group \"{name}\"; {}",
                    suggest(name, &known)
                );
            }
        }
        let mut config = Config::load(&registry, &root, options.config.as_deref())?;
        if let Some(keys) = &options.overrides {
            config = config.overridden(&registry, keys)?;
        }
        let project = Project {
            masker: if options.reveal { Masker::off() } else { Masker::new(config.core.masking_rules()) },
            read_only: options.read_only || config.core.agent.read_only,
            has_read_only_flag: options.read_only,
            listing: options.listing.clone(),
            services: Mutex::default(),
            applying_groups: OnceLock::new(),
            registry,
            home,
            root,
            config,
        };
        Ok(Self(Arc::new(project), Audience::Agent))
    }

    /// The same project for a person in the panel, whom the config's `agent` keys do not bind.
    pub fn for_person(&self) -> Self {
        Self(self.0.clone(), Audience::Person)
    }

    /// For work outside a call, such as a command that shares a tool's code.
    pub fn context(&self) -> Context {
        Context {
            toolbox: self.clone(),
            may_act: !if self.1 == Audience::Person { self.0.has_read_only_flag } else { self.0.read_only },
            cancel: CancellationToken::new(),
            progress: None,
            is_capped: false,
        }
    }

    /// Runs a tool or a gateway. Null arguments count as left out. A panic costs this call alone.
    pub async fn call(&self, name: &str, arguments: Value, caller: Caller) -> Result<Answer, Refusal> {
        let mask = |text: &String| self.0.masker.mask_str(text).into_owned();
        self.call_unmasked(name, arguments, caller).await.map_err(|refusal| match refusal {
            Refusal::UnknownTool(why) => Refusal::UnknownTool(mask(&why)),
            Refusal::NotAllowed(why) => Refusal::NotAllowed(mask(&why)),
            Refusal::Arguments(lines) => Refusal::Arguments(lines.iter().map(mask).collect()),
            Refusal::Failed(why) => Refusal::Failed(mask(&why)),
            Refusal::Crashed(why) => Refusal::Crashed(mask(&why)),
            Refusal::Cancelled => Refusal::Cancelled,
        })
    }

    async fn call_unmasked(&self, name: &str, arguments: Value, caller: Caller) -> Result<Answer, Refusal> {
        let mut tool = self.tool(name)?;
        let mut arguments = checked(tool, arguments)?;
        if builtin::is_gateway(tool) {
            let gateway = tool;
            tool = self.tool(arguments["name"].as_str().unwrap_or_default())?;
            let tier = self.tier_of(tool);
            if tier != gateway.tier || builtin::is_gateway(tool) {
                let way = if builtin::is_gateway(tool) {
                    "call it by its name".into()
                } else {
                    format!("use {}", tier.gateway())
                };
                return Err(Refusal::NotAllowed(format!("{} cannot run {}; {way}", gateway.name, tool.name)));
            }
            arguments = checked(tool, arguments["arguments"].take())?;
        }

        let cancel = caller.cancel.child_token();
        // A blocking handler cannot be aborted, only told, and a front end may just drop this future.
        let _tell_handler = cancel.clone().drop_guard();
        let context = Context {
            toolbox: self.clone(),
            may_act: self.may_act(tool),
            cancel,
            progress: caller.progress,
            is_capped: caller.is_capped,
        };
        let running = AbortOnDropHandle::new(tokio::spawn((tool.handler)(context, arguments)?));
        let outcome = caller.cancel.run_until_cancelled(running).await.ok_or(Refusal::Cancelled)?;
        match outcome.map_err(anyhow::Error::from).flatten() {
            Ok(json) => Ok(Answer::new(json, tool, &self.0.masker)),
            Err(error) if error.is::<JoinError>() => {
                Err(Refusal::Crashed(format!("{} failed through a fault in Oriel: {error}", tool.name)))
            }
            Err(error) => Err(Refusal::Failed(format!("{error:#}"))),
        }
    }

    /// The tier that its annotations and its gateway go by: a tool that may not act only reads.
    pub fn tier_of(&self, tool: &Tool) -> Tier {
        if self.may_act(tool) || !tool.stays_when_read_only { tool.tier } else { Tier::Read }
    }

    fn may_act(&self, tool: &Tool) -> bool {
        !self.is_read_only_for(tool) && self.0.config.core.allows_actions_of(tool)
    }

    fn is_read_only_for(&self, tool: &Tool) -> bool {
        match self.1 {
            Audience::Agent => self.0.read_only,
            Audience::Person => self.0.has_read_only_flag && !tool.only_observes,
        }
    }
}

fn checked(tool: &Tool, mut arguments: Value) -> Result<Value, Refusal> {
    if arguments.is_null() {
        arguments = serde_json::json!({});
    }
    if let Some(members) = arguments.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    settle_integers(&tool.schema().json, &mut arguments);
    let problems: Vec<String> =
        tool.schema().problems(&arguments, true).iter().map(ToString::to_string).collect();
    if problems.is_empty() { Ok(arguments) } else { Err(Refusal::Arguments(problems)) }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Arguments(lines) => write!(formatter, "Invalid arguments:\n- {}", lines.join("\n- ")),
            Self::NotAllowed(why) => write!(formatter, "Refused: {why}"),
            Self::UnknownTool(why) | Self::Failed(why) | Self::Crashed(why) => formatter.write_str(why),
            Self::Cancelled => formatter.write_str("Cancelled."),
        }
    }
}

impl std::error::Error for Refusal {}
