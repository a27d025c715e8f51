//! The WebSocket at `/events`: a snapshot, then live events.
//!
//! Each subscriber has a thread that reads the store only as fast as its socket takes the events.

use std::time::{Duration, Instant};

use anyhow::Result;
use axum::extract::rejection::QueryRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use axum::extract::{Query, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::Response;
use oriel_store::{Pulse, Store};
use oriel_traffic::events::{Event, Feed, FeedCursor};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use super::error::{ApiError, blocking};
use super::{Shared, State, access};

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A timeout or a killed tap changes what readers see, without a write.
const POLL_AT_LEAST_EVERY: Duration = Duration::from_millis(250);
/// A subscriber that takes nothing for this long is dropped. It can come back with its cursor.
const STALL_LIMIT: Duration = Duration::from_secs(60);
const PING_EVERY: Duration = Duration::from_secs(30);
const QUEUED_MESSAGES: usize = 16;
const MAX_INCOMING_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
pub(super) struct Parameters {
    after: Option<String>,
    raw: Option<String>,
}

/// The last event of each batch says where to go on from.
#[derive(Serialize)]
struct WithCursor {
    #[serde(flatten)]
    event: Event,
    cursor: String,
}

/// A subscriber's thread writes here.
pub(crate) struct Outbox(mpsc::Sender<Message>);

pub(super) async fn subscribe(
    shared: State,
    parameters: Result<Query<Parameters>, QueryRejection>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, ApiError> {
    shared.toolbox.tool("list_sessions").and(shared.toolbox.tool("inspect_call"))?;
    let Query(Parameters { after, raw }) = parameters?;
    let after = after.map(|text| text.parse::<FeedCursor>()).transpose().map_err(ApiError::bad_request)?;
    let with_raw = raw.is_some_and(|raw| !matches!(&*raw, "0" | "false"));
    let context = shared.toolbox.context();
    // Opened before the upgrade, so that whatever a client does once connected comes as an event.
    let (store, (mut feed, snapshot)) = blocking(move || {
        let store = oriel_traffic::tools::store(&context)?;
        Ok((store.clone(), Feed::open(store, after, with_raw)?))
    })
    .await?;

    accept(&shared, upgrade, move |outbox| {
        outbox.send(&snapshot)?;
        outbox.on_each_change(&store, || {
            let mut held = None;
            feed.poll(|event| held.replace(event).map_or(Ok(()), |earlier| outbox.send(&earlier)))?;
            held.map(|event| outbox.send(&WithCursor { event, cursor: feed.cursor().to_string() }))
                .transpose()?;
            Ok(feed.is_behind())
        })
    })
}

/// Upgrades, and runs `produce` on a thread until it fails or the subscriber leaves.
pub(crate) fn accept(
    shared: &Shared,
    upgrade: WebSocketUpgrade,
    produce: impl FnOnce(&Outbox) -> Result<()> + Send + 'static,
) -> Result<Response, ApiError> {
    let place = shared.subscribers.clone().try_acquire_owned();
    let place = place
        .map_err(|_| ApiError(StatusCode::SERVICE_UNAVAILABLE, "too many WebSockets are open".into()))?;
    let upgrade = upgrade
        .protocols([access::SUBPROTOCOL])
        .max_message_size(MAX_INCOMING_BYTES)
        .max_frame_size(MAX_INCOMING_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        let (sender, messages) = mpsc::channel(QUEUED_MESSAGES);
        tokio::task::spawn_blocking(move || {
            let (outbox, _place) = (Outbox(sender), place);
            if let Err(error) = produce(&outbox) {
                let reason = format!("{error:#}");
                // A close frame holds 123 bytes.
                let frame = CloseFrame {
                    code: close_code::ERROR,
                    reason: reason[..reason.floor_char_boundary(123)].into(),
                };
                let _ = outbox.0.blocking_send(Message::Close(Some(frame)));
            }
        });
        forward(socket, messages).await;
    }))
}

async fn forward(mut socket: WebSocket, mut messages: mpsc::Receiver<Message>) {
    loop {
        let message = tokio::select! {
            message = messages.recv() => message,
            incoming = socket.recv() => match incoming {
                Some(Ok(_)) => continue,
                _ => None,
            },
            () = tokio::time::sleep(PING_EVERY) => Some(Message::Ping(Vec::new().into())),
        };
        let Some(message) = message else { return };
        if !matches!(tokio::time::timeout(STALL_LIMIT, socket.send(message)).await, Ok(Ok(()))) {
            return;
        }
    }
}

impl Outbox {
    /// Blocks while the subscriber is behind, and fails once it has left.
    pub fn send(&self, message: &impl Serialize) -> Result<()> {
        Ok(self.0.blocking_send(Message::text(serde_json::to_string(message)?))?)
    }

    /// Calls `poll` whenever the store may look different, and again at once while it returns true.
    pub fn on_each_change(&self, store: &Store, mut poll: impl FnMut() -> Result<bool>) -> Result<()> {
        let (mut pulse, mut polled_at) = (Pulse::new(store)?, Instant::now());
        while !self.0.is_closed() {
            if pulse.has_changed()? || polled_at.elapsed() >= POLL_AT_LEAST_EVERY {
                while poll()? && !self.0.is_closed() {}
                polled_at = Instant::now();
            }
            std::thread::sleep(LOOK_EVERY);
        }
        Ok(())
    }
}
