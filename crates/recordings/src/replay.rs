//! Sends recorded requests to a live server, one at a time, and compares the results.

mod junit;
mod live;

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use oriel_mask::{MASK, Masker};
use oriel_net::Server;
use oriel_store::{Error, units};
use oriel_tool::suggest;
use oriel_traffic::proxy::Credentials;
use oriel_wire::Marks;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::value::RawValue;

use self::live::{Live, Roots};
use crate::compare::{Difference, Ignore};
use crate::json::{raw_at, shortened, with_member};
use crate::script::{Exchange, Script};

/// How long each call may take, unless another limit is given.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_PAUSE: Duration = Duration::from_millis(200);

/// Methods that change nothing beyond the connection.
const HARMLESS: [&str; 12] = [
    "ping",
    "tools/list",
    "prompts/list",
    "prompts/get",
    "resources/list",
    "resources/templates/list",
    "resources/read",
    "resources/subscribe",
    "resources/unsubscribe",
    "completion/complete",
    "logging/setLevel",
    "tasks/list",
];

/// Which requests a replay may send, and how it compares their results.
pub struct Options {
    pub ignore: Ignore,
    /// Tools, or methods, to send although they are not read-only.
    pub allow: Vec<String>,
    pub all: bool,
    /// The server is told of the recorded client's roots, although tools may then write there.
    pub recorded_roots: bool,
    /// For each call.
    pub timeout: Duration,
    /// Each case has the live response.
    pub keeps_responses: bool,
}

impl Options {
    /// Servers prefer a client's roots to the folders on their command line, so a write that is meant for a
    /// scratch folder would reach the real one.
    fn withholds_roots(&self) -> bool {
        !self.recorded_roots && (self.all || !self.allow.is_empty())
    }
}

/// A replay's totals, and how each request fared.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// As it is named in the recording.
    pub server: String,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub cases: Vec<Case>,
}

/// One recorded request, and what came of sending it again.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Case {
    pub outcome: Outcome,
    pub method: String,
    pub tool: Option<String>,
    /// The start of what was asked.
    pub preview: String,
    pub frame: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<i64>,
    /// Why it was skipped, or got no response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// It was skipped only because it was not allowed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_allow: bool,
    /// Left is the recording, and right the live server.
    #[serde(flatten)]
    pub difference: Difference,
    pub recorded_ms: f64,
    pub duration_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<Box<RawValue>>,
}

/// A case's verdict. Failures sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Failed,
    Skipped,
    Passed,
}

