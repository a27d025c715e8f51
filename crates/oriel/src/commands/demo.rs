use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use oriel_server::{ServeOptions, Server, sign_in_link};
use oriel_store::{CallRow, Filter};
use oriel_tool::Options;
use oriel_traffic::demo;

use super::calls;
use super::project::{Project, block_on};
use crate::terminal::{self, Output};

const BETWEEN_ROUNDS: Duration = Duration::from_millis(1200);
/// A demo that is left running must not fill the store.
const TRAFFIC_MINUTES: u64 = 10;

#[derive(clap::Args)]
pub struct Demo {
    /// Print one round of calls as JSON, and exit
    #[arg(long)]
    json: bool,
    /// The panel's port [default: 6898, or a free one when that is taken]
    #[arg(long)]
    port: Option<u16>,
    /// Do not open the panel in a browser
    #[arg(long)]
    no_open: bool,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        // The taps' stderr is not shown, so a bad setting must be caught here.
        super::writer()?;
        if io::stdout().is_terminal() && !self.json { self.show_in_panel() } else { self.print_one_round() }
    }

    fn show_in_panel(self) -> Result<()> {
        let toolbox = Project::from_env().open_with(Options::default())?;
        let home = toolbox.context().home().clone();
        let options = ServeOptions {
            host: "127.0.0.1".into(),
            port: self.port,
            base: "/".into(),
            allowed_origins: Vec::new(),
            no_auth: false,
        };
        block_on(async {
            let server = Server::listen(toolbox, options).await?;
            let demo = demo::Demo::start(&std::env::current_exe()?)?;
            let (stop, stopped) = mpsc::channel();
            let traffic = std::thread::spawn(move || {
                if let Err(error) = keep_calling(demo, &stopped) {
                    terminal::tell(&format!("oriel: {error}"));
                }
            });
            let mut out = Output::new();
            out.text("A built-in client is calling two servers through `oriel tap`. Watch them here:")?;
            out.text(&sign_in_link(&home, &server.url)?)?;
            out.note(&format!("The calls go on for {TRAFFIC_MINUTES} minutes. Ctrl-C stops."))?;
            out.flush()?;
            if !self.no_open {
                super::open::in_browser(&home, &server.url, "")?;
            }
            server.run().await?;
            drop(stop);
            let _ = traffic.join();
            out.heading("Next", "the demo's calls are in your store")?;
            out.facts([("oriel serve", Some("the panel again".into()))].into_iter().chain(next_steps()))?;
            out.flush()
        })
    }

    fn print_one_round(self) -> Result<()> {
        let store = super::open_store(false)?;
        let mut follower = store.follow(format!("client:{}", demo::CLIENT_NAME).parse::<Filter>()?)?;
        let mut demo = demo::Demo::start(&std::env::current_exe()?)?;
        demo.round()?;
        demo.finish()?;

        let mut recorded: Vec<CallRow> = follower.poll()?;
        while follower.is_behind() {
            recorded.extend(follower.poll()?);
        }
        anyhow::ensure!(!recorded.is_empty(), "nothing was recorded in {}", store.home().path().display());
        recorded.sort_by_key(|call| call.started_at);
        let mut printer = calls::Printer::new(self.json);
        printer.print(recorded.iter())?;
        if let Some(failed) = recorded.iter().find(|call| call.failed).filter(|_| !self.json) {
            suggest(&mut printer.out, failed.id)?;
        }
        printer.out.flush()
    }
}

fn suggest(out: &mut Output, failed_call: i64) -> Result<()> {
    out.heading("Next", "these calls went through `oriel tap`, and are in your store")?;
    let show = format!("oriel show {failed_call}");
    out.facts([(&*show, Some("one call, whole".into()))].into_iter().chain(next_steps()))
}

fn next_steps<'a>() -> [(&'a str, Option<String>); 3] {
    [
        ("oriel calls status:failed", Some("what went wrong".into())),
        ("oriel stats run:last", Some("latency and size by tool".into())),
        ("oriel tap -- COMMAND", Some("in your client's config, to record your own server".into())),
    ]
}

fn keep_calling(mut demo: demo::Demo, stopped: &Receiver<()>) -> io::Result<()> {
    let end = Instant::now() + Duration::from_mins(TRAFFIC_MINUTES);
    demo.round()?;
    while stopped.recv_timeout(BETWEEN_ROUNDS) == Err(RecvTimeoutError::Timeout) && Instant::now() < end {
        demo.round()?;
    }
    demo.finish()
}
