//! The Node hook (`web/hook`): what an app's server processes report, and the overrides and rules that they get.
//!
//! The hook has a port of its own with no tool behind it. Its secret lets a process report on itself and be told
//! the overrides and rules, and that is all that the app's server code can do with it.

mod errors;
mod request;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::Write;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use oriel_tool::Context;
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use url::Url;

pub(crate) use self::errors::{ErrorKind, ServerError};
use self::errors::{Errors, Printed, Thrown};
pub(crate) use self::request::{Request, ServerCall, mode_in};
use crate::config;

const SCRIPT: &str = include_str!("../hook/hook.cjs");
const MAX_REQUESTS: usize = 200;
const MAX_REPORT_BYTES: u64 = 8 << 20;
const GREETING_LIMIT: Duration = Duration::from_secs(120);
const CONFIRM_LIMIT: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(20);

/// The script for an app's server to load, which is deleted when this is dropped.
pub struct HookFile {
    file: NamedTempFile,
    _leftover: oriel_os::Leftover,
    listener: std::net::TcpListener,
    secret: Arc<str>,
}

#[derive(Default)]
pub(crate) struct Hook {
    /// True in an `oriel serve --app` and in a mount, and nowhere else.
    is_offered: AtomicBool,
    /// A mount learns it once the app listens.
    app: Mutex<Option<Url>>,
    recorded: Mutex<Recorded>,
    /// `overrides`, `rules`, and a `version` that counts changes.
    settings: watch::Sender<Value>,
    /// For each connected process, the version that it has.
    applied: Mutex<Vec<watch::Receiver<u64>>>,
}

#[derive(Default)]
pub(crate) struct Recorded {
    /// Kept apart, so that a page that polls cannot push the renders out.
    pub pages: Ring,
    pub others: Ring,
    pub errors: Errors,
    /// Reports that a process could not send in time.
    pub lost: u64,
    has_heard: bool,
}

#[derive(Default)]
pub(crate) struct Ring {
    /// Oldest first.
    pub requests: VecDeque<Request>,
    pub dropped: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Report {
    Applied(u64),
    Request(Box<Request>),
    Error(Thrown),
    Output(Printed),
    Dropped(u64),
}

impl HookFile {
    /// `app` is the URL of the server that will load it. This starts no thread, so the process may still fork.
    pub fn create(context: &Context, app: &str) -> Result<Self> {
        Hook::of(context)?.set_app(config::parse_url(app).context("--app")?);
        Self::ignoring(context, None)
    }

    /// Requests below the path `ignored` are not the app's.
    pub(crate) fn ignoring(context: &Context, ignored: Option<&str>) -> Result<Self> {
        Hook::of(context)?.is_offered.store(true, Ordering::Relaxed);
        let listener =
            std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen for the hook")?;
        let secret = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        let link = json!({ "port": listener.local_addr()?.port(), "secret": secret, "ignored": ignored });
        let mut file = tempfile::Builder::new()
            .prefix("")
            .suffix(".oriel-hook.cjs")
            .tempfile_in(context.home().folder("hooks")?)?;
        // Every Node that the command starts loads it, and one that is too old must still run.
        writeln!(file, "((ORIEL_HOOK) => {{try {{{SCRIPT}\n}} catch {{}}}})({link});")?;
        Ok(Self { _leftover: oriel_os::Leftover::at(file.path())?, file, listener, secret: secret.into() })
    }

    /// The script for Node to preload. It holds the secret, and is removed when this value is dropped.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// This process's `NODE_OPTIONS`, and the hook.
    pub fn node_options(&self) -> OsString {
        let mut options = std::env::var_os("NODE_OPTIONS").unwrap_or_default();
        let path = self.path().to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
        options.push(format!(" --require \"{path}\""));
        options
    }

    /// Takes reports for as long as the runtime lives.
    pub fn listen(&self, context: &Context) -> Result<()> {
        let hook = Hook::of(context)?;
        self.listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(self.listener.try_clone()?)?;
        let (context, secret) = (context.clone(), self.secret.clone());
        tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        tokio::spawn(hook.clone().serve(context.clone(), secret.clone(), stream));
                    }
                    Err(_) => sleep(RETRY).await,
                }
            }
        });
        Ok(())
    }
}

impl Hook {
    pub fn of(context: &Context) -> Result<Arc<Self>> {
        context.service(|| Ok(Self::default()))
    }

    pub fn is_offered(&self) -> bool {
        self.is_offered.load(Ordering::Relaxed)
    }

    pub fn app(&self) -> Option<Url> {
        self.app.lock().clone()
    }

    pub fn set_app(&self, app: Url) {
        *self.app.lock() = Some(app);
    }

