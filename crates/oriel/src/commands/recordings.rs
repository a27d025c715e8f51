//! What `check`, `replay`, `mock` and `diff` share: the project, and reading under a progress bar.

use anyhow::Result;
use oriel_recordings::Watch;
use oriel_tool::{Context, Options};

use super::project::Project;
use crate::terminal::Progress;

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
