use anyhow::{Result, ensure};
use oriel_recordings::diff::{Figures, Report, Results, Row, Summary, ToolChange, ToolStatus, diff};
use oriel_recordings::{Ignore, Source};
use oriel_store::units::show_duration;

use super::recordings::{context, print_difference, with_bar};
use crate::terminal::{Cell, Column, Output, Table, counted, style};

#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if a result differs or a change to a tool is breaking.")]
pub struct Diff {
    /// The earlier session: its id, a filter that picks one, or an export
    #[arg(value_name = "A")]
    left: String,
    /// The later one
    #[arg(value_name = "B")]
    right: String,
    /// A path in results whose value may differ, such as content[0].text, **.items[*].id or **.time
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Compare and show secrets instead of masking them
    #[arg(long)]
    reveal: bool,
}

impl Diff {
    pub fn run(self) -> Result<()> {
        ensure!(self.left != "-" || self.right != "-", "only one of the two can come from stdin");
        let (context, ignore) = (context(self.reveal)?, Ignore::parse(&self.ignore)?);
        let (left, right) = (Source::named(&context, &[self.left])?, Source::named(&context, &[self.right])?);
        let report = with_bar("Comparing", |watch| diff(left, right, &ignore, watch))?;
        let mut out = Output::new();
        if self.json { out.json(&report) } else { print(&mut out, &report) }?;
        out.flush()?;
        ensure!(!report.is_at_fault(), crate::AtFault);
        Ok(())
    }
}

fn print(out: &mut Output, report: &Report) -> Result<()> {
    out.facts([("A", Some(describe(&report.left))), ("B", Some(describe(&report.right)))])?;
    report.notes.iter().try_for_each(|note| out.note(note))?;
    if let Some(tools) = &report.tools {
        let breaking = tools.iter().filter(|it| it.breaking).count();
        let summary = format!("{}, {breaking} breaking", counted(tools.len() as u64, "change"));
        out.heading("Tools", if tools.is_empty() { "the same" } else { &summary })?;
        tools.iter().try_for_each(|tool| print_tool(out, tool))?;
    }
    print_results(out, &report.results)?;
    out.heading("Error rates and latency", "A → B")?;
    print_figures(out, &report.figures)
}

fn describe(it: &Summary) -> String {
    let version = it.server_info.as_ref().and_then(|peer| peer.version.as_ref()).map(|it| format!(" {it}"));
    let protocol = it.protocol.as_ref().map(|it| format!(", {it}")).unwrap_or_default();
    let calls = counted(it.calls, "call");
    format!(
        "session {}, {}{}{protocol}, {calls}, {} failed",
        it.session,
        it.server,
        version.unwrap_or_default(),
        it.failures
    )
}

fn print_tool(out: &mut Output, tool: &ToolChange) -> Result<()> {
    let marked =
        |line: Cell, is_breaking| line.followed_by(if is_breaking { "  breaking" } else { "" }, style::BAD);
    let (word, colour) = match tool.status {
        ToolStatus::Added => ("added  ", style::GOOD),
        ToolStatus::Removed => ("removed", style::BAD),
        ToolStatus::Changed => ("changed", style::WAITING),
    };
    let line = Cell::new(format!("  {word} "), colour).followed_by(&tool.name, style::STRONG);
    out.cell(&marked(line, tool.status == ToolStatus::Removed))?;
    tool.details.iter().try_for_each(|it| {
        out.cell(&marked(Cell::plain(format!("      {} {}", it.path, it.what)), it.breaking))
    })
}

fn print_results(out: &mut Output, results: &Results) -> Result<()> {
    let Results { same, different, not_compared, only_left, only_right, omitted, .. } = results;
    let others =
        [(not_compared, "alike but for masked values"), (only_left, "only in A"), (only_right, "only in B")];
    let others: String =
        others.iter().filter(|it| *it.0 > 0).map(|(count, what)| format!(", {count} {what}")).collect();
    out.heading("Results", &format!("{same} the same, {different} different{others}"))?;
    for it in &results.differences {
        let aside = format!("  frames {} and {}  {}", it.frames[0], it.frames[1], it.preview);
        out.fitted_cell(&Cell::new(format!("  {}", it.name), style::STRONG).followed_by(aside, style::DIM))?;
        print_difference(out, &it.difference)?;
    }
    if *omitted > 0 {
        out.note(&format!("  and {omitted} more"))?;
    }
    for it in &results.unpaired {
        let side = if it.is_left { "A" } else { "B" };
        let aside = format!("  only in {side}, frame {}  {}", it.frame, it.preview);
        out.fitted_cell(&Cell::plain(format!("  {}", it.name)).followed_by(aside, style::DIM))?;
    }
    results
        .masked
        .iter()
        .try_for_each(|(name, path)| out.note(&format!("  Masked, so not compared: {path} of {name}")))
}

fn print_figures(out: &mut Output, rows: &[Row]) -> Result<()> {
    let mut table = Table::new([
        Column::left("NAME"),
        Column::right("CALLS"),
        Column::right("FAILED"),
        Column::right("P50"),
        Column::left("P95"),
    ]);
    for row in rows {
        let both = |show: fn(&Figures) -> Option<String>| {
            let [left, right] =
                [&row.left, &row.right].map(|it| it.as_ref().and_then(show).unwrap_or("-".into()));
            Cell::plain(format!("{left} → {right}"))
        };
        table.row([
            Cell::plain(&row.name),
            both(|it| Some(it.calls.to_string())),
            both(|it| Some(format!("{}%", (it.error_rate * 1000.0).ceil() / 10.0))),
            both(|it| it.p50_ms.map(show_duration)),
            both(|it| it.p95_ms.map(show_duration)),
        ]);
    }
    table.print(out)
}
