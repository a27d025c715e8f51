//! A mock on stdin and stdout.

use std::io::{self, BufRead};
use std::sync::Arc;

use anyhow::Result;

use super::Mock;
use super::client::Client;
use super::sink::Sink;

/// Ends when stdin has, and every request has been answered.
pub fn serve_stdio(mock: Mock) -> Result<()> {
    // This thread reads and answers. The other plays the calls that wait for a timer or for the client.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_time().build()?;
    let _entered = runtime.enter();
    let client = Client::new(Arc::new(mock));
    client.listen(Sink::Stdout);
    for line in io::stdin().lock().split(b'\n') {
        let line = line?;
        if !line.trim_ascii().is_empty() {
            client.receive(&String::from_utf8_lossy(&line), &Sink::Stdout);
        }
    }
    client.leave();
    runtime.block_on(client.has_played_all());
    Ok(())
}
