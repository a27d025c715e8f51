//! `list_server_errors`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use oriel_tool::{Context, Tier, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::server_tool;
use crate::hook::{ErrorKind, Hook, Recorded, ServerError};
use crate::sources::{self, OnDisk};
use crate::tools::without_nulls;

const LINES_AROUND: usize = 2;
const MAX_REQUESTS_SHOWN: usize = 5;

pub(super) fn tool() -> Tool {
    server_tool("list_server_errors", "List the server's errors", Tier::Read, list).listed()
}

/// The app's server's render (ssr) and compile (vite) errors, with file:line.
#[derive(Serialize, Deserialize, JsonSchema)]
struct List {
    kind: Option<ErrorKind>,
    id: Option<String>,
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
}

pub(super) fn of_request<'a>(recorded: &'a Recorded, id: &String) -> Vec<&'a ServerError> {
    recorded.errors.recent().filter(|error| error.requests.contains(id)).collect()
}

async fn list(context: Context, hook: Arc<Hook>, List { kind, id, limit }: List) -> Result<Value> {
    let is_wanted =
        |it: &&ServerError| kind.is_none_or(|kind| kind == it.kind) && id.iter().all(|id| *id == it.id);
    let (errors, dropped): (Vec<_>, _) = {
        let recorded = hook.heard()?;
        (recorded.errors.recent().filter(is_wanted).cloned().collect(), recorded.errors.dropped)
    };
    ensure!(id.is_none() || !errors.is_empty(), "there is no such error, or it is no longer kept");
    // A built server's source maps are large.
    let answer = move || {
        let mut on_disk = OnDisk::new(context.root());
        let rows: Value = errors.iter().take(limit.unwrap_or(30)).map(|it| row(&mut on_disk, it)).collect();
        json!({ "total": errors.len(), "dropped": dropped, "errors": rows })
    };
    Ok(tokio::task::spawn_blocking(answer).await?)
}

fn row(on_disk: &mut OnDisk, error: &ServerError) -> Value {
    let (top, stack) = on_disk.read(&error.stack);
    let place = error.place.as_ref().map(|(file, line)| (on_disk.name_of(file), *line)).or(top);
    let frame = Some(error.frame.clone()).filter(|it| !it.is_empty());
    let frame = frame.or_else(|| place.as_ref().and_then(|(file, line)| excerpt(on_disk.root, file, *line)));
    without_nulls(json!({
        "id": error.id, "kind": error.kind, "message": error.message, "count": error.count,
        "lastSeen": error.last_seen(), "fixed": error.is_fixed.then_some(true),
        "at": place.map(|(file, line)| format!("{file}:{line}")), "frame": frame,
        "stack": Some(stack).filter(|it| !it.is_empty()),
        "requests": error.requests.iter().rev().take(MAX_REQUESTS_SHOWN).collect::<Vec<_>>(),
    }))
}

/// The lines around one in the project's code as it is now.
fn excerpt(root: &Path, file: &str, line: u32) -> Option<String> {
    let path = oriel_os::canonicalize(root.join(file)).ok()?;
    let is_code =
        ["ts", "mts", "js", "mjs", "cjs", "html"].iter().any(|it| path.extension() == Some(it.as_ref()));
    let text =
        oriel_os::text::read_source(Some(path).filter(|it| is_code && it.starts_with(root) && it.is_file())?)
            .ok()?;
    let line = line as usize;
    text.lines().nth(line.checked_sub(1)?)?;
    let near = text.lines().zip(1usize..).filter(|(_, number)| number.abs_diff(line) <= LINES_AROUND);
    let shown = |(code, number): (&str, usize)| {
        // A line is shown whole or not at all: half a secret would not be masked.
        let code = if code.len() <= sources::MAX_CODE_CHARS { code } else { "…" };
        format!("{} {number} │ {code}", if number == line { ">" } else { " " })
    };
    Some(near.map(shown).collect::<Vec<_>>().join("\n"))
}
