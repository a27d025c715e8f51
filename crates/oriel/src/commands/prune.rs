use anyhow::{Result, bail};
use oriel_store::{Filter, Store, units};

use crate::terminal::{Output, counted};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
pub struct Prune {
    /// The sessions to delete, whole. Pinned and imported ones only go when named, as in session:12
    #[arg(value_name = "FILTER", group = "what")]
    filter: Vec<String>,
    /// Delete every session
    #[arg(long, group = "what", conflicts_with_all = ["filter", "older_than"])]
    all: bool,
    /// Delete the sessions with no traffic for this long, such as 7d
    #[arg(long, value_name = "DURATION", group = "what", value_parser = units::parse_duration)]
    older_than: Option<std::time::Duration>,
    /// Delete the oldest sessions until the store is this small, such as 500MB
    #[arg(long, value_name = "SIZE", group = "what", value_parser = units::parse_size)]
    #[arg(conflicts_with_all = ["filter", "all", "older_than", "dry_run"])]
    max_size: Option<u64>,
    /// List what would be deleted
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Prune {
    pub fn run(self) -> Result<()> {
        let store = super::open_store(false)?;
        let mut out = Output::new();
        let (pruned, kept) = match self.max_size {
            Some(size) => (super::writer()?.shrink_to(size)?, 0),
            None => {
                let filter = self.filter()?;
                let matching = store.session_ids(&filter, None, usize::MAX)?;
                let chosen = filter.clone().sparing_kept_sessions();
                if self.dry_run {
                    return super::sessions::print(
                        &mut out,
                        &store.sessions(&chosen, None, usize::MAX)?,
                        self.json,
                    );
                }
                let doomed = store.session_ids(&chosen, None, usize::MAX)?;
                let kept = matching.len().saturating_sub(doomed.len());
                (super::writer()?.delete(&with_probes(&store, doomed, chosen)?)?, kept)
            }
        };
        if self.json {
            out.json(&pruned)?;
        } else {
            let (freed, size) = (units::show_size(pruned.freed_bytes), units::show_size(store.size()?));
            let sessions = counted(pruned.sessions, "session");
            out.text(&format!("Deleted {sessions} and freed {freed}. The store is now {size}."))?;
            if pruned.emptied > 0 {
                out.text(&format!(
                    "Deleted what {} had recorded so far.",
                    counted(pruned.emptied, "live session")
                ))?;
            }
            if kept > 0 {
                out.note(&format!(
                    "Kept {kept} pinned or imported; name one to delete it, as in `oriel prune session:ID`."
                ))?;
            }
        }
        out.flush()
    }

    fn filter(&self) -> Result<Filter> {
        let mut filter = super::filter_of_sessions(&self.filter)?;
        if filter.has_text() {
            // A mistyped word would delete every session in which it occurs.
            bail!("prune does not search payloads; name sessions by id, or as in server:NAME");
        }
        if let Some(age) = self.older_than {
            filter = filter.and(format!("until:{}ms", age.as_millis()).parse()?);
        }
        if filter.is_empty() && !self.all {
            bail!("the filter is empty; to delete every session, use --all");
        }
        Ok(filter)
    }
}

fn with_probes(store: &Store, mut sessions: Vec<i64>, filter: Filter) -> Result<Vec<i64>> {
    sessions.extend(store.session_ids(&filter.and("is:probe".parse()?), None, usize::MAX)?);
    sessions.sort_unstable();
    sessions.dedup();
    Ok(sessions)
}
