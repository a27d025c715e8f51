//! Exports: in the answer if they fit, and otherwise in a file of Oriel's own.

use std::io::Write;

use anyhow::{Context as _, Result};
use oriel_tool::Context;
use serde_json::Value;

/// For the rest of an answer.
const SPARE_BYTES: usize = 1000;

/// The answer's member for a JSON text: `kind` and the value, or `file` and its path. Either is masked.
pub(super) fn deliver(
    context: &Context,
    kind: &'static str,
    json: &str,
    to_file: Option<bool>,
) -> Result<(&'static str, Value)> {
    if !to_file.unwrap_or(json.len() + SPARE_BYTES > context.config().limits().answer_bytes) {
        return Ok((kind, serde_json::from_str(json)?));
    }
    let folder = context.home().folder("exports")?;
    let write = || {
        let day = jiff::Timestamp::now().strftime("%F-").to_string();
        let extension = if kind == "har" { ".har" } else { ".json" };
        // Made so that only its owner can read it.
        let mut file = tempfile::Builder::new().prefix(&day).suffix(extension).tempfile_in(&folder)?;
        file.write_all(context.masker().mask_str(json).as_bytes())?;
        anyhow::Ok(file.keep()?.1)
    };
    let path = write().with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(("file", path.display().to_string().into()))
}