    pub fn recorded(&self) -> MutexGuard<'_, Recorded> {
        self.recorded.lock()
    }

    /// Fails until a process has loaded the hook: an empty list would say that nothing has happened.
    pub fn heard(&self) -> Result<MutexGuard<'_, Recorded>> {
        let recorded = self.recorded();
        ensure!(
            recorded.has_heard,
            "the app's server has not loaded Oriel's hook. {}",
            self.how_to_load(None)
        );
        Ok(recorded)
    }

    /// Waits for the report: a file is answered in full before its server ends the response.
    pub async fn render_mode_of(&self, id: &str) -> Option<&'static str> {
        let reported = async {
            loop {
                let mode = self.recorded().find(id).map(|it| it.is_page().then(|| it.render_mode()));
                match mode {
                    Some(mode) => return mode,
                    None => sleep(RETRY).await,
                }
            }
        };
        timeout(CONFIRM_LIMIT, reported).await.ok()?
    }

    /// `opened` is the URL of an open page, for when no app is fronted.
    pub fn how_to_load(&self, opened: Option<Url>) -> String {
        let app = self.app().or(opened);
        let app = app.map_or("http://localhost:4200".into(), |it| it.origin().ascii_serialization());
        format!("Have a person start it in the project with `oriel serve --app {app} -- npm start`.")
    }

    pub fn setting(&self, key: &str) -> Value {
        self.settings.borrow()[key].clone()
    }

    /// Edits a setting, and waits until every process has it. False if one is too busy to say so.
    pub async fn change(&self, key: &str, edit: impl FnOnce(&mut Value) -> Result<()>) -> Result<bool> {
        let mut outcome = Ok(0);
        self.settings.send_if_modified(|settings| {
            let version = settings["version"].as_u64().unwrap_or_default() + 1;
            let mut value = settings[key].clone();
            outcome = edit(&mut value).map(|()| version);
            if outcome.is_ok() {
                (settings[key], settings["version"]) = (value, version.into());
            }
            outcome.is_ok()
        });
        let (version, processes) = (outcome?, self.processes().clone());
        let confirmed = async {
            for mut process in processes {
                // One that has ended needs nothing.
                drop(process.wait_for(|&applied| applied >= version).await);
            }
        };
        Ok(timeout(CONFIRM_LIMIT, confirmed).await.is_ok())
    }

    fn processes(&self) -> MutexGuard<'_, Vec<watch::Receiver<u64>>> {
        let mut processes = self.applied.lock();
        processes.retain(|process| process.has_changed().is_ok());
        processes
    }

    async fn serve(self: Arc<Self>, context: Context, secret: Arc<str>, stream: TcpStream) -> Option<()> {
        stream.set_nodelay(true).ok()?;
        let (reader, mut writer) = stream.into_split();
        let mut reader = BufReader::new(reader);
        // A server may load and compile for a good while before it gets to say anything.
        let greeting =
            timeout(GREETING_LIMIT, next_line(&mut reader, secret.len() as u64 + 1)).await.ok()??;
        (greeting == secret.as_bytes()).then_some(())?;
        let applied = watch::Sender::new(0);
        self.processes().push(applied.subscribe());
        self.recorded().has_heard = true;
        let mut settings = self.settings.subscribe();
        let tell = async {
            loop {
                let now = settings.borrow_and_update().clone();
                if !now.is_null() {
                    writer.write_all(format!("{now}\n").as_bytes()).await.ok()?;
                }
                settings.changed().await.ok()?;
            }
        };
        let hear = async {
            loop {
                let line = next_line(&mut reader, MAX_REPORT_BYTES).await?;
                match oriel_wire::raw::parse(&String::from_utf8_lossy(&line)) {
                    Ok(Report::Applied(version)) => drop(applied.send_replace(version)),
                    Ok(Report::Request(request)) => self.recorded().add(request.masked(&context)),
                    Ok(Report::Error(thrown)) => self.recorded().errors.add_thrown(&context, thrown),
                    Ok(Report::Output(printed)) => self.recorded().errors.add_printed(&context, &printed),
                    Ok(Report::Dropped(count)) => self.recorded().lose(count),
                    Err(_) => self.recorded().lose(1),
                }
            }
        };
        tokio::select! { ended = tell => ended, ended = hear => ended }
    }
}

/// `None` at the end, and for a line longer than `limit`.
async fn next_line(reader: &mut (impl AsyncBufRead + Unpin), limit: u64) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(limit).read_until(b'\n', &mut line).await.ok()?;
    (line.pop()? == b'\n').then_some(line)
}

impl Recorded {
    fn add(&mut self, request: Request) {
        // A slow request is reported while it is pending too.
        for ring in [&mut self.pages, &mut self.others] {
            ring.requests.retain(|it| it.id != request.id);
        }
        let ring = if request.is_page() { &mut self.pages } else { &mut self.others };
        if ring.requests.len() == MAX_REQUESTS {
            ring.requests.pop_front();
            ring.dropped += 1;
        }
        ring.requests.push_back(request);
    }

    fn find(&self, id: &str) -> Option<&Request> {
        self.pages.requests.iter().chain(&self.others.requests).rfind(|it| it.id == id)
    }

    fn lose(&mut self, count: u64) {
        self.lost = self.lost.saturating_add(count);
    }

    /// Returns how many requests there were.
    pub fn clear_requests(&mut self) -> usize {
        self.lost = 0;
        std::mem::take(&mut self.pages).requests.len() + std::mem::take(&mut self.others).requests.len()
    }
}
