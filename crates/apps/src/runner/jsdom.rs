//! Real jsdom, in a Node process of its own for each render.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, bail};
use oriel_os::Tree;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::{Mutex, mpsc};

use super::{Order, SANDBOX_ORIGIN, Sighting, Sightings};

const SCRIPT: &str = include_str!("../../bundle/jsdom.js");

pub struct Jsdom {
    requests: mpsc::UnboundedSender<String>,
    /// Calls are made one at a time.
    answers: Mutex<mpsc::UnboundedReceiver<Value>>,
    _node: (Child, Tree),
}

impl Jsdom {
    /// jsdom is looked for from these folders upward, and then beside Oriel.
    pub async fn start(folders: &[&Path]) -> Result<(Self, Sightings)> {
        let package = find_package(folders)?;
        let mut command = Command::new("node");
        // jsdom is no sandbox. Node's permissions keep a panel from the user's files and from running programs.
        command.arg(permission_flag().await?).arg("--no-warnings");
        for modules in package.ancestors().map(|folder| folder.join("node_modules")).filter(|it| it.is_dir())
        {
            command.arg(format!("--allow-fs-read={}", modules.display()));
        }
        command
            .args(["--input-type=module", "--eval", SCRIPT])
            .arg(&package)
            .arg(format!("{SANDBOX_ORIGIN}/"));
        command
            .env_clear()
            .env("TZ", "UTC")
            .envs(["PATH", "HOME", "SystemRoot"].iter().filter_map(|it| Some((it, std::env::var_os(it)?))));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        Tree::detach(command.as_std_mut());
        let mut node = command.spawn().context("cannot run node")?;
        // A panel in an endless loop never sees its stdin close.
        let tree = Tree::of(node.id().context("node ended at once")?)?;
        let pipes = node.stdin.take().zip(node.stdout.take()).zip(node.stderr.take());
        let ((mut stdin, stdout), mut stderr) = pipes.context("node has no pipes")?;

        let mut stdout = BufReader::new(stdout);
        if stdout.read_line(&mut String::new()).await? == 0 {
            let mut said = String::new();
            stderr.read_to_string(&mut said).await?;
            let cause =
                said.lines().find(|line| line.len() < 500 && line.contains("Error")).unwrap_or("it ended");
            bail!("node could not load {}: {cause}", package.display());
        }
        let (requests, mut queue) = mpsc::unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(line) = queue.recv().await
                && stdin.write_all(line.as_bytes()).await.is_ok()
            {}
        });
        tokio::spawn(async move { tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await });
        let (sighted, sightings) = mpsc::unbounded_channel();
        let (answered, answers) = mpsc::unbounded_channel();
        tokio::spawn(read(stdout, sighted, answered));
        Ok((Self { requests, answers: Mutex::new(answers), _node: (node, tree) }, sightings))
    }

    pub fn order(&self, order: &Order<'_>) {
        let _ = self.requests.send(format!("{}\n", json!(order)));
    }

    pub async fn call<T: DeserializeOwned>(&self, method: &str, args: Value) -> Result<T> {
        let mut answers = self.answers.lock().await;
        let _ =
            self.requests.send(format!("{}\n", json!({ "type": "call", "method": method, "args": args })));
        loop {
            let mut answer = answers.recv().await.ok_or(oriel_browser::Error::Closed)?;
            // Any other answers a call that was given up on.
            if answer["answers"] == method {
                return match answer["error"].as_str() {
                    Some(error) => Err(anyhow!("{error}")),
                    None => Ok(serde_json::from_value(answer["result"].take())?),
                };
            }
        }
    }
}

async fn read(
    stdout: BufReader<ChildStdout>,
    sighted: mpsc::UnboundedSender<Sighting>,
    answered: mpsc::UnboundedSender<Value>,
) {
    let mut lines = stdout.lines();
    while let Ok(Some(line)) = lines.next_line().await {
        let Ok(value) = oriel_wire::raw::parse::<Value>(&line) else { continue };
        if value.get("answers").is_some() {
            let _ = answered.send(value);
        } else if let Ok(sighting) = serde_json::from_value(value) {
            let _ = sighted.send(sighting);
        }
    }
}

fn find_package(folders: &[&Path]) -> Result<PathBuf> {
    let own = std::env::current_exe().unwrap_or_default();
    let upward = folders.iter().copied().chain([own.as_path()]).flat_map(Path::ancestors);
    let found =
        upward.map(|folder| folder.join("node_modules/jsdom")).find_map(|it| oriel_os::canonicalize(it).ok());
    found.context("the jsdom runner needs jsdom in the project: run `npm install --save-dev jsdom`")
}

async fn permission_flag() -> Result<&'static str> {
    let output = Command::new("node").arg("--version").stdin(Stdio::null()).output().await;
    let output = output.context("the jsdom runner needs Node.js, and `node` is not on PATH")?;
    let version = String::from_utf8_lossy(&output.stdout);
    let mut numbers = version.trim_start_matches('v').split('.').map(|part| part.parse::<u32>().unwrap_or(0));
    match (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) {
        (24.., _) | (23, 5..) | (22, 13..) => Ok("--permission"),
        (20.., _) => Ok("--experimental-permission"),
        _ => bail!("the jsdom runner needs Node.js 20 or later, not {}", version.trim()),
    }
}