enum Unsent {
    Skipped(&'static str),
    NotAllowed(&'static str),
    Failed(anyhow::Error),
}

struct Replay<'a> {
    script: &'a Script,
    server: &'a Server,
    options: &'a Options,
    masker: &'a Masker,
    credentials: Credentials,
    /// `None` after the server has left.
    live: Option<Live>,
    roots: Roots,
    /// The last live result in each chain of calls that may go on, by its first call.
    chains: FxHashMap<u64, String>,
    /// The live cursor for the next page of each list.
    cursors: FxHashMap<&'a str, String>,
}

/// `on_case` is told of each call as it is done.
pub async fn replay(
    script: &Script,
    server: &Server,
    options: &Options,
    masker: &Masker,
    mut on_case: impl FnMut(&Case) -> Result<()>,
) -> Result<Report> {
    let exchanges: Vec<&Exchange> = script.exchanges.iter().filter(|it| is_a_case(it)).collect();
    ensure!(!exchanges.is_empty(), Error::Invalid("the recording has no request to send".into()));
    let credentials = Credentials::given_to(server);
    let roots = Roots::new(options);
    let live = Live::connect(script, server, options, &roots).await;
    let live = live.map_err(|error| anyhow!(credentials.mask_failure(&format!("{error:#}"), masker)))?;
    let names: Vec<&str> =
        exchanges.iter().map(|it| it.call.name()).chain(live.tools.keys().map(String::as_str)).collect();
    if let Some(unknown) = options.allow.iter().find(|name| !names.contains(&name.as_str())) {
        let names = Vec::from_iter(indexmap::IndexSet::<&str>::from_iter(names));
        bail!(Error::Invalid(format!("there is no tool {unknown:?} to allow; {}", suggest(unknown, &names))));
    }
    let (chains, cursors) = Default::default();
    let mut replay =
        Replay { script, server, options, masker, credentials, live: Some(live), roots, chains, cursors };
    let mut report = Report { server: script.server.clone(), ..Report::default() };
    for exchange in exchanges {
        let case = replay.run(exchange).await;
        on_case(&case)?;
        *[&mut report.failed, &mut report.skipped, &mut report.passed][case.outcome as usize] += 1;
        report.cases.push(case);
    }
    if !script.is_whole {
        report.notes.push("The recording missed frames, so it may lack calls.".into());
    }
    if replay.roots.were_asked_for() {
        let given = match options.withholds_roots() {
            true => {
                "none, since tools that write were allowed. `oriel replay --recorded-roots` gives it the recorded ones"
            }
            false => "the recorded ones",
        };
        report.notes.push(format!("The server asked for the client's roots, and was given {given}."));
    }
    if let Some(live) = replay.live {
        live.close().await;
    }
    Ok(report)
}

/// Makes the script's one call another: `arguments` are a tool's or a prompt's, and else the whole params.
pub fn edit(script: &mut Script, arguments: &RawValue) -> Result<()> {
    ensure!(arguments.get().starts_with('{'), Error::Invalid("the arguments must be a JSON object".into()));
    for exchange in
        script.exchanges.iter_mut().filter(|it| is_a_case(it) && !it.call.method.starts_with("tasks/"))
    {
        let request = &mut exchange.call.request;
        *request = match (&*exchange.call.method, raw_at(request, &["params", "_meta"])) {
            ("tools/call" | "prompts/get", _) => {
                with_member(request, &["params", "arguments"], arguments.get())
            }
            (_, Some(meta)) => {
                with_member(request, &["params"], &with_member(arguments.get(), &["_meta"], meta))
            }
            (_, None) => with_member(request, &["params"], arguments.get()),
        };
    }
    Ok(())
}

/// The handshake only opens the connection, and how often a task was polled is chance.
fn is_a_case(exchange: &Exchange) -> bool {
    match &*exchange.call.method {
        "initialize" | "server/discover" => false,
        "tasks/get" => !exchange.reply.as_deref().is_some_and(is_working),
        _ => !exchange.call.is_negotiation(),
    }
}

fn is_working(reply: &str) -> bool {
    raw_at(reply, &["result", "status"]) == Some("\"working\"")
}

impl<'a> Replay<'a> {
    async fn run(&mut self, exchange: &'a Exchange) -> Case {
        let call = &exchange.call;
        let mut case = Case {
            outcome: Outcome::Skipped,
            method: call.method.to_string(),
            tool: call.tool.as_deref().map(String::from),
            preview: crate::transcript::preview(&call.method, &call.request),
            frame: call.spot.frame,
            call: call.spot.call,
            reason: None,
            needs_allow: false,
            difference: Difference::default(),
            recorded_ms: units::millis(exchange.duration),
            duration_ms: None,
            response: None,
        };
        match self.send(exchange).await {
            Ok((reply, took)) => {
                let reply = self.credentials.mask_response(&reply, self.masker);
                let recorded = exchange.reply.as_deref().unwrap_or("{}");
                case.difference =
                    Difference::of_replies(&call.method, recorded, &reply, &self.options.ignore);
                case.outcome = if case.difference.is_empty() { Outcome::Passed } else { Outcome::Failed };
                case.duration_ms = Some(units::millis(units::micros(took)));
                if self.options.keeps_responses {
                    case.response = RawValue::from_string(reply.trim().replace(['\r', '\n'], " ")).ok();
                }
            }
            Err(Unsent::Skipped(why)) => case.reason = Some(why.into()),
            Err(Unsent::NotAllowed(why)) => (case.reason, case.needs_allow) = (Some(why.into()), true),
            Err(Unsent::Failed(error)) => {
                case.outcome = Outcome::Failed;
                let why = self.credentials.mask_failure(&format!("{error:#}"), self.masker);
                case.reason = Some(shortened(&why, 2000));
            }
        }
        case
    }

