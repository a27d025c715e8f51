//! A tab in a person's browser, reached through its probe's socket.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{FromRequestParts, WebSocketUpgrade};
use axum::http::Request;
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use oriel_tool::Context;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot, watch};

use crate::page::{Interrupted, PageState, Way};
use crate::pages::Pages;
use crate::settings::Settings;

const MAX_ANSWER_BYTES: usize = 128 << 20;
const MAX_TABS: usize = 200;
/// A tab that has not come back by then was closed, not reloaded.
const RETURN_LIMIT: Duration = Duration::from_secs(30);

type Line = mpsc::UnboundedSender<Question>;

/// It has a line for each document in turn, and none in between.
#[derive(Default)]
pub(crate) struct Tab(watch::Sender<Option<Line>>);

struct Question {
    name: String,
    arguments: Value,
    reply: oneshot::Sender<String>,
}

impl Tab {
    pub fn is_connected(&self) -> bool {
        self.0.borrow().is_some()
    }

    pub async fn ask(&self, name: &str, arguments: &Value) -> Result<String> {
        let (reply, replied) = oneshot::channel();
        let question = Question { name: name.into(), arguments: arguments.clone(), reply };
        self.0.borrow().as_ref().and_then(|line| line.send(question).ok()).ok_or(Interrupted)?;
        Ok(replied.await.map_err(|_| Interrupted)?)
    }
}

/// Where probes connect.
pub(super) struct Tabs {
    pages: Arc<Pages>,
    pub settings: Arc<Settings>,
    /// Turns a tab's key into its id, in a way that no other tab can aim at.
    ids: RandomState,
}

impl Tabs {
    pub fn of(context: &Context) -> Result<Self> {
        Ok(Self { pages: Pages::of(context)?, settings: Settings::of(context)?, ids: RandomState::new() })
    }

    pub async fn admit(&self, request: Request<Incoming>) -> Response {
        let (mut head, _) = request.into_parts();
        let Some(key) = head.uri.query() else { return super::refused("this socket is for Oriel's probe") };
        let id = format!("t{:08x}", self.ids.hash_one(key) >> 32);
        // A probe that came with the app was not served with them.
        let settings = key.starts_with("device-").then(|| self.settings.now());
        let pages = self.pages.clone();
        match WebSocketUpgrade::from_request_parts(&mut head, &()).await {
            Ok(upgrade) => upgrade
                .max_frame_size(MAX_ANSWER_BYTES)
                .max_message_size(MAX_ANSWER_BYTES)
                .on_upgrade(|socket| serve(pages, id, settings, socket)),
            Err(rejection) => rejection.into_response(),
        }
    }
}

async fn serve(pages: Arc<Pages>, id: String, settings: Option<Value>, mut socket: WebSocket) {
    if pages.present().len() >= MAX_TABS {
        return;
    }
    let page = pages.get(&id).unwrap_or_else(|| {
        let page = PageState::new(id.clone(), Way::Tab(Tab::default()), &pages.masker);
        pages.add(page.clone());
        page
    });
    let Way::Tab(Tab(current)) = &page.way else { return };
    let (line, mut questions) = mpsc::unbounded_channel();
    if let Some(arguments) = settings {
        let _ = line.send(Question { name: "settings".into(), arguments, reply: oneshot::channel().0 });
    }
    current.send_replace(Some(line.clone()));
    let mut waiting: HashMap<u64, oneshot::Sender<String>> = HashMap::new();
    let mut count = 0;
    loop {
        tokio::select! {
            Some(Question { name, arguments, reply }) = questions.recv() => {
                count += 1;
                waiting.retain(|_, reply| !reply.is_closed());
                waiting.insert(count, reply);
                if socket.send(Message::text(json!([count, name, arguments]).to_string())).await.is_err() {
                    break;
                }
            }
            message = socket.recv() => match message {
                Some(Ok(Message::Text(text))) => match text.split_once(' ') {
                    Some((number, answer)) => {
                        if let Some(reply) = number.parse().ok().and_then(|number| waiting.remove(&number)) {
                            let _ = reply.send(answer.to_owned());
                        }
                    }
                    None => page.note_visibility(text == "hidden"),
                },
                Some(Ok(Message::Close(_)) | Err(_)) | None => break,
                Some(Ok(_)) => {}
            },
        }
    }
    drop((socket, waiting, questions));
    // The next document may have connected already.
    current.send_if_modified(|current| current.take_if(|it| it.same_channel(&line)).is_some());
    if tokio::time::timeout(RETURN_LIMIT, current.subscribe().wait_for(Option::is_some)).await.is_err() {
        pages.remove(&id);
    }
}
