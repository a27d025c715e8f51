//! Columns that fit the terminal. The last one takes what room is left.

use std::io::Write;

use anyhow::Result;

use super::{Cell, Output, style};

const GAP: usize = 2;
/// Optional columns go before the last one gets narrower than this.
const LAST_COLUMN_WANTS: usize = 24;

pub struct Column {
    title: &'static str,
    is_right: bool,
    max_width: usize,
    /// In a narrow terminal, the lowest goes first.
    priority: Option<u8>,
    width: usize,
}

impl Column {
    pub fn left(title: &'static str) -> Self {
        Self { title, is_right: false, max_width: usize::MAX, priority: None, width: title.len() }
    }

    pub fn right(title: &'static str) -> Self {
        Self { is_right: true, ..Self::left(title) }
    }

    pub fn at_most(self, max_width: usize) -> Self {
        Self { max_width, ..self }
    }

    pub fn optional(self, priority: u8) -> Self {
        Self { priority: Some(priority), ..self }
    }
}

pub struct Table<const N: usize> {
    columns: [Column; N],
    /// Each with the lines to show under it.
    rows: Vec<([Cell; N], Vec<String>)>,
    /// Chosen with the header, and kept when more rows follow.
    hidden: Option<[bool; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N]) -> Self {
        Self { columns, rows: Vec::new(), hidden: None }
    }

    pub fn row(&mut self, cells: [Cell; N]) {
        self.rows.push((cells, Vec::new()));
    }

    /// A line under the last row.
    pub fn aside(&mut self, text: String) {
        if let Some((_, asides)) = self.rows.last_mut() {
            asides.push(text);
        }
    }

    /// Prints the rows added since the last call.
    pub fn print(&mut self, out: &mut Output) -> Result<()> {
        let mut rows = std::mem::take(&mut self.rows);
        for (cells, _) in &rows {
            for (column, cell) in self.columns.iter_mut().zip(cells) {
                let limit = out.width.map_or(usize::MAX, |_| column.max_width);
                column.width = column.width.max(cell.width().min(limit));
            }
        }
        if self.hidden.is_none() && !rows.is_empty() {
            self.hidden = Some(self.columns_to_hide(out.width.unwrap_or(usize::MAX)));
            rows.insert(
                0,
                (self.columns.each_ref().map(|column| Cell::new(column.title, style::DIM)), Vec::new()),
            );
        }
        for (cells, asides) in rows {
            self.print_row(out, &cells)?;
            for aside in asides {
                out.cell(&Cell::new(
                    format!("{}└ {aside}", " ".repeat(self.columns[0].width + GAP)),
                    style::DIM,
                ))?;
            }
        }
        Ok(())
    }

    fn columns_to_hide(&self, width: usize) -> [bool; N] {
        let (last, others) = (&self.columns[N - 1], &self.columns[..N - 1]);
        let mut needed =
            others.iter().map(|it| it.width + GAP).sum::<usize>() + last.width.min(LAST_COLUMN_WANTS);
        let mut optional: Vec<usize> =
            (0..N).filter(|&index| self.columns[index].priority.is_some()).collect();
        optional.sort_by_key(|&index| self.columns[index].priority);
        let mut hidden = [false; N];
        for index in optional {
            if needed > width {
                hidden[index] = true;
                needed -= self.columns[index].width + GAP;
            }
        }
        hidden
    }

    fn print_row(&self, out: &mut Output, cells: &[Cell; N]) -> Result<()> {
        let mut room = out.width.unwrap_or(usize::MAX);
        // Padding is written only before more text, so that no line ends in spaces.
        let mut padding = 0;
        for index in (0..N).filter(|&index| !self.hidden.is_some_and(|hidden| hidden[index])) {
            let (column, cell) = (&self.columns[index], &cells[index]);
            let width = if index == N - 1 { room } else { column.width.min(room) };
            let indent = if column.is_right { width.saturating_sub(cell.width()) } else { 0 };
            let mut used = 0;
            if cell.width() > 0 && width > 0 {
                out.writer.write_all(" ".repeat(std::mem::take(&mut padding) + indent).as_bytes())?;
                used = indent + cell.write(&mut out.writer, width, out.has_colour)?;
            }
            padding = (width - used).saturating_add(padding + GAP);
            room = room.saturating_sub(width.saturating_add(GAP));
        }
        Ok(out.writer.write_all(b"\n")?)
    }
}