    async fn send(&mut self, exchange: &'a Exchange) -> Result<(String, Duration), Unsent> {
        let (call, timeout) = (&exchange.call, self.options.timeout);
        let request = self.request_for(exchange)?;
        let mut live = match self.live.take() {
            Some(live) => live,
            None => Live::connect(self.script, self.server, self.options, &self.roots)
                .await
                .context("could not connect again")
                .map_err(Unsent::Failed)?,
        };
        if let Some(tool) = &call.tool {
            live.look_up(tool).await.map_err(Unsent::Failed)?;
        }
        if let Err(refusal) = self.permit(exchange, &live) {
            self.live = Some(live);
            return Err(refusal);
        }
        let (request, started) = (self.roots.permitted_in(request), Instant::now());
        let mut reply = live.request(&request).await;
        while &*call.method == "tasks/get"
            && reply.as_deref().is_ok_and(is_working)
            && started.elapsed() < timeout
        {
            tokio::time::sleep(POLL_PAUSE).await;
            reply = live.request(&request).await;
        }
        // After a failure the server may be stuck or gone, so the next call gets a new connection.
        if reply.is_ok() {
            self.live = Some(live)
        } else {
            live.close().await
        }
        let reply = reply.map_err(Unsent::Failed)?;
        if let Some(cursor) = raw_at(&reply, &["result", "nextCursor"]) {
            self.cursors.insert(&call.method, cursor.into());
        }
        if call.state.marks.intersects(Marks::INPUT_REQUIRED | Marks::TASK) {
            self.chains.insert(call.parent.unwrap_or(call.ordinal), reply.clone());
        }
        Ok((reply, started.elapsed()))
    }

    /// The recorded request, with the live server's own cursor, state or task id in it.
    fn request_for(&mut self, exchange: &Exchange) -> Result<String, Unsent> {
        let call = &exchange.call;
        let mut request = call.request.clone();
        let earlier = match call.parent {
            Some(root) => Some(
                self.chains
                    .get(&root)
                    .ok_or(Unsent::Skipped("the call that it continues was not answered"))?,
            ),
            None => None,
        };
        let of_earlier = |path: &[&str]| raw_at(earlier?, path);
        let is_task = earlier.is_some() && call.method.starts_with("tasks/");
        let task = of_earlier(&["result", "task", "taskId"]).or(of_earlier(&["result", "taskId"]));
        let state = of_earlier(&["result", "requestState"]);
        if earlier.is_some() && task.or(state).or(of_earlier(&["result", "inputRequests"])).is_none() {
            return Err(Unsent::Skipped("the call that it continues ended at once this time"));
        }
        let cursor = self.cursors.get(&*call.method).map(String::as_str);
        for (key, live) in [("taskId", task.filter(|_| is_task)), ("requestState", state), ("cursor", cursor)]
        {
            if let Some(live) = live.filter(|_| raw_at(&request, &["params", key]).is_some()) {
                request = with_member(&request, &["params", key], live);
            }
        }
        let mut answers = exchange.during.iter().filter_map(|it| self.script.asks[it.ask?].answer.as_deref());
        Err(Unsent::Skipped(match () {
            () if call.is_subscription() => "a subscription has no result to compare",
            () if call.is_cut => "it was too long to be stored whole",
            () if request.contains(MASK) => "it holds a masked value",
            () if answers.any(|it| it.contains(MASK)) => {
                "the client's answer to the server holds a masked value"
            }
            () if exchange.reply.is_none() && !self.options.keeps_responses => {
                "it has no recorded response to compare with"
            }
            () => return Ok(request),
        }))
    }

    fn permit(&self, exchange: &Exchange, live: &Live) -> Result<(), Unsent> {
        let call = &exchange.call;
        let is_allowed =
            self.options.all || self.options.allow.iter().any(|it| it == call.name() || *it == *call.method);
        // There is a task to ask about only if its call was sent.
        let is_about_own_task = call.parent.is_some() && call.method.starts_with("tasks/");
        if is_allowed || is_about_own_task || HARMLESS.contains(&&*call.method) {
            return Ok(());
        }
        let Some(tool) = &call.tool else {
            return Err(Unsent::NotAllowed("this method is not known to be read-only"));
        };
        match live.tools.get(&**tool) {
            Some(definition) if definition["annotations"]["readOnlyHint"] == true => Ok(()),
            None if call.state.outcome != oriel_wire::Outcome::Error => {
                Err(Unsent::Failed(match &live.list_refusal {
                    Some(refusal) => anyhow!("could not list the server's tools: {refusal}"),
                    None => anyhow!("the server no longer lists this tool"),
                }))
            }
            _ => Err(Unsent::NotAllowed("the server does not mark this tool read-only")),
        }
    }
}

impl Case {
    /// The tool's or, if it calls none, the method's.
    pub fn name(&self) -> &str {
        self.tool.as_deref().unwrap_or(&self.method)
    }
}
