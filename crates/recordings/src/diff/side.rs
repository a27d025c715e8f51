//! Reads one of the two sessions: sums it up, and hands on its calls with their answers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use oriel_store::units::millis;
use oriel_tool::json::Exact;
use oriel_wire::{Marks, Micros, Outcome, Peer, Side};
use serde::Serialize;

use super::pairs::Answered;
use crate::json;
use crate::transcript::{Call, Event, Message, Role, Session};
use crate::{Source, Watch};

const BATCH_BYTES: usize = 256 << 10;
/// The calls of any more names are counted together.
const MAX_NAMES: usize = 4096;
/// A call that is cancelled sooner says nothing of the server. Over HTTP a client's timeout looks like any cancel.
const PATIENCE: Micros = 2_000_000;
/// Stands for the reply to a call that got none.
const NO_ANSWER: &str = r#"{"error":"no answer"}"#;

/// Who one session was with, and its totals.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub session: i64,
    pub server: String,
    pub server_info: Option<Peer>,
    pub protocol: Option<String>,
    pub calls: u64,
    pub failures: u64,
    /// The last list, with all its pages.
    #[serde(skip)]
    pub(super) tools: Option<IndexMap<String, Exact>>,
    #[serde(skip)]
    pub(super) figures: IndexMap<String, Figures>,
    #[serde(skip)]
    pub(super) is_whole: bool,
    #[serde(skip)]
    pub(super) cut_calls: u64,
}

/// How one tool or method fared in one session.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub calls: u64,
    pub failures: u64,
    pub error_rate: f64,
    /// Nearest-rank, to within 1%.
    pub p50_ms: Option<f64>,
    pub p95_ms: Option<f64>,
}

#[derive(Default)]
struct Tally {
    calls: u64,
    failures: u64,
    /// How often each duration came, rounded down to its 8 highest bits.
    durations: BTreeMap<Micros, u64>,
}

pub(super) fn read(source: &Source, watch: Watch<'_>, out: &SyncSender<Vec<Answered>>) -> Result<Summary> {
    let (mut summary, mut tallies) = (Summary::default(), IndexMap::<Arc<str>, Tally>::new());
    let (mut batch, mut batch_bytes) = (Vec::new(), 0);
    source.read(watch, &mut |session, event| {
        match event {
            Event::Message(
                message @ Message { role: Role::Response(Some(call)), from: Side::Server, .. },
            ) => {
                if let Some(answered) = summary.take(call, message.text, message.is_cut) {
                    batch_bytes += answered.size();
                    batch.push(answered);
                }
            }
            Event::Finished(call, end, _)
                if call.from == Side::Client && !call.is_negotiation() && !call.is_subscription() =>
            {
                let name = call.tool.as_ref().unwrap_or(&call.method);
                let name = if tallies.len() < MAX_NAMES || tallies.contains_key(name) {
                    name.clone()
                } else {
                    "(others)".into()
                };
                let has_failed = call.has_failed() || is_lost(session, call, end.at);
                tallies.entry(name).or_default().add(call, has_failed);
                let was_left = call.state.outcome == Outcome::Cancelled && call.duration() >= Some(PATIENCE);
                if !call.is_answered && (has_failed || was_left) && session.is_whole() {
                    batch.extend(summary.take(call, NO_ANSWER, false).inspect(|it| batch_bytes += it.size()));
                }
            }
            Event::End(_) => summary.end(session),
            _ => {}
        }
        if batch_bytes >= BATCH_BYTES || matches!(event, Event::End(_)) {
            batch_bytes = 0;
            out.send(std::mem::take(&mut batch)).map_err(|_| anyhow!("the comparison has stopped"))?;
        }
        Ok(())
    })?;
    summary.calls = tallies.values().map(|it| it.calls).sum();
    summary.failures = tallies.values().map(|it| it.failures).sum();
    summary.figures = tallies.iter().map(|(name, tally)| (name.to_string(), tally.figures())).collect();
    Ok(summary)
}

impl Summary {
    /// Keeps a list of tools, and gives back any other answer that is to be compared.
    fn take(&mut self, call: &Call, reply: &str, is_cut: bool) -> Option<Answered> {
        match &*call.method {
            _ if call.is_cut || is_cut => {
                self.cut_calls += 1;
                None
            }
            "tools/list" => {
                let listed = json::tools_in(reply)?;
                let tools = self.tools.get_or_insert_default();
                if json::raw_at(&call.request, &["params", "cursor"]).is_none_or(|it| it == "null") {
                    tools.clear();
                }
                tools.extend(listed.into_iter().map(|(name, tool)| (name, Exact::parse(tool))));
                None
            }
            "initialize" | "server/discover" | "ping" => None,
            method => Some(Answered {
                key: json::fingerprint(method, &call.request),
                method: call.method.clone(),
                tool: call.tool.clone(),
                frame: call.spot.frame,
                call: call.spot.call,
                request: call.request.clone(),
                reply: reply.into(),
            }),
        }
    }

    fn end(&mut self, session: &Session<'_>) {
        (self.session, self.server, self.is_whole) =
            (session.facts.id, session.facts.server.clone(), session.is_whole());
        (self.server_info, self.protocol) =
            (session.handshake.server.clone(), session.handshake.protocol.clone());
    }
}

fn is_lost(session: &Session<'_>, call: &Call, end: Micros) -> bool {
    let is_overdue = session.facts.ending.is_some() || call.state.deadline.is_some_and(|it| it <= end);
    call.state.marks.contains(Marks::TIMED_OUT)
        || call.state.outcome == Outcome::Open && is_overdue && !call.state.marks.contains(Marks::TASK)
}

impl Tally {
    fn add(&mut self, call: &Call, has_failed: bool) {
        self.calls += 1;
        self.failures += u64::from(has_failed);
        if let Some(duration) = call.duration().filter(|_| call.is_answered).map(|it| it.max(1)) {
            let dropped = duration.ilog2().saturating_sub(7);
            *self.durations.entry(duration >> dropped << dropped).or_default() += 1;
        }
    }

    fn figures(&self) -> Figures {
        let answered: u64 = self.durations.values().sum();
        let percentile = |percent: u64| {
            let mut seen = 0;
            let mut running = self.durations.iter().map(|(duration, count)| {
                seen += count;
                (*duration, seen)
            });
            running.find(|(_, seen)| seen * 100 >= answered * percent).map(|(duration, _)| millis(duration))
        };
        let error_rate = self.failures as f64 / self.calls as f64;
        Figures {
            calls: self.calls,
            failures: self.failures,
            error_rate,
            p50_ms: percentile(50),
            p95_ms: percentile(95),
        }
    }
}
