//! A mock on stdin and stdout.

use std::sync::Arc;

use anyhow::Result;
use tokio::io::{self, AsyncBufReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::sync::mpsc::unbounded_channel;

use super::Mock;
use super::client::Client;

/// Ends when stdin has, and every request has been answered.
pub async fn serve_stdio(mock: Mock) -> Result<()> {
    let (client, (sink, mut outgoing)) = (Client::new(Arc::new(mock)), unbounded_channel::<String>());
    client.listen(sink.clone());
    let read = async move {
        let mut lines = BufReader::new(io::stdin()).split(b'\n');
        while let Some(line) = lines.next_segment().await? {
            if !line.trim_ascii().is_empty() {
                client.receive(&String::from_utf8_lossy(&line), &sink);
            }
        }
        client.leave();
        io::Result::Ok(())
    };
    let write = async {
        let mut stdout = BufWriter::new(io::stdout());
        while let Some(message) = outgoing.recv().await {
            stdout.write_all((message + "\n").as_bytes()).await?;
            if outgoing.is_empty() {
                stdout.flush().await?;
            }
        }
        stdout.flush().await
    };
    tokio::try_join!(read, write)?;
    Ok(())
}
