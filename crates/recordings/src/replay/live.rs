//! Talks to a live server as the recorded client did: in its revision, with its capabilities and its answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use oriel_mask::MASK;
use oriel_net::{Client, ClientError, Server};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Options;
use crate::json::{self, raw_at, with_member};
use crate::revision::VERSION_KEY;
use crate::script::{Ask, Script};

const NO_ROOTS: &str = r#"{"roots":[]}"#;
const NO_ANSWER: &str =
    r#"{"jsonrpc":"2.0","error":{"code":-32603,"message":"The recording has no answer to this request"}}"#;

pub(super) struct Live {
    client: Client,
    pub tools: FxHashMap<String, Value>,
    /// Why there are none, if the server would not list them.
    pub list_refusal: Option<ClientError>,
}

/// What becomes of the client's roots, over all the connections of one replay.
#[derive(Clone)]
pub(super) struct Roots {
    are_withheld: bool,
    were_asked_for: Arc<AtomicBool>,
}

impl Roots {
    pub fn new(options: &Options) -> Self {
        Self { are_withheld: options.withholds_roots(), were_asked_for: Arc::default() }
    }

    /// A modern client gives its roots inside a further round trip.
    pub fn permitted_in(&self, request: String) -> String {
        let Some(answers) = raw_at(&request, &["params", "inputResponses"]) else { return request };
        let mut permitted = request.clone();
        for (key, _) in json::members(answers).iter().filter(|it| raw_at(it.1.get(), &["roots"]).is_some()) {
            if let Some(instead) = self.ask() {
                permitted = with_member(&permitted, &["params", "inputResponses", key], instead);
            }
        }
        permitted
    }

    pub fn were_asked_for(&self) -> bool {
        self.were_asked_for.load(Ordering::Relaxed)
    }

    /// Notes that the server has asked. Gives the result that takes the recorded one's place, if there is one.
    fn ask(&self) -> Option<&'static str> {
        self.were_asked_for.store(true, Ordering::Relaxed);
        self.are_withheld.then_some(NO_ROOTS)
    }
}

impl Live {
    pub async fn connect(script: &Script, server: &Server, options: &Options, roots: &Roots) -> Result<Self> {
        let mut answers = Answers {
            asks: script.asks.clone(),
            is_used: vec![false; script.asks.len()],
            roots: roots.clone(),
        };
        let mut client = Client::open(server, Box::new(move |method, request| answers.to(method, request)))?;
        client.limit = client.limit.max(options.timeout);
        let metas = script.exchanges.iter().filter(|it| !it.call.is_negotiation());
        let mut metas = metas.filter_map(|it| raw_at(&it.call.request, &["params", "_meta"]));
        let modern =
            metas.find(|meta| raw_at(meta, &[VERSION_KEY]).is_some()).filter(|_| script.opening().is_none());
        if let Some(meta) = modern {
            client.carry(meta.into());
        } else {
            // A recording over HTTP may start after the handshake.
            let own = || Client::own_opening(&json!({}));
            let request = script.opening().map_or_else(own, |it| it.call.request.clone());
            client.initialize(&request).await.context("could not connect")?;
        }
        let mut live = Self { client, tools: FxHashMap::default(), list_refusal: None };
        // With no handshake, this is what waits for the server to start.
        if modern.is_some() || script.exchanges.iter().any(|it| it.call.tool.is_some()) {
            live.list_tools().await?;
        }
        live.client.limit = options.timeout;
        Ok(live)
    }

    /// Lists the tools again if this one may have come or changed since.
    pub async fn look_up(&mut self, tool: &str) -> Result<()> {
        let is_known = !self.client.have_tools_changed() && self.tools.contains_key(tool);
        if is_known { Ok(()) } else { self.list_tools().await }
    }

    async fn list_tools(&mut self) -> Result<()> {
        let tools;
        (tools, self.list_refusal) = match self.client.list("tools").await {
            Err(refusal @ ClientError::Refused { .. }) => (Vec::new(), Some(refusal)),
            listed => (listed.context("could not list the server's tools")?, None),
        };
        self.tools = tools.into_iter().filter_map(|it| Some((it["name"].as_str()?.into(), it))).collect();
        Ok(())
    }

    /// Sends the request under an id of its own, and gives the response.
    pub async fn request(&self, request: &str) -> Result<String> {
        Ok(self.client.exchange(request).await?)
    }

    pub async fn close(self) {
        self.client.close().await;
    }
}

struct Answers {
    asks: Vec<Ask>,
    is_used: Vec<bool>,
    roots: Roots,
}

impl Answers {
    /// What the recorded client answered to the same request. To another question it gave no answer, and
    /// above all no consent.
    fn to(&mut self, method: &str, request: &str) -> String {
        if method == "roots/list"
            && let Some(instead) = self.roots.ask()
        {
            return with_member(r#"{"jsonrpc":"2.0"}"#, &["result"], instead);
        }
        let fingerprint = json::fingerprint(method, request);
        let usable = self.asks.iter().enumerate().filter_map(|(index, ask)| {
            let is_alike =
                ask.fingerprint == fingerprint || ask.method == method && method == "sampling/createMessage";
            let answer = ask.answer.as_deref().filter(|it| is_alike && !it.contains(MASK))?;
            Some((index, ask.fingerprint != fingerprint, answer))
        });
        let best = usable.min_by_key(|&(index, differs, _)| (differs, self.is_used[index]));
        let Some((index, _, answer)) = best else { return NO_ANSWER.into() };
        self.is_used[index] = true;
        answer.into()
    }
}
