//! One client of a mock: how far it has come in the recording, and the calls that are being played to it.

use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use indexmap::IndexMap;
use oriel_wire::message::{self, Message, Role};
use oriel_wire::{Marks, Micros, Outcome};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{SetOnce, oneshot};
use tokio_util::task::TaskTracker;

use super::Mock;
use super::sink::Sink;
use super::subscription::Interests;
use crate::json::{self, raw_at, with_member};
use crate::revision::{Revision, SUBSCRIPTION_KEY, VERSION_KEY};
use crate::script::Exchange;

const SUBSCRIPTION: [&str; 3] = ["params", "_meta", SUBSCRIPTION_KEY];
/// How much later than the recorded client another may cancel a call.
const CANCEL_GRACE: Duration = Duration::from_secs(5);
/// The TypeScript SDK drops progress that it reads together with the response.
const PAUSE_AFTER_PROGRESS: Duration = Duration::from_millis(20);
const MAX_ROUND_TRIPS: usize = 32;

pub(super) struct Client {
    mock: Arc<Mock>,
    state: Mutex<State>,
    has_left: SetOnce<()>,
    waiting_calls: TaskTracker,
}

#[derive(Default)]
struct State {
    /// How often each group of recorded requests has been asked for.
    turns: FxHashMap<u64, usize>,
    /// By id: requests to the client that await its response, and its own that it may cancel.
    asked: FxHashMap<String, oneshot::Sender<String>>,
    playing: FxHashMap<String, oneshot::Sender<()>>,
    last_ask: u64,
    /// Where notifications go that belong to no call.
    standing: Option<Sink>,
    /// The id, the filter and the stream of each `subscriptions/listen`.
    subscriptions: Vec<(String, Interests, Sink)>,
    /// Of a client that began with `initialize`, and so has no such streams.
    legacy_interests: Option<Interests>,
}

/// One request being answered.
struct Turn {
    id: String,
    request: String,
    progress_token: Option<String>,
    sink: Sink,
}

impl Client {
    pub fn new(mock: Arc<Mock>) -> Arc<Self> {
        Arc::new(Self {
            mock,
            state: Mutex::default(),
            has_left: SetOnce::new(),
            waiting_calls: TaskTracker::new(),
        })
    }

    pub fn listen(&self, sink: Sink) {
        self.state.lock().standing = Some(sink);
    }

    /// The client has gone. Calls that need nothing more from it are played to their end.
    pub fn leave(&self) {
        let mut state = self.state.lock();
        let _ = self.has_left.set(());
        state.standing = None;
        state.asked.clear();
        state.subscriptions.clear();
    }

    pub async fn has_played_all(&self) {
        self.waiting_calls.close();
        self.waiting_calls.wait().await;
    }

    /// Takes a message or a batch. All that answers it goes to `sink`.
    pub fn receive(self: &Arc<Self>, text: &str, sink: &Sink) {
        for part in message::parts(text.trim_start_matches('\u{feff}')) {
            let Some(message) = Message::parse(part) else {
                sink.send(&error("null", -32700, "This is not a JSON-RPC message"));
                continue;
            };
            let (id, method) =
                (message.id.map_or("", |it| it.get()), message::string(message.method).unwrap_or_default());
            match message.role() {
                Role::Request => {
                    let progress_token =
                        message.params.fields.meta.fields.progress_token.map(|it| it.get().into());
                    let turn =
                        Turn { id: id.into(), request: part.into(), progress_token, sink: sink.clone() };
                    self.answer(turn, &method);
                }
                Role::Response => drop(self.state.lock().asked.remove(id).map(|it| it.send(part.into()))),
                Role::Notification if method == "notifications/cancelled" => {
                    let (id, mut state) =
                        (message.params.fields.request_id.map_or("", |it| it.get()), self.state.lock());
                    state.playing.remove(id).map(|cancel| cancel.send(()));
                    state.subscriptions.retain(|it| it.0 != id);
                }
                Role::Notification => {}
            }
        }
    }

