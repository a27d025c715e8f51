//! Calls that outlast one reply: multi-round-trip requests, tasks and subscriptions.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::open_calls::{Key, OpenCall};
use super::{Origin, Pairer};
use crate::message::{Body, Id, Message, Raw, string};
use crate::{Marks, Outcome, Side};

/// Clients may never come back with the input, so only the newest requests for it are kept.
const MAX_AWAITING_INPUT: usize = 1024;

/// What identifies a request across its round trips, since no field points back.
#[derive(Debug, Clone, Copy)]
pub(super) struct Round {
    target: u64,
    arguments: u64,
}

#[derive(Debug, Default)]
pub(super) struct Rounds(VecDeque<AwaitingInput>);

#[derive(Debug)]
struct AwaitingInput {
    round: Round,
    state: Option<u64>,
    questions: u64,
    root: u64,
}

impl Round {
    pub fn of(method: &str, params: &Body<'_>) -> Option<Self> {
        matches!(method, "tools/call" | "prompts/get" | "resources/read").then(|| Self {
            target: hash((method, string(params.name.or(params.uri)))),
            arguments: hash(params.arguments.map(RawValue::get)),
        })
    }

    pub fn is_retry(params: &Body<'_>) -> bool {
        params.request_state.or(params.input_responses).is_some()
    }
}

impl Rounds {
    pub fn roots(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|awaiting| awaiting.root)
    }

    pub fn on_result(&mut self, call: &mut OpenCall, result: &Body<'_>) {
        if string(result.result_type).as_deref() != Some("input_required") {
            return;
        }
        call.state.marks |= Marks::INPUT_REQUIRED;
        let Some(round) = call.round else { return };
        if self.0.len() == MAX_AWAITING_INPUT {
            self.0.pop_front();
        }
        self.0.push_back(AwaitingInput {
            round,
            state: string(result.request_state).map(hash),
            questions: hash_keys(result.input_requests),
            root: call.root,
        });
    }

    /// The first call of the chain that this request continues.
    pub fn take_root(&mut self, round: Round, params: &Body<'_>) -> Option<u64> {
        if !Round::is_retry(params) {
            return None;
        }
        let state = string(params.request_state).map(hash);
        let answers = hash_keys(params.input_responses);
        let candidates = self.0.iter().enumerate().filter_map(|(index, earlier)| {
            let likeness = (earlier.round.arguments == round.arguments, earlier.questions == answers);
            let continues = earlier.round.target == round.target
                && earlier.state == state
                && (state.is_some() || likeness.0);
            continues.then_some((likeness, index))
        });
        let (_, index) = candidates.max()?;
        self.0.remove(index).map(|earlier| earlier.root)
    }
}

impl Pairer {
    /// Keeps the call open if its reply is a task, and otherwise gives it back.
    pub(super) fn become_task(
        &mut self,
        mut call: OpenCall,
        origin: Origin,
        result: &Body<'_>,
    ) -> Option<OpenCall> {
        let is_extension = string(result.result_type).as_deref() == Some("task");
        if call.method.starts_with("tasks/") || !(is_extension || result.task.is_some()) {
            return Some(call);
        }
        let nested = Body::of(result.task);
        let task = if nested.task_id.is_some() { &nested } else { result };
        let Some(id) = Id::of(task.task_id) else { return Some(call) };

        let ordinal = call.ordinal;
        call.state.marks |= Marks::TASK;
        call.keys.retain(|key| matches!(key, Key::Progress(..)));
        call.keys.push(Key::Task(origin.sender.peer(), id));
        self.open.insert(call);
        self.on_task_status(ordinal, origin, task);
        None
    }

    pub(super) fn task_named_by(&self, origin: Origin, method: &str, params: &Body<'_>) -> Option<u64> {
        method.starts_with("tasks/").then(|| self.find_task(origin.sender, params)).flatten()
    }

    pub(super) fn find_task(&self, caller: Side, body: &Body<'_>) -> Option<u64> {
        self.open.find(&Key::Task(caller, Id::of(body.task_id)?), None)
    }

    pub(super) fn on_task_reply(&mut self, task: u64, method: &str, origin: Origin, reply: &Message<'_>) {
        if method != "tasks/result" {
            return self.on_task_status(task, origin, &reply.result.fields);
        }
        // A poll may have said `completed` already, but only this reply holds the result.
        self.change(task, |state| {
            state.finish(Outcome::Ok, origin.at);
            state.reply = Some(origin.place);
            if reply.is_failure() && state.outcome == Outcome::Ok {
                state.outcome = Outcome::Error;
            }
        });
    }

    pub(super) fn on_task_status(&mut self, call: u64, origin: Origin, task: &Body<'_>) {
        let outcome = match string(task.status).as_deref() {
            Some("completed") if Body::of(task.result).says_error() => Outcome::Error,
            Some("completed") => Outcome::Ok,
            Some("failed") => Outcome::Error,
            Some("cancelled") => Outcome::Cancelled,
            Some(_) => return self.extend_deadline(call, origin.at),
            None => return,
        };
        self.change(call, |state| {
            if state.outcome == Outcome::Open || task.result.is_some() {
                state.reply = Some(origin.place);
            }
            state.finish(outcome, origin.at);
        });
    }

    /// The subscription or task that `_meta` ties a message to.
    pub(super) fn related_call(&self, origin: Origin, params: &Body<'_>) -> Option<u64> {
        let meta = &params.meta.fields;
        if let Some(id) = Id::of(meta.subscription_id) {
            return self.open.find(&Key::Request(origin.sender.peer(), id), origin.exchange);
        }
        let task = Body::of(Some(meta.related_task?));
        self.find_task(origin.sender.peer(), &task).or_else(|| self.find_task(origin.sender, &task))
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn hash_keys(object: Raw<'_>) -> u64 {
    let members: BTreeMap<String, IgnoredAny> =
        object.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    hash(members.keys().collect::<Vec<_>>())
}
