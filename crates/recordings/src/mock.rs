//! Stands in for a recorded server.

mod client;
mod http;
mod matching;
mod output_schemas;
mod sink;
mod stdio;
mod subscription;

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use oriel_mask::MASK;
use oriel_tool::suggest;
use parking_lot::Mutex;
use serde_json::{Value, json};

pub use self::http::serve_http;
use self::matching::Index;
pub use self::stdio::serve_stdio;
use self::subscription::KINDS;
use crate::json::raw_at;
use crate::revision::Revision;
use crate::script::Script;
use crate::transcript::Call;

/// A setting for one tool or method or, without a name, for every request but the handshake.
pub type Injected<T> = Vec<(Option<String>, T)>;

/// The delays and errors that a mock adds to the recording, and where it logs.
pub struct Options {
    /// Each call takes as long as it did.
    pub latency: bool,
    pub delays: Injected<Duration>,
    /// From 0 to 1.
    pub error_rates: Injected<f64>,
    pub seed: u64,
    /// Takes a line for the person who runs the mock.
    pub log: fn(&str),
}

/// A server that answers from a recorded session.
pub struct Mock {
    script: Script,
    index: Index,
    options: Options,
    dice: Mutex<fastrand::Rng>,
}

impl Mock {
    /// Fails if the script has no response, or the options name a tool or method that it lacks.
    pub fn new(mut script: Script, options: Options) -> Result<Self> {
        ensure!(
            script.exchanges.iter().any(|it| it.reply.is_some()),
            "the recording has no response to give"
        );
        let names = script.exchanges.iter().flat_map(|it| [it.call.name(), &it.call.method]);
        let names = Vec::from_iter(names.collect::<IndexSet<&str>>());
        let mut named =
            options.delays.iter().map(|it| &it.0).chain(options.error_rates.iter().map(|it| &it.0)).flatten();
        if let Some(unknown) = named.find(|name| !names.contains(&name.as_str())) {
            bail!("the recording has no tool or method {unknown:?}; {}", suggest(unknown, &names));
        }
        let masked = script
            .exchanges
            .iter()
            .filter(|it| it.reply.as_ref().is_some_and(|it| it.contains(MASK)))
            .count();
        if masked > 0 {
            (options.log)(&format!("{masked} of the responses hold {MASK} in place of a secret."));
        }
        for tool in output_schemas::drop_unmet(&mut script) {
            (options.log)(&format!("{tool:?} is listed without its outputSchema, which {MASK} would fail."));
        }
        Ok(Self {
            index: Index::new(&script),
            dice: fastrand::Rng::with_seed(options.seed).into(),
            script,
            options,
        })
    }

    fn delay(&self, call: &Call) -> Duration {
        setting_for(&self.options.delays, call).unwrap_or_default()
    }

    fn must_fail(&self, call: &Call) -> bool {
        setting_for(&self.options.error_rates, call).is_some_and(|rate| self.dice.lock().f64() < rate)
    }

    /// A client may have asked for them in another process, or not at all. Then they are what it was seen to use.
    fn capabilities(&self) -> Value {
        let mut used = json!({});
        for exchange in &self.script.exchanges {
            let method = &*exchange.call.method;
            let kind = match method.split('/').next().unwrap_or_default() {
                "completion" => "completions",
                kind @ ("tools" | "prompts" | "resources") => kind,
                _ => "",
            };
            if !kind.is_empty() && used[kind].is_null() {
                used[kind] = json!({});
            }
            if method == "server/discover"
                && let Some(declared) = exchange.result().and_then(|it| raw_at(it, &["capabilities"]))
            {
                return serde_json::from_str(declared).unwrap_or(used);
            }
            for (filter, kind, flag, _) in KINDS.into_iter().filter(|_| exchange.call.is_subscription()) {
                if raw_at(&exchange.call.request, &["params", "notifications", filter]).is_some() {
                    used[kind][flag] = true.into();
                }
            }
        }
        used
    }

    /// The result for what every client may ask, whether or not the recorded one did.
    fn standing_result(&self, method: &str, asked_version: Option<&str>) -> Option<Value> {
        let script = &self.script;
        let protocol = script.handshake.protocol.as_deref();
        let is_modern = protocol.is_some_and(|it| Revision::nearest(it).is_modern());
        let peer = script.handshake.server.as_ref();
        let info = json!({
            "name": peer.map_or(&script.server, |it| &it.name),
            "version": peer.and_then(|it| it.version.as_deref()).unwrap_or("0"),
        });
        Some(match method {
            "ping" | "logging/setLevel" => json!({}),
            "resources/subscribe" | "resources/unsubscribe" if is_modern => json!({}),
            // A legacy client can use modern results, which only have more in them.
            "initialize" => {
                let version =
                    asked_version.map_or(Revision::Nov2025, Revision::nearest).min(Revision::Nov2025);
                json!({ "protocolVersion": version.name(), "capabilities": self.capabilities(), "serverInfo": info })
            }
            "server/discover" if is_modern => json!({
                "resultType": "complete",
                "supportedVersions": [protocol],
                "capabilities": self.capabilities(),
                "ttlMs": 0,
                "cacheScope": "private",
                "_meta": { crate::revision::SERVER_KEY: info },
            }),
            _ => return None,
        })
    }
}

/// The most particular setting wins.
fn setting_for<T: Copy>(settings: &Injected<T>, call: &Call) -> Option<T> {
    let named = |name: Option<&str>| settings.iter().rfind(|it| it.0.as_deref() == name).map(|it| it.1);
    let general = || named(None).filter(|_| !matching::is_handshake(&call.method));
    named(Some(call.name())).or(named(Some(&call.method))).or_else(general)
}
