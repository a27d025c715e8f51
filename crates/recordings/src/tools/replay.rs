use anyhow::{Context as _, Result, bail, ensure};
use oriel_store::{Error, Filter};
use oriel_tool::{Context, Tier, Tool};
use oriel_traffic::tools::{GROUP, store};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::SessionName;
use crate::replay::{DEFAULT_TIMEOUT, Options, Report, edit, replay};
use crate::{Ignore, Script, Servers, Source, json};

pub(super) fn tool() -> Tool {
    Tool::new("replay", "Send recorded requests again", Tier::Destructive, &GROUP, run)
}

/// Sends a recorded session, or one call with other arguments, to a server named in oriel.config.json, and compares the results. Tools run for real: only those that the server marks read-only, unless allowed.
#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// An id, a filter or an export file.
    session: Option<SessionName>,
    /// One call's id, in place of a session. The answer has the live response.
    call: Option<i64>,
    /// With call: sent in place of the recorded arguments. As JSON text, they are sent exactly.
    arguments: Option<Given>,
    /// Its name under "servers" in config. Default: the recorded server's name.
    server: Option<String>,
    /// Tools to send although they are not read-only.
    #[serde(default)]
    allow: Vec<String>,
    /// Paths in results whose values may differ, such as structuredContent.items[*].id or **.time
    #[serde(default)]
    ignore: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Given {
    Object(Map<String, Value>),
    Text(String),
}

impl Given {
    fn into_json(self) -> Result<Box<RawValue>> {
        let text = match self {
            Self::Text(text) => return RawValue::from_string(text).context("`arguments` is not JSON"),
            Self::Object(members) => Value::from(members).to_string(),
        };
        let is_whole =
            |it: &json::Json<'_>| !it.is_f64() || it.as_f64().is_some_and(|it| it.abs() < i64::MAX as f64);
        ensure!(
            json::parse(&text).is_some_and(|it| json::all_numbers(&it, &is_whole)),
            Error::Invalid(
                "an integer beyond 64 bits would be rounded; give `arguments` as JSON text".into()
            )
        );
        Ok(RawValue::from_string(text)?)
    }
}

async fn run(context: Context, it: Arguments) -> Result<Report> {
    let ignore = Ignore::parse(&it.ignore)?;
    let chosen = match (it.session, it.call, it.arguments) {
        (Some(session), None, None) => Chosen::Session(session.source(&context)?),
        (None, Some(id), arguments) => Chosen::Call(id, arguments.map(Given::into_json).transpose()?),
        _ => bail!(Error::Invalid("give either session, or call with any arguments".into())),
    };
    let mut report = replay_in_project(context, chosen, it.server, it.allow, ignore).await?;
    // If the answer has to be cut, what failed stays.
    if it.call.is_none() {
        report.cases.sort_by_key(|case| case.outcome);
    }
    Ok(report)
}

/// What to replay: a whole session, or one call.
pub enum Chosen {
    Session(Source),
    /// Its id, and the arguments to send in place of its own.
    Call(i64, Option<Box<RawValue>>),
}

/// Replays against a server that config names.
pub async fn replay_in_project(
    context: Context,
    chosen: Chosen,
    server: Option<String>,
    allow: Vec<String>,
    ignore: Ignore,
) -> Result<Report> {
    let keeps_responses = matches!(chosen, Chosen::Call(..));
    let reading = context.clone();
    let script = tokio::task::spawn_blocking(move || script_of(&reading, chosen)).await??;
    let server = Servers::find(&context, server.as_ref().unwrap_or(&script.server))?;
    let options = Options {
        ignore,
        allow,
        all: false,
        recorded_roots: false,
        timeout: DEFAULT_TIMEOUT,
        keeps_responses,
    };
    replay(&script, &server, &options, context.masker(), |_| Ok(())).await
}

fn script_of(context: &Context, chosen: Chosen) -> Result<Script> {
    let watch = super::watch(context);
    let (id, arguments) = match chosen {
        Chosen::Session(source) => return Script::read(source, None, &watch),
        Chosen::Call(id, arguments) => (id, arguments),
    };
    let store = store(context)?;
    let call = store.call(id)?.call;
    // A further round trip means nothing without those before it.
    let first = call.parent.unwrap_or(id);
    let mut script =
        Script::read(Source::matching(store, &Filter::session(call.session))?, Some(first), &watch)?;
    arguments.map(|it| edit(&mut script, &it)).transpose()?;
    Ok(script)
}
