//! Reaches a browser that listens for debuggers, and makes its WebSocket look like the pipe.

use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::{Error, Result, Session};

const PIPE_BYTES: usize = 1 << 16;

pub(crate) async fn connect(url: &str) -> Result<Session> {
    // The browser sends a screenshot as one frame.
    let config = WebSocketConfig::default().max_frame_size(None).max_message_size(None);
    let connected = tokio_tungstenite::connect_async_with_config(url, Some(config), true).await;
    let (mut to_socket, mut from_socket) = connected.map_err(|it| Error::Attach(it.to_string()))?.0.split();
    let (from_browser, mut incoming) = tokio::io::duplex(PIPE_BYTES);
    let (outgoing, to_browser) = tokio::io::duplex(PIPE_BYTES);
    tokio::spawn(async move {
        while let Some(Ok(message)) = from_socket.next().await {
            if let Message::Text(text) = message
                && incoming.write_all(&[text.as_bytes(), b"\0"].concat()).await.is_err()
            {
                break;
            }
        }
    });
    tokio::spawn(async move {
        let mut messages = BufReader::new(outgoing).split(0);
        while let Ok(Some(bytes)) = messages.next_segment().await
            && to_socket.send(Message::text(String::from_utf8_lossy(&bytes).into_owned())).await.is_ok()
        {
        }
    });
    Ok(Session::over(from_browser, to_browser))
}
