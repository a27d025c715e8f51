//! A server that is started for the connection.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use oriel_mask::{KnownSecrets, StderrScrubber};
use oriel_os::Tree;
use oriel_wire::{Channel, Frame, Lines};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;

use super::inbox::Inbox;
use super::{ClientError, PARTING_LIMIT, failed, too_large};

const STDERR_LINES: usize = 15;
const READ_BYTES: usize = 64 << 10;

/// How a stdio server is started.
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    /// Added to Oriel's own.
    pub env: Vec<(String, String)>,
    pub cwd: Option<PathBuf>,
}

impl Launch {
    /// With no variables added, and in this process's working folder.
    pub fn new(program: &str, args: &[String]) -> Self {
        Self { program: program.into(), args: args.into(), env: Vec::new(), cwd: None }
    }

    /// Those in its command line and its environment.
    pub fn secrets(&self) -> KnownSecrets {
        let command = [std::slice::from_ref(&self.program), &self.args].concat();
        KnownSecrets::from_process(oriel_os::variables().chain(self.env.clone()), &command)
    }
}

/// Dropping it ends the server, with whatever that has started.
pub(super) struct Process {
    child: Child,
    tree: Tree,
    last_lines: JoinHandle<Vec<String>>,
}

impl Process {
    /// Starts the server. Its stdin is open for as long as `tasks` run.
    pub fn spawn(
        launch @ Launch { program, args, env, cwd }: &Launch,
        inbox: Arc<Inbox>,
        outgoing: UnboundedReceiver<String>,
        tasks: &mut JoinSet<()>,
    ) -> Result<Self, ClientError> {
        let mut command = oriel_os::command(program);
        if let Some(cwd) = cwd {
            // Spawning would blame the program.
            if !cwd.is_dir() {
                return Err(failed(format!(
                    "could not run {program}: its cwd {} is no folder",
                    cwd.display()
                )));
            }
            command.current_dir(cwd);
        }
        Tree::detach(&mut command)
            .args(args)
            .envs(env.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = Command::from(command)
            .spawn()
            .map_err(|error| failed(format!("could not run {program}: {error}")))?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(failed("the server has no pipes"));
        };
        let id = child.id().ok_or_else(|| failed("the server ended at once"))?;
        let tree = Tree::of(id).map_err(|error| {
            let _ = child.start_kill();
            failed(format!("could not start a watchdog for {program}, so it was stopped: {error}"))
        })?;
        let secrets = StderrScrubber::new(launch.secrets());
        tokio::spawn(read_messages(stdout, inbox));
        tasks.spawn(write_messages(stdin, outgoing));
        Ok(Self { child, tree, last_lines: tokio::spawn(last_lines(stderr, secrets)) })
    }

    /// How it ended, if it has.
    pub async fn parting_words(mut self) -> Option<String> {
        let status = timeout(PARTING_LIMIT, self.child.wait()).await.ok()?.ok()?;
        let mut lines = vec![format!("the server ended before it answered ({status})")];
        lines.extend(timeout(PARTING_LIMIT, &mut self.last_lines).await.into_iter().flatten().flatten());
        Some(lines.join("\n"))
    }

    /// Gives it a moment to end by itself.
    pub async fn finish(mut self) {
        let _ = timeout(PARTING_LIMIT, self.child.wait()).await;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.tree.terminate();
    }
}

async fn last_lines(stderr: ChildStderr, mut secrets: StderrScrubber) -> Vec<String> {
    let mut kept = VecDeque::new();
    each_line(stderr, |line| {
        kept.push_back(String::from_utf8_lossy(&secrets.scrub(line.bytes)).trim_end().to_owned());
        if kept.len() > STDERR_LINES {
            kept.pop_front();
        }
    })
    .await;
    kept.into()
}

async fn read_messages(stdout: ChildStdout, inbox: Arc<Inbox>) {
    each_line(stdout, |line| match line.cut_from {
        None => inbox.take(line.bytes).into_iter().for_each(|error| inbox.blame(error)),
        Some(_) => inbox.fail_all(&too_large()),
    })
    .await;
    inbox.close();
}

async fn each_line(mut pipe: impl AsyncRead + Unpin, mut take: impl FnMut(Frame<'_>)) {
    let (mut lines, mut chunk) = (Lines::new(Channel::Server), vec![0; READ_BYTES]);
    while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
        lines.push(0, &chunk[..length], &mut take);
    }
    lines.flush(take);
}

/// If the server has gone, the end of its stdout says so.
async fn write_messages(mut stdin: ChildStdin, mut outgoing: UnboundedReceiver<String>) {
    while let Some(message) = outgoing.recv().await {
        let _ = stdin.write_all((message.replace(['\r', '\n'], " ") + "\n").as_bytes()).await;
    }
}
