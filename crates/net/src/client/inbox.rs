//! Takes what a server sends on any stream: a response goes to its request, and a request is answered.

use std::collections::HashMap;

use oriel_wire::message::{self, Message, Role};
use oriel_wire::raw::with_member;
use oriel_wire::{Channel, Frame};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::{ClientError, failed};

const PONG: &str = r#"{"jsonrpc":"2.0","result":{}}"#;

/// From the method and the text of a server's request to the response, which needs no id. Pings are not asked.
pub type Answerer = Box<dyn FnMut(&str, &str) -> String + Send>;
type Reply = Result<String, ClientError>;

pub(super) struct Inbox {
    state: Mutex<State>,
    pub outgoing: UnboundedSender<String>,
}

struct State {
    last_id: u64,
    /// `None` once nothing more can come.
    waiting: Option<HashMap<u64, oneshot::Sender<Reply>>>,
    tools_changed: bool,
    answer: Answerer,
}

impl Inbox {
    pub fn new(outgoing: UnboundedSender<String>, answer: Answerer) -> Self {
        let state = State { last_id: 0, waiting: Some(HashMap::new()), tools_changed: false, answer };
        Self { state: Mutex::new(state), outgoing }
    }

    /// An id for a request, and where its response will come.
    pub fn expect(&self) -> (u64, oneshot::Receiver<Reply>) {
        let (state, (sender, reply)) = (&mut *self.state(), oneshot::channel());
        state.last_id += 1;
        if let Some(waiting) = &mut state.waiting {
            waiting.retain(|_, it| !it.is_closed());
            waiting.insert(state.last_id, sender);
        }
        (state.last_id, reply)
    }

    /// A line, an event or a body, which need not be JSON-RPC.
    pub fn take(&self, bytes: &[u8]) {
        let text = message::text(&Frame::new(0, Channel::Server, bytes));
        for part in message::parts(&text) {
            let Some(message) = Message::parse(part) else { continue };
            let (method, mut state) = (message::string(message.method).unwrap_or_default(), self.state());
            match (message.role(), message.id.map(|it| it.get())) {
                (Role::Response, Some(id)) => {
                    let number = id.trim_matches('"').parse().ok();
                    let Some(waiter) = number.and_then(|it| state.waiting.as_mut()?.remove(&it)) else {
                        continue;
                    };
                    let _ = waiter.send(match id.starts_with('"') {
                        true => Err(failed("the server answered with the id as a string")),
                        false => Ok(part.into()),
                    });
                }
                (Role::Request, Some(id)) => {
                    let answer = if method == "ping" { PONG.into() } else { (state.answer)(&method, part) };
                    let _ = self.outgoing.send(with_member(&answer, &["id"], id));
                }
                _ => state.tools_changed |= method == "notifications/tools/list_changed",
            }
        }
    }

    pub fn fail_all(&self, error: &ClientError) {
        for (_, waiter) in self.state().waiting.iter_mut().flat_map(HashMap::drain) {
            let _ = waiter.send(Err(error.clone()));
        }
    }

    pub fn close(&self) {
        self.state().waiting = None;
    }

    pub fn take_tools_changed(&self) -> bool {
        std::mem::take(&mut self.state().tools_changed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}
