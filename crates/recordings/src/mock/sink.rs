//! Where a mock's messages for its client go.

use std::io::{self, Write};

use tokio::sync::mpsc::UnboundedSender;

#[derive(Clone)]
pub(super) enum Sink {
    Stdout,
    /// An HTTP response.
    Stream(UnboundedSender<String>),
}

impl Sink {
    /// As one line. A client that has left needs no more.
    pub fn send(&self, message: &str) {
        let line = message.replace(['\r', '\n'], " ");
        match self {
            Self::Stdout => drop(io::stdout().write_all((line + "\n").as_bytes())),
            Self::Stream(stream) => drop(stream.send(line)),
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(self, Self::Stream(stream) if stream.is_closed())
    }

    pub async fn closed(&self) {
        match self {
            Self::Stdout => std::future::pending().await,
            Self::Stream(stream) => stream.closed().await,
        }
    }
}
