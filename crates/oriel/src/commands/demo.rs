use anyhow::Result;
use oriel_store::{CallRow, Filter};
use oriel_traffic::demo;

use super::calls;
use crate::terminal::Output;

#[derive(clap::Args)]
pub struct Demo {
    /// Print the calls as JSON
    #[arg(long)]
    json: bool,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        // The taps' stderr is not shown, so a bad setting must be caught here.
        super::writer()?;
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
    out.facts([
        (&*format!("oriel show {failed_call}"), Some("one call, whole".into())),
        ("oriel calls status:failed", Some("what went wrong".into())),
        ("oriel stats run:last", Some("latency and size by tool".into())),
        ("oriel tap -- COMMAND", Some("in your client's config, to record your own server".into())),
    ])
}
