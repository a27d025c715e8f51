//! rmcp's stdio transport, except that every request is answered. rmcp drops a line that `serde_json` does not
//! take, though it is JSON, and the client would wait in vain.

use std::io;

use oriel_wire::message::{self, Message, Role};
use oriel_wire::raw::without_lone_surrogates;
use oriel_wire::{Channel, Frame, Lines};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_util::io::{ReaderStream, StreamReader};
use tokio_util::task::TaskTracker;

const READ_BYTES: usize = 64 << 10;

pub(super) fn transport() -> impl Transport<RoleServer, Error = io::Error> + 'static {
    let (input, output) = rmcp::transport::io::stdio_pipes();
    // The last request may lack its newline.
    let input = input.chain(&b"\n"[..]);
    let (refuse, refusals) = mpsc::unbounded_channel();
    let mut lines = Lines::new(Channel::Client);
    let readable = ReaderStream::with_capacity(input, READ_BYTES).map(move |chunk| {
        let mut passed = Vec::new();
        lines.push(0, &chunk?, |frame| match readable(&frame) {
            Ok(line) => passed.extend(line),
            Err(why) => refusal(&frame, &why).into_iter().for_each(|it| drop(refuse.send(it))),
        });
        io::Result::Ok(io::Cursor::new(passed))
    });
    let inner = AsyncRwTransport::new_server(StreamReader::new(readable), output);
    Answering { inner, refusals, sending: TaskTracker::new() }
}

fn readable(frame: &Frame<'_>) -> Result<Vec<u8>, String> {
    if frame.bytes.len() > DEFAULT_MAX_LINE_LENGTH {
        return Err(format!("it is larger than {} MiB", DEFAULT_MAX_LINE_LENGTH >> 20));
    }
    let line = without_lone_surrogates(&message::text(frame)).into_owned();
    serde_json::from_str::<Value>(&line).map(|_| line.into()).map_err(|error| error.to_string())
}

fn refusal(frame: &Frame<'_>, why: &str) -> Option<ServerJsonRpcMessage> {
    let text = message::text(frame);
    let request = Message::parse(&text).filter(|it| it.role() == Role::Request)?;
    let error = ErrorData::invalid_request(format!("Oriel cannot read this request: {why}"), None);
    Some(ServerJsonRpcMessage::error(error, serde_json::from_str(request.id?.get()).ok()))
}

struct Answering<T> {
    inner: T,
    refusals: mpsc::UnboundedReceiver<ServerJsonRpcMessage>,
    sending: TaskTracker,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Answering<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        item: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.inner.send(item)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            tokio::select! {
                // In a task, since the service drops this future whenever it has other work.
                Some(refusal) = self.refusals.recv() => drop(self.sending.spawn(self.inner.send(refusal))),
                message = self.inner.receive() => return message,
            }
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        while let Ok(refusal) = self.refusals.try_recv() {
            self.inner.send(refusal).await?;
        }
        self.sending.close();
        self.sending.wait().await;
        self.inner.close().await
    }
}
