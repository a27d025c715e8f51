//! Takes what a server sends on any stream: a response goes to its request, and a request is answered.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use oriel_wire::message::{self, Message, Role};
use oriel_wire::raw::with_member;
use oriel_wire::{Channel, Frame};
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::{ClientError, failed};

const PONG: &str = r#"{"jsonrpc":"2.0","result":{}}"#;
/// How long a request may still be answered after an error that may be about another message.
const BENEFIT_OF_DOUBT: Duration = Duration::from_secs(5);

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
    /// The last id before a notification or a response that the server may not have read yet.
    told_after: Option<u64>,
    tools_changed: bool,
    answer: Answerer,
}

impl Inbox {
    pub fn new(outgoing: UnboundedSender<String>, answer: Answerer) -> Self {
        let state = State {
            last_id: 0,
            waiting: Some(HashMap::new()),
            told_after: None,
            tools_changed: false,
            answer,
        };
        Self { state: Mutex::new(state), outgoing }
    }

    /// An id for a request, and where its response will come.
    pub fn expect(&self) -> (u64, oneshot::Receiver<Reply>) {
        let (state, (sender, reply)) = (&mut *self.state.lock(), oneshot::channel());
        state.last_id += 1;
        if let Some(waiting) = &mut state.waiting {
            waiting.retain(|_, it| !it.is_closed());
            waiting.insert(state.last_id, sender);
        }
        (state.last_id, reply)
    }

    /// Sends a notification or a response.
    pub fn tell(&self, message: String) {
        self.state.lock().tell(&self.outgoing, message);
    }

    /// A line, an event or a body, which need not be JSON-RPC. Gives back an error that names no request.
    pub fn take(&self, bytes: &[u8]) -> Option<String> {
        let (text, mut nameless) = (message::text(&Frame::new(0, Channel::Server, bytes)), None);
        for part in message::parts(&text) {
            let Some(message) = Message::parse(part) else { continue };
            let (method, mut state) =
                (message::string(message.method).unwrap_or_default(), self.state.lock());
            match (message.role(), message.id.map(|it| it.get())) {
                (Role::Response, Some(id)) => {
                    let Ok(number) = id.trim_matches('"').trim_end_matches(".0").parse() else { continue };
                    state.told_after.take_if(|it| *it < number);
                    state.settle(
                        number,
                        match id.starts_with('"') {
                            true => Err(failed("the server answered with the id as a string")),
                            false => Ok(part.into()),
                        },
                    );
                }
                (Role::Response, None) if message.error.is_some() => nameless = Some(part.into()),
                (Role::Request, Some(id)) => {
                    let answer = if method == "ping" { PONG.into() } else { (state.answer)(&method, part) };
                    state.tell(&self.outgoing, with_member(&answer, &["id"], id));
                }
                _ => state.tools_changed |= method == "notifications/tools/list_changed",
            }
        }
        nameless
    }

    /// Answers with an error that names no request, from a stream that all requests share. Many servers send one
    /// for a notification, so unless it can be about nothing else, the open requests first get time for their own.
    pub fn blame(self: &Arc<Self>, error: String) {
        let mut state = self.state.lock();
        let open = state.waiting.iter().flatten().filter(|(_, waiter)| !waiter.is_closed());
        let suspects: Vec<u64> = open.map(|(id, _)| *id).collect();
        if let ([only], None) = (&suspects[..], state.told_after) {
            return state.settle(*only, Ok(error));
        }
        let inbox = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(BENEFIT_OF_DOUBT).await;
            suspects.into_iter().for_each(|id| inbox.state.lock().settle(id, Ok(error.clone())));
        });
    }

    pub fn fail_all(&self, error: &ClientError) {
        for (_, waiter) in self.state.lock().waiting.iter_mut().flat_map(HashMap::drain) {
            let _ = waiter.send(Err(error.clone()));
        }
    }

    pub fn close(&self) {
        self.state.lock().waiting = None;
    }

    pub fn take_tools_changed(&self) -> bool {
        std::mem::take(&mut self.state.lock().tools_changed)
    }
}

impl State {
    fn settle(&mut self, id: u64, reply: Reply) {
        if let Some(waiter) = self.waiting.as_mut().and_then(|it| it.remove(&id)) {
            let _ = waiter.send(reply);
        }
    }

    /// If the server has gone, the end of its stream says so.
    fn tell(&mut self, outgoing: &UnboundedSender<String>, message: String) {
        self.told_after = Some(self.last_id);
        let _ = outgoing.send(message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMELESS: &str = r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"no"}}"#;

    fn inbox() -> Arc<Inbox> {
        Arc::new(Inbox::new(tokio::sync::mpsc::unbounded_channel().0, Box::new(|_, _| String::new())))
    }

    fn answer(inbox: &Inbox, id: u64) -> String {
        let reply = with_member(PONG, &["id"], &id.to_string());
        assert_eq!(inbox.take(reply.as_bytes()), None);
        reply
    }

    #[tokio::test]
    async fn an_error_without_an_id_is_at_once_that_of_the_only_message_it_can_be_about() {
        let inbox = inbox();
        inbox.tell("a notification".into());
        let (id, mut first) = inbox.expect();
        inbox.blame(inbox.take(NAMELESS.as_bytes()).unwrap());
        let own = answer(&inbox, id);
        assert_eq!(first.try_recv().unwrap().unwrap(), own);

        let (_, mut second) = inbox.expect();
        inbox.blame(NAMELESS.into());
        assert_eq!(second.try_recv().unwrap().unwrap(), NAMELESS);
    }

    #[tokio::test]
    async fn of_overlapping_requests_it_goes_to_the_one_that_stays_unanswered() {
        let inbox = inbox();
        let [(id, answered), (_, unanswered)] = [inbox.expect(), inbox.expect()];
        inbox.blame(NAMELESS.into());
        let (own, (_, mut later)) = (answer(&inbox, id), inbox.expect());
        assert_eq!([answered.await.unwrap().unwrap(), unanswered.await.unwrap().unwrap()], [&own, NAMELESS]);
        assert!(later.try_recv().is_err());
    }
}
