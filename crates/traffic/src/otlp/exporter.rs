//! Gathers spans into a batch, and posts it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use flate2::write::GzEncoder;
use http::Method;
use oriel_store::{CallRow, Messages, SessionRow, Store};
use oriel_wire::Kind;
use prost::Message;
use serde::Serialize;
use tokio::runtime::Runtime;

use super::proto::{self, Attribute, PartialSuccess, ResourceSpans};
use super::{Settings, span};

/// Collectors commonly refuse more than 4 MiB.
const BATCH_BYTES: usize = 2 << 20;
const MAX_REPLY_BYTES: usize = 1 << 20;
const RETRY_WAITS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(30));

/// What became of the calls.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sent {
    pub spans: u64,
    /// Calls that may yet be answered, and so have no span.
    pub still_open: u64,
    pub not_sampled: u64,
    /// Spans that the collector got and refused.
    pub rejected: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejection: Option<String>,
}

impl Sent {
    /// The calls that have been dealt with.
    pub fn total(&self) -> u64 {
        self.spans + self.still_open + self.not_sampled + self.rejected
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot send spans to {endpoint}: {why:#}")]
pub struct Failure {
    endpoint: String,
    why: anyhow::Error,
    retry: Retry,
}

#[derive(Debug, Clone, Copy)]
enum Retry {
    Never,
    Soon,
    After(Duration),
}

impl Failure {
    /// How long to wait after this many retries. `None` if the batch will never be taken.
    pub fn wait(&self, retries: u32) -> Option<Duration> {
        let backoff = RETRY_WAITS.0 * (1 << retries.min(16));
        match self.retry {
            Retry::Never => None,
            Retry::Soon => Some(backoff.min(RETRY_WAITS.1)),
            Retry::After(wait) => Some(wait.max(backoff).min(RETRY_WAITS.1)),
        }
    }
}

pub struct Exporter {
    pub sent: Sent,
    store: Store,
    settings: Settings,
    /// Made on first use, on the thread that sends.
    runtime: Option<Runtime>,
    /// The batch's sessions, each with its place in the batch.
    sessions: BTreeMap<i64, (SessionRow, usize)>,
    batch: proto::Request,
    spans: usize,
    bytes: usize,
}

impl Exporter {
    pub fn new(store: Store, settings: Settings) -> Self {
        let (sent, sessions, batch) = Default::default();
        Self { sent, store, settings, runtime: None, sessions, batch, spans: 0, bytes: 0 }
    }

    pub fn add(&mut self, call: &CallRow, messages: &Messages) -> Result<()> {
        if call.kind != Kind::Call {
            return Ok(());
        }
        if call.status.is_open() {
            self.sent.still_open += 1;
            return Ok(());
        }
        let groups = &mut self.batch.resource_spans;
        let (session, place) = match self.sessions.entry(call.session) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let session = self.store.session(Some(call.session))?;
                groups.push(group_for(&session, &self.settings));
                new.insert((session, groups.len() - 1))
            }
        };
        match span::of(call, messages, session, &self.settings) {
            Some(span) => {
                (self.spans, self.bytes) = (self.spans + 1, self.bytes + span.encoded_len());
                groups[*place].scope_spans.spans.push(span);
            }
            None => self.sent.not_sampled += 1,
        }
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.spans.max(self.sessions.len()) >= self.settings.batch_spans || self.bytes >= BATCH_BYTES
    }

    /// A batch that fails stays, for another try or [`Self::clear`].
    pub fn flush(&mut self) -> Result<(), Failure> {
        if self.spans > 0 {
            let mut retry = Retry::Never;
            let outcome = self.post(&mut retry);
            let refused =
                outcome.map_err(|why| Failure { endpoint: self.settings.endpoint.clone(), why, retry })?;
            let rejected = refused.rejected_spans.min(self.spans as u64);
            self.sent.spans += self.spans as u64 - rejected;
            if rejected > 0 {
                self.sent.rejected += rejected;
                self.sent.rejection = Some(refused.error_message);
            }
        }
        self.clear();
        Ok(())
    }

    pub fn clear(&mut self) {
        self.sessions.clear();
        self.batch.resource_spans.clear();
        (self.spans, self.bytes) = (0, 0);
    }

    fn post(&mut self, retry: &mut Retry) -> Result<PartialSuccess> {
        let Settings { http, is_json, is_gzip, timeout, .. } = &self.settings;
        let (media_type, mut body) = match is_json {
            true => ("application/json", serde_json::to_vec(&self.batch)?),
            false => ("application/x-protobuf", self.batch.encode_to_vec()),
        };
        let agent = concat!("oriel/", env!("CARGO_PKG_VERSION"));
        let mut headers = vec![("content-type", media_type), ("user-agent", agent)];
        if *is_gzip {
            let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(&body)?;
            body = encoder.finish()?;
            headers.push(("content-encoding", "gzip"));
        }
        let runtime = match &mut self.runtime {
            Some(runtime) => runtime,
            none => none.insert(tokio::runtime::Builder::new_current_thread().enable_all().build()?),
        };
        runtime.block_on(async {
            *retry = Retry::Soon;
            let mut reply = http.send(Method::POST, &headers, body, *timeout).await?;
            let seconds = reply.header("retry-after").and_then(|seconds| seconds.parse().ok());
            *retry = match reply.status().as_u16() {
                429 | 502..=504 => seconds.map_or(Retry::Soon, |it| Retry::After(Duration::from_secs(it))),
                _ => Retry::Never,
            };
            reply.require_success()?;
            let is_page = reply.header("content-type").is_some_and(|it| it.starts_with("text/html"));
            let answer = reply.body(MAX_REPLY_BYTES).await.unwrap_or_default();
            ensure!(
                !is_page || !answer.contains(&b'<'),
                "it answered with a web page, so it is no OTLP endpoint"
            );
            let response = match is_json {
                true => serde_json::from_slice(&answer).ok(),
                false => proto::Response::decode(&answer[..]).ok(),
            };
            Ok(response.and_then(|it| it.partial_success).unwrap_or_default())
        })
    }
}

fn group_for(session: &SessionRow, settings: &Settings) -> ResourceSpans {
    let mut resource = BTreeMap::from([("service.name", &*session.server)]);
    resource.extend(settings.resource.iter().map(|(key, value)| (&**key, &**value)));
    let attributes = resource.into_iter().map(|(key, value)| Attribute::text(key, value)).collect();
    let scope = proto::Scope { name: "oriel".into(), version: env!("CARGO_PKG_VERSION").into() };
    ResourceSpans {
        resource: proto::Resource { attributes },
        scope_spans: proto::ScopeSpans { scope, spans: Vec::new() },
    }
}
