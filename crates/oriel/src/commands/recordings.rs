//! What `check`, `replay`, `mock` and `diff` share: the project, reading under a progress bar, and differences.

use anyhow::Result;
use oriel_recordings::{Difference, Watch};
use oriel_tool::{Context, Options};

use super::project::Project;
use crate::terminal::{Cell, Output, Progress, style};

pub fn context(reveal: bool) -> Result<Context> {
    Ok(Project::from_env().open_with(Options { reveal, ..Options::default() })?.context())
}

pub fn with_bar<T>(doing: &'static str, work: impl FnOnce(Watch<'_>) -> Result<T>) -> Result<T> {
    let progress = Progress::new(doing);
    work(&|done, total| {
        progress.set(done, total);
        Ok(())
    })
}

pub fn print_difference(out: &mut Output, difference: &Difference) -> Result<()> {
    for change in &difference.changes {
        out.text(&format!("      {}", change.path))?;
        for (sign, value, colour) in [('-', &change.left, style::BAD), ('+', &change.right, style::GOOD)] {
            value
                .iter()
                .try_for_each(|value| out.cell(&Cell::new(format!("        {sign} {value}"), colour)))?;
        }
    }
    if difference.omitted > 0 {
        out.note(&format!("      and {} more", difference.omitted))?;
    }
    difference
        .not_compared
        .iter()
        .try_for_each(|path| out.note(&format!("      {path} is masked, so not compared")))
}
