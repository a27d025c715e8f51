use std::time::Duration;

use anyhow::Result;
use oriel_store::{CallQuery, CallRow, Cursor, Filter, Status, Store, units};
use oriel_wire::{Kind, Side};

use crate::terminal::{Cell, Column, Output, Table, style, time_of};

pub(super) const NOTHING_YET: &str =
    "Nothing has been recorded yet. Put `oriel tap --` in front of a server's command, or try `oriel demo`.";
const PAGE: usize = 50;
const FOLLOW_PAGE: usize = 10;
const POLL_EVERY: Duration = Duration::from_millis(25);

#[derive(clap::Args)]
pub struct Calls {
    #[command(flatten)]
    filter: super::FilterWords,
    /// Only the newest N [default: 50, or 10 with --follow; all with --json]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Go on printing calls as they end or time out
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    reading: super::Reading,
}

impl Calls {
    pub fn run(self) -> Result<()> {
        let (store, filter) = (self.reading.store()?, self.filter.parse()?);
        let mut follower = self.follow.then(|| store.follow(filter.clone())).transpose()?;
        let up_to = follower.as_ref().map_or(i64::MAX - 1, |follower| follower.seen());
        let mut printer = Printer::new(self.reading.json);

        let default_limit = (!self.reading.json).then_some(if self.follow { FOLLOW_PAGE } else { PAGE });
        let wanted = |call: &&CallRow| call.id <= up_to && !(self.follow && call.status == Status::Pending);
        match self.limit.or(default_limit) {
            None => store.each_call(&filter, |calls| printer.print(calls.iter().filter(wanted)))?,
            Some(0) => {}
            Some(limit) => {
                let page = store.calls(CallQuery {
                    filter: &filter,
                    from: Cursor::Before(up_to + 1),
                    limit,
                    time_limit: None,
                })?;
                printer.print(page.calls.iter().rev().filter(wanted))?;
                if !self.reading.json && !self.follow {
                    explain_page(&mut printer.out, &store, &filter, &page.calls, page.next.is_some())?;
                }
            }
        }

        while let Some(follower) = &mut follower {
            printer.print(follower.poll()?.iter().filter(|call| call.status != Status::Pending))?;
            if !follower.is_behind() {
                std::thread::sleep(POLL_EVERY);
            }
        }
        printer.out.flush()
    }
}

/// Says what the list leaves out, so that an empty or healthy list does not mislead.
fn explain_page(
    out: &mut Output,
    store: &Store,
    filter: &Filter,
    calls: &[CallRow],
    has_older: bool,
) -> Result<()> {
    if calls.is_empty() {
        let is_empty = store.session_ids(&Filter::default(), None, 1)?.is_empty();
        out.note(if is_empty { NOTHING_YET } else { "No call matches." })?;
    }
    if has_older {
        out.note(&format!("These are the newest {}; use --limit N, or --json for all.", calls.len()))?;
    }
    store.caveats(filter, calls)?.iter().try_for_each(|caveat| out.warning(caveat))
}

pub(super) struct Printer {
    pub out: Output,
    table: Option<Table<8>>,
}

impl Printer {
    pub fn new(json: bool) -> Self {
        Self { out: Output::new(), table: (!json).then(table) }
    }

    pub fn print<'a>(&mut self, mut calls: impl Iterator<Item = &'a CallRow>) -> Result<()> {
        match &mut self.table {
            None => calls.try_for_each(|call| self.out.json(call))?,
            Some(table) => {
                // Ids follow commits, which two taps may make in either order.
                let mut calls: Vec<_> = calls.collect();
                calls.sort_by_key(|call| call.started_at);
                calls.into_iter().for_each(|call| table.row(cells(call)));
                table.print(&mut self.out)?;
            }
        }
        self.out.flush()
    }
}

pub(super) fn table() -> Table<8> {
    Table::new([
        Column::right("ID"),
        Column::left("TIME").optional(2),
        Column::left("SERVER").at_most(22).optional(3),
        Column::left("CALL").at_most(34),
        Column::left("STATUS"),
        Column::right("TOOK"),
        Column::right("SIZE").optional(1),
        Column::left("DETAILS"),
    ])
}

pub(super) fn cells(call: &CallRow) -> [Cell; 8] {
    let details = match &call.error {
        Some(error) if call.preview.is_empty() => Cell::new(error, status_style(call)),
        Some(error) => {
            Cell::new(error, status_style(call)).followed_by(format!("  {}", call.preview), style::DIM)
        }
        None => Cell::new(&call.preview, style::DIM),
    };
    [
        Cell::plain(call.id),
        Cell::new(time_of(call.started_at, true), style::DIM),
        Cell::new(&call.server, style::server(&call.server)),
        Cell::new(title(call), if call.tool.is_some() { style::STRONG } else { style::PLAIN }),
        Cell::new(status_word(call), status_style(call)),
        Cell::plain(call.duration_ms.map(units::show_duration).unwrap_or_default()),
        Cell::new(call.response_bytes.map(units::show_size).unwrap_or_default(), style::DIM),
        details,
    ]
}

pub(super) fn title(call: &CallRow) -> String {
    let name = call.tool.as_deref().or(call.method.as_deref());
    match (call.kind, call.from) {
        (Kind::Stderr, _) => "stderr".into(),
        (Kind::Stray, Side::Client) => "stray from client".into(),
        (Kind::Stray, Side::Server) => "stray from server".into(),
        (_, Side::Server) => format!("← {}", name.unwrap_or_default()),
        (_, Side::Client) => name.unwrap_or_default().into(),
    }
}

pub(super) fn status_word(call: &CallRow) -> String {
    let is = |mark| call.marks.contains(&mark);
    match (call.kind, call.status) {
        (Kind::Http, _) if let Some(status) = call.http_status => status.to_string(),
        (Kind::Notification | Kind::Stderr | Kind::Stray, _) => String::new(),
        (_, Status::Pending) if is("subscription") => "listening".into(),
        (_, status) if is("negotiation") && status != Status::Pending => "negotiation".into(),
        (_, Status::Ok) if is("inputRequired") => "needs input".into(),
        (_, Status::Ok) if is("idTypeMismatch") => "ok, id retyped".into(),
        (_, status) => status.name().into(),
    }
}

pub(super) fn status_style(call: &CallRow) -> anstyle::Style {
    match call.status {
        _ if call.failed => style::BAD,
        Status::Ok => style::GOOD,
        Status::Pending => style::WAITING,
        _ => style::DIM,
    }
}
