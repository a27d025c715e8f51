//! The `servers` section of project config: the servers that a tool or the panel may call.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use oriel_net::{Launch, Server, Upstream};
use oriel_store::Error;
use oriel_tool::{CONFIG_FILE, Context, suggest};
use schemars::JsonSchema;
use serde::Deserialize;

/// Servers to replay calls against or render panels from, by name. In `env` and `headers`, ${NAME} is a variable of Oriel's own environment.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Servers(BTreeMap<String, Named>);

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
enum Named {
    Stdio {
        command: String,
        #[serde(default)]
        args: Vec<String>,
        #[serde(default)]
        env: BTreeMap<String, String>,
        /// Relative to this file, whose folder is the default.
        cwd: Option<PathBuf>,
    },
    Http {
        url: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
    },
}

impl Servers {
    /// Those that project config gives, sorted.
    pub fn names(context: &Context) -> Vec<String> {
        context.config().section::<Self>().0.keys().cloned().collect()
    }

    /// How to reach the server, with `${NAME}` filled in. Fails if config lacks it, or a variable is not set.
    pub fn find(context: &Context, name: &str) -> Result<Server> {
        // Read anew, so that a server which has just been added needs no restart.
        let file = context.config().file().map_or_else(|| context.root().join(CONFIG_FILE), PathBuf::from);
        let servers =
            if file.is_file() { context.read_config(&file)?.section::<Self>() } else { Arc::default() };
        let Some(named) = servers.0.get(name) else {
            let known: Vec<&str> = servers.0.keys().map(String::as_str).collect();
            let advice = suggest(name, &known);
            bail!(Error::NotFound(format!(
                "{CONFIG_FILE} names no server {name:?} under \"servers\"; {advice}"
            )));
        };
        Ok(match named {
            Named::Stdio { command, args, env, cwd } => {
                let folder = file.parent().unwrap_or(context.root());
                let cwd = cwd.as_ref().map_or(folder.into(), |cwd| folder.join(cwd));
                // Systems differ on which folder a relative program is looked for in.
                let program = if command.contains(['/', '\\']) {
                    cwd.join(command).display().to_string()
                } else {
                    command.clone()
                };
                let env = env
                    .iter()
                    .map(|(name, value)| Ok((name.clone(), with_variables(value).context(CONFIG_FILE)?)))
                    .collect::<Result<_>>()?;
                Server::Command(Launch { program, args: args.clone(), env, cwd: Some(cwd) })
            }
            Named::Http { url, headers } => {
                let headers = headers.iter().map(|(name, value)| {
                    Ok(format!("{name}: {}", with_variables(value).context(CONFIG_FILE)?).parse()?)
                });
                Server::Url(Upstream::new(url, headers.collect::<Result<Vec<_>>>()?)?.into())
            }
        })
    }
}

/// The text with each `${NAME}` filled in from the environment. Only for config and flags: never a tool's argument.
pub fn with_variables(mut text: &str) -> Result<String> {
    let mut whole = String::new();
    while let Some((before, (name, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let value = std::env::var(name).ok().with_context(|| format!("${{{name}}} is not set"))?;
        whole.extend([before, &value]);
        text = after;
    }
    Ok(whole + text)
}