    fn answer(self: &Arc<Self>, turn: Turn, method: &str) {
        match method {
            "subscriptions/listen" => return self.subscribe(turn),
            "initialize" => self.state.lock().legacy_interests = Some(Interests::all_lists()),
            "resources/subscribe" | "resources/unsubscribe" => {
                if let Some(interests) = &mut self.state.lock().legacy_interests {
                    interests.set_resource(&turn.request, method == "resources/subscribe");
                }
            }
            _ => {}
        }
        let Some(index) = self.next_recorded(method, &turn.request) else {
            return turn.sink.send(&self.unrecorded(&turn.id, method, &turn.request));
        };
        let must_fail = self.mock.must_fail(&self.mock.script.exchanges[index].call);
        let (cancel, cancelled) = oneshot::channel();
        self.state.lock().playing.insert(turn.id.clone(), cancel);
        let client = self.clone();
        let mut playing = Box::pin(async move {
            tokio::select! {
                // A call that is cancelled gets no answer, even if it is ready by now.
                biased;
                Ok(()) = cancelled => {}
                () = client.play(&client.mock.script.exchanges[index], &turn, must_fail) => {}
                () = turn.sink.closed() => {}
            }
            client.state.lock().playing.remove(&turn.id);
        });
        // Most calls wait for nothing. They are answered here, so at once and in the order of asking.
        if playing.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            self.waiting_calls.spawn(playing);
        }
    }

    /// The exchange whose turn it is to answer this request.
    fn next_recorded(&self, method: &str, request: &str) -> Option<usize> {
        let (key, group) = self.mock.index.find(method, request)?;
        let mut state = self.state.lock();
        let times = state.turns.entry(key).and_modify(|times| *times += 1).or_default();
        Some(group[(*times).min(group.len() - 1)])
    }

    fn subscribe(&self, turn: Turn) {
        let filter = raw_at(&turn.request, &["params", "notifications"]).unwrap_or("{}");
        let filter: Value = serde_json::from_str(filter).unwrap_or_default();
        let accepted = json!({ "jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": {
            "_meta": {},
            "notifications": filter,
        } });
        turn.sink.send(&with_member(&accepted.to_string(), &SUBSCRIPTION, &turn.id));
        let mut state = self.state.lock();
        state.subscriptions.retain(|it| !it.2.is_closed());
        state.subscriptions.push((turn.id, Interests::from(filter), turn.sink));
    }

    fn unrecorded(&self, id: &str, method: &str, request: &str) -> String {
        let version = raw_at(request, &["params", "protocolVersion"]).map(|it| it.trim_matches('"'));
        let Mock { script, index, options, .. } = &*self.mock;
        if let Some(result) = self.mock.standing_result(method, version) {
            return with_member(&json!({ "jsonrpc": "2.0", "result": result }).to_string(), &["id"], id);
        }
        if method == "server/discover" {
            return error(id, -32601, "Method not found: the recorded session began with initialize");
        }
        let Some((nearest, question)) = index.nearest(script, method, request) else {
            return error(id, -32601, "The recording has no requests");
        };
        let question = question.to_string();
        let shown = json::shortened(&question, 500);
        let words = format!(
            "The recording has no such {} request. The nearest is {nearest} {shown}",
            json::shortened(method, 100)
        );
        (options.log)(&words);
        let code = if nearest == method { -32602 } else { -32601 };
        let data = with_member(&json!({ "method": nearest }).to_string(), &["params"], &question);
        with_member(&error(id, code, &words), &["error", "data", "nearest"], &data)
    }

    async fn play<'a>(&'a self, mut exchange: &'a Exchange, turn: &Turn, must_fail: bool) {
        pause(self.mock.delay(&exchange.call)).await;
        if must_fail {
            return turn.sink.send(&error(&turn.id, -32603, "An error that the mock injected"));
        }
        let is_legacy = raw_at(&turn.request, &["params", "_meta", VERSION_KEY]).is_none();
        for _ in 0..MAX_ROUND_TRIPS {
            self.lead_up(exchange, turn).await;
            if !is_legacy || !exchange.call.state.marks.contains(Marks::INPUT_REQUIRED) {
                turn.sink.send(&reply(exchange, turn));
                return exchange.after.iter().for_each(|text| self.notify(text, None));
            }
            match self.go_round(exchange, turn).await {
                Ok(next) => exchange = next,
                Err(refusal) => return turn.sink.send(&refusal),
            }
        }
        turn.sink.send(&error(&turn.id, -32603, "The recorded call asks for input without end"));
    }

    /// A legacy client knows no round trips. It is asked each question directly, and its answers pick the next one.
    async fn go_round(&self, exchange: &Exchange, turn: &Turn) -> Result<&Exchange, String> {
        let questions = exchange.result().and_then(|it| raw_at(it, &["inputRequests"])).unwrap_or_default();
        let questions: IndexMap<String, &RawValue> = serde_json::from_str(questions).unwrap_or_default();
        let mut request = turn.request.clone();
        for (key, question) in questions {
            let answer = self.ask(&with_member(question.get(), &["jsonrpc"], r#""2.0""#), &turn.sink).await;
            let result = answer.as_deref().and_then(|it| raw_at(it, &["result"])).ok_or_else(|| {
                error(&turn.id, -32603, "The client did not give the input that the call needs")
            })?;
            request = with_member(&request, &["params", "inputResponses", &key], result);
        }
        let method = &*exchange.call.method;
        let next = self.next_recorded(method, &request);
        next.map(|index| &self.mock.script.exchanges[index])
            .ok_or_else(|| self.unrecorded(&turn.id, method, &request))
    }

    /// Plays all that came before the response.
    async fn lead_up(&self, exchange: &Exchange, turn: &Turn) {
        let mut played: Micros = 0;
        let recorded = |from: Micros, to: Micros| match self.mock.options.latency {
            true => duration(to.saturating_sub(from)),
            false => Duration::ZERO,
        };
        for aside in &exchange.during {
            pause(recorded(played, aside.offset)).await;
            played = played.max(aside.offset);
            match aside.ask.map(|index| &self.mock.script.asks[index]) {
                Some(ask) if ask.answer.is_some() => {
                    self.ask(&aside.text, &turn.sink).await;
                    played = played.saturating_add(ask.duration);
                }
                Some(_) => {}
                None => self.notify(&aside.text, Some(turn)),
            }
        }
        if exchange.reply.is_none() && exchange.call.state.outcome == Outcome::Cancelled {
            let patience = duration(exchange.duration).saturating_add(CANCEL_GRACE);
            let _ = tokio::time::timeout(patience, self.has_left.wait()).await;
            return;
        }
        let has_progress =
            turn.progress_token.is_some() && exchange.during.iter().any(|it| is_progress(&it.text));
        let least = if has_progress { PAUSE_AFTER_PROGRESS } else { Duration::ZERO };
        pause(recorded(played, exchange.duration).max(least)).await;
    }

    /// The client's response, unless it leaves.
    async fn ask(&self, request: &str, sink: &Sink) -> Option<String> {
        let (waiter, answered) = oneshot::channel();
        {
            let mut state = self.state.lock();
            if self.has_left.initialized() {
                return None;
            }
            state.last_ask += 1;
            let id = state.last_ask.to_string();
            sink.send(&with_member(request, &["id"], &id));
            state.asked.insert(id, waiter);
        }
        answered.await.ok()
    }

    fn notify(&self, text: &str, turn: Option<&Turn>) {
        let state = self.state.lock();
        if raw_at(text, &SUBSCRIPTION).is_some() {
            let notification = json::parse(text).unwrap_or_default();
            for (id, _, sink) in state.subscriptions.iter().filter(|it| it.1.cover(&notification)) {
                sink.send(&with_member(text, &SUBSCRIPTION, id));
            }
            if state.legacy_interests.as_ref().is_some_and(|it| it.cover(&notification)) {
                state.standing.iter().for_each(|sink| sink.send(text));
            }
        } else if is_progress(text) {
            if let Some((token, sink)) = turn.and_then(|it| Some((it.progress_token.as_ref()?, &it.sink))) {
                sink.send(&with_member(text, &["params", "progressToken"], token));
            }
        } else if let Some(sink) = turn.map(|it| &it.sink).or(state.standing.as_ref()) {
            sink.send(text);
        }
    }
}

fn reply(exchange: &Exchange, turn: &Turn) -> String {
    let failure = |why: &str| error(&turn.id, -32603, why);
    match (&exchange.reply, &exchange.refusal) {
        _ if exchange.call.is_cut => failure("The recorded call was too long to be stored whole"),
        (Some(reply), _) => {
            let reply = with_member(reply, &["id"], &turn.id);
            match older_version(exchange, turn) {
                Some(version) => with_member(&reply, &["result", "protocolVersion"], version),
                None => reply,
            }
        }
        (None, Some(why)) => failure(&format!("The recorded call failed: {why}")),
        (None, None) => failure("The recorded call got no response"),
    }
}

/// What an `initialize` asks for, if that is older than the recorded session. Such a client would hang up on a newer one.
fn older_version<'a>(exchange: &Exchange, turn: &'a Turn) -> Option<&'a str> {
    if &*exchange.call.method != "initialize" {
        return None;
    }
    let revision = |version: &str| Revision::nearest(version.trim_matches('"'));
    let asked = raw_at(&turn.request, &["params", "protocolVersion"])?;
    let recorded = raw_at(&exchange.call.request, &["params", "protocolVersion"])?;
    let agreed = raw_at(exchange.result()?, &["protocolVersion"])?;
    (revision(asked) < revision(recorded).min(revision(agreed))).then_some(asked)
}

fn is_progress(notification: &str) -> bool {
    raw_at(notification, &["params", "progressToken"]).is_some()
}

fn duration(micros: Micros) -> Duration {
    Duration::from_micros(micros.try_into().unwrap_or(0))
}

/// A timer would round no time up to a millisecond.
async fn pause(time: Duration) {
    if !time.is_zero() {
        tokio::time::sleep(time).await;
    }
}

fn error(id: &str, code: i32, message: &str) -> String {
    let error = json!({ "code": code, "message": message });
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}
