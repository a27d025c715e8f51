use anyhow::Result;
use oriel_store::units;

use crate::terminal::{Cell, Column, Output, Table, counted, style};

#[derive(clap::Args)]
pub struct Stats {
    #[command(flatten)]
    filter: super::FilterWords,
    #[command(flatten)]
    reading: super::Reading,
}

impl Stats {
    pub fn run(self) -> Result<()> {
        let filter = self.filter.parse()?;
        let stats = self.reading.store()?.stats(&filter)?;
        let mut out = Output::new();
        if self.reading.json {
            stats.rows.iter().try_for_each(|row| out.json(row))?;
            return out.flush();
        }
        if stats.rows.is_empty() {
            out.note(if filter.is_empty() { super::calls::NOTHING_YET } else { "No call matches." })?;
        }
        let mut table = Table::new([
            Column::left("SERVER").at_most(22).optional(1),
            Column::left("TOOL OR METHOD").at_most(34),
            Column::right("CALLS"),
            Column::right("FAILED"),
            Column::right("P50"),
            Column::right("P95"),
            Column::right("DEFINITION"),
            Column::left("LARGEST RESULT"),
        ]);
        for row in &stats.rows {
            let duration = |ms: Option<f64>| Cell::plain(ms.map(units::show_duration).unwrap_or_default());
            let largest = row.largest_results.first().map_or(Cell::plain(""), |result| {
                Cell::plain(units::show_size(result.bytes))
                    .followed_by(format!(" (call {})", result.call), style::DIM)
            });
            table.row([
                Cell::new(&row.server, style::server(&row.server)),
                row.tool.as_ref().map_or(Cell::plain(&row.method), |tool| Cell::new(tool, style::STRONG)),
                Cell::new(row.calls, if row.calls > 0 { style::PLAIN } else { style::DIM }),
                Cell::new(row.failures, if row.failures > 0 { style::BAD } else { style::DIM }),
                duration(row.p50_ms),
                duration(row.p95_ms),
                Cell::plain(
                    row.definition_tokens.map(|tokens| format!("~{tokens} tokens")).unwrap_or_default(),
                ),
                largest,
            ]);
        }
        table.print(&mut out)?;
        for cost in &stats.definitions {
            let tools = counted(cost.tools, "tool");
            out.note(&format!("{} lists {tools}: about {} tokens of context.", cost.server, cost.tokens))?;
        }
        out.flush()
    }
}
