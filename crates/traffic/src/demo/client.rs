//! Just enough of an MCP client for the demo.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};

use oriel_wire::LEGACY_VERSION;
use serde_json::{Value, json};

use super::{CLIENT_NAME, SERVER_COMMAND};

pub(super) struct Client {
    tap: Child,
    stdin: ChildStdin,
    waiters: Sender<(u64, Sender<()>)>,
    last_id: u64,
}

pub(super) struct Reply(Receiver<()>);

impl Client {
    pub fn connect(oriel: &Path, server: &str) -> io::Result<Self> {
        // Ctrl-C is for the demo, which then ends these as a client would.
        let mut tap = oriel_os::Tree::detach(&mut Command::new(oriel))
            .args(["tap", "--"])
            .arg(oriel)
            .args([SERVER_COMMAND, server])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (stdin, stdout) = tap.stdin.take().zip(tap.stdout.take()).ok_or(io::ErrorKind::NotConnected)?;
        let (waiters, new_waiters) = mpsc::channel::<(u64, Sender<()>)>();
        std::thread::spawn(move || {
            let mut waiting = HashMap::new();
            for line in BufReader::new(stdout).lines().map_while(Result::ok) {
                waiting.extend(new_waiters.try_iter());
                let id = serde_json::from_str::<Value>(&line).ok().and_then(|message| message["id"].as_u64());
                id.and_then(|id| waiting.remove(&id)).map(|waiter| waiter.send(()));
            }
        });

        let mut client = Self { tap, stdin, waiters, last_id: 0 };
        let info = json!({ "name": CLIENT_NAME, "version": env!("CARGO_PKG_VERSION") });
        client
            .request(
                "initialize",
                json!({ "protocolVersion": LEGACY_VERSION, "capabilities": {}, "clientInfo": info }),
            )?
            .wait()?;
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        client.request("tools/list", json!({}))?.wait()?;
        Ok(client)
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> io::Result<Reply> {
        let meta = json!({ "progressToken": self.last_id + 1 });
        self.request("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": meta }))
    }

    pub fn close(mut self) -> io::Result<()> {
        drop(self.stdin);
        self.tap.wait().map(drop)
    }

    fn request(&mut self, method: &str, params: Value) -> io::Result<Reply> {
        self.last_id += 1;
        let (waiter, reply) = mpsc::channel();
        // If the reader is gone, waiting for the reply says so.
        let _ = self.waiters.send((self.last_id, waiter));
        self.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }))?;
        Ok(Reply(reply))
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        self.stdin.write_all(format!("{message}\n").as_bytes()).map_err(|_| stopped())
    }
}

impl Reply {
    pub fn wait(self) -> io::Result<()> {
        self.0.recv().map_err(|_| stopped())
    }
}

fn stopped() -> io::Error {
    io::Error::other("the demo's server stopped early")
}
