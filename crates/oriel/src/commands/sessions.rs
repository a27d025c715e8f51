use anyhow::Result;
use oriel_store::{SessionRow, SessionStatus, units};

use crate::terminal::{Cell, Column, Output, Table, counted, style, time_of};

const PAGE: usize = 30;

#[derive(clap::Args)]
pub struct Sessions {
    #[command(flatten)]
    filter: super::FilterWords,
    /// Only the newest N [default: 30; all with --json]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    reading: super::Reading,
}

impl Sessions {
    pub fn run(self) -> Result<()> {
        let (store, filter) = (self.reading.store()?, super::filter_of_sessions(&self.filter.words)?);
        let limit = self.limit.unwrap_or(if self.reading.json { usize::MAX } else { PAGE });
        let mut sessions = store.sessions(&filter, None, limit.saturating_add(1))?;
        let has_older = sessions.len() > limit;
        sessions.truncate(limit);

        let mut out = Output::new();
        print(&mut out, &sessions, self.reading.json)?;
        if self.reading.json {
            return Ok(());
        }
        if sessions.is_empty() && !has_older {
            out.note(if filter.is_empty() { super::calls::NOTHING_YET } else { "No session matches." })?;
        }
        if has_older {
            out.note("Older sessions are not shown; use --limit N.")?;
        }
        out.note(&format!(
            "The store holds {} of {} (ORIEL_MAX_STORE), then drops its oldest sessions, never pinned or imported ones.",
            units::show_size(store.size()?),
            units::show_size(oriel_store::max_store_size()?),
        ))?;
        out.flush()
    }
}

/// Takes them newest first, and prints the newest last, next to the prompt.
pub(super) fn print(out: &mut Output, sessions: &[SessionRow], json: bool) -> Result<()> {
    if json {
        sessions.iter().rev().try_for_each(|session| out.json(session))?;
        return out.flush();
    }
    let mut table = Table::new([
        Column::right("ID"),
        Column::left("STARTED"),
        Column::left("SERVER").at_most(28),
        Column::left("CLIENT").at_most(20).optional(2),
        Column::left("PROTOCOL").optional(1),
        Column::right("RUN").optional(3),
        Column::right("CALLS"),
        Column::right("FAILED"),
        Column::left("STATE"),
    ]);
    for session in sessions.iter().rev() {
        table.row([
            Cell::plain(session.id),
            Cell::new(time_of(session.started_at, false), style::DIM),
            Cell::new(&session.server, style::server(&session.server)),
            Cell::plain(session.client.as_ref().map_or("", |client| &client.name)),
            Cell::plain(session.protocol.as_deref().unwrap_or_default()),
            Cell::plain(session.runs.last().map(i64::to_string).unwrap_or_default()),
            Cell::plain(session.calls),
            Cell::new(session.failures, if session.failures > 0 { style::BAD } else { style::DIM }),
            state_of(session),
        ]);
        if sessions.len() > 1 {
            if let Some(line) = session.telling_stderr() {
                table.aside(format!("stderr: {line}"));
            }
            session.notes.iter().for_each(|note| table.aside(note.clone()));
        }
    }
    table.print(out)?;
    if let [only] = sessions {
        print_facts(out, only)?;
    }
    out.flush()
}

fn state_of(session: &SessionRow) -> Cell {
    let (state, style) = match (&session.status, session.crashed) {
        (SessionStatus::Live, _) => ("live", style::GOOD),
        (_, true) => (session.ending.as_deref().unwrap_or("crashed"), style::BAD),
        _ if session.abandoned > 0 => (session.ending.as_deref().unwrap_or("ended"), style::PLAIN),
        _ => ("ended", style::DIM),
    };
    let mut words = Vec::new();
    words.extend(session.pinned.then(|| "pinned".to_owned()));
    words.extend(session.imported.then(|| "imported".to_owned()));
    words.extend(session.probe.then(|| "version probe".to_owned()));
    words.extend(
        (session.missed_frames > 0).then(|| format!("{} missed", counted(session.missed_frames, "frame"))),
    );
    words.extend(
        (session.pruned_frames > 0).then(|| format!("{} pruned", counted(session.pruned_frames, "frame"))),
    );
    words.push(state.to_owned());
    Cell::new(words.join(", "), if session.missed_frames > 0 { style::BAD } else { style })
}

fn print_facts(out: &mut Output, session: &SessionRow) -> Result<()> {
    let about = &session.about;
    let quoted = |arg: &String| {
        if arg.contains(char::is_whitespace) || arg.is_empty() { format!("{arg:?}") } else { arg.clone() }
    };
    let some = |text: String| Some(text).filter(|text| !text.is_empty());
    out.text("")?;
    out.facts([
        ("url", about.url.clone()),
        ("command", some(about.command.iter().map(quoted).collect::<Vec<_>>().join(" "))),
        ("executable", about.executable.clone()),
        ("folder", about.cwd.clone()),
        ("PATH", about.path.clone()),
        ("environment", some(about.env_names.join(" "))),
        ("parent", about.parent.as_ref().map(|parent| format!("{} (pid {})", parent.name, parent.pid))),
        (
            "recorded",
            Some(format!("{}, {}", counted(session.frames, "frame"), units::show_size(session.bytes))),
        ),
        ("ending", session.ending.clone()),
        ("notes", some(session.notes.join("\n"))),
        ("last stderr", some(session.last_stderr.join("\n"))),
    ])?;
    out.text("")
}
