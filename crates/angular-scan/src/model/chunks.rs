//! The scripts and styles of the last build, by size.

use std::io::Write;

use anyhow::Result;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::Serialize;

use super::Model;
use crate::paths;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Chunk {
    project: String,
    file: String,
    /// Whether the first page load needs it.
    pub initial: bool,
    pub bytes: usize,
    pub gzip_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry_point: Option<String>,
}

struct Built {
    path: String,
    text: String,
    gzip_bytes: usize,
}

impl Model<'_> {
    /// Largest first.
    pub(crate) fn chunks(&self, project: &str, folder: &str) -> Result<Vec<Chunk>> {
        let found = crate::files::all_under(folder)
            .filter(|path| [".js", ".mjs", ".css"].iter().any(|end| path.ends_with(end)));
        let built: Vec<Built> =
            found.collect::<Vec<_>>().into_par_iter().map(measure).collect::<Result<_>>()?;
        let near = |names: &[&str]| names.iter().find_map(|name| self.files.get(&paths::join(folder, name)));
        let pages = [near(&["index.csr.html", "index.html"]), near(&["../server/index.server.html"])];
        let index = pages.into_iter().flatten().next().map_or("", |it| it.text());
        let stats = near(&["../browser-stats.json", "../stats.json", "stats.json", ".vite/manifest.json"])
            .map(|it| it.json());
        let mut initial: Vec<bool> =
            built.iter().map(|it| index.contains(&format!("{}\"", paths::name(&it.path)))).collect();
        let mut pending: Vec<usize> = (0..built.len()).filter(|&at| initial[at]).collect();
        while let Some(at) = pending.pop() {
            for target in
                static_imports(&built[at].text).map(|it| paths::join(paths::parent(&built[at].path), it))
            {
                let found = built.iter().position(|it| it.path == target);
                pending.extend(found.filter(|&it| !std::mem::replace(&mut initial[it], true)));
            }
        }
        let chunk = |(it, initial): (&Built, bool)| {
            let name = paths::relative(&it.path, folder);
            let entry_point = stats.and_then(|stats| {
                let from_vite =
                    || stats.as_object()?.values().find(|entry| entry["file"] == *name)?["src"].as_str();
                stats["outputs"][&name]["entryPoint"].as_str().or_else(from_vite).map(String::from)
            });
            let file = self.files.relative(&it.path);
            Chunk {
                project: project.into(),
                file,
                initial,
                bytes: it.text.len(),
                gzip_bytes: it.gzip_bytes,
                entry_point,
            }
        };
        let mut chunks: Vec<_> = built.iter().zip(initial).map(chunk).collect();
        chunks.sort_by_key(|chunk| std::cmp::Reverse(chunk.bytes));
        Ok(chunks)
    }
}

fn measure(path: String) -> Result<Built> {
    let bytes = std::fs::read(&path)?;
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(&bytes)?;
    Ok(Built { path, text: String::from_utf8_lossy(&bytes).into(), gzip_bytes: gzip.finish()?.len() })
}

/// The relative targets of `from "./a.js"` and `import "./a.js"` in a bundler's output.
fn static_imports(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("./").filter_map(|(at, _)| {
        let before = text[..at].strip_suffix(['"', '\''])?.trim_end();
        let is_static = before.ends_with("from") || before.ends_with("import");
        text[at..].split(['"', '\'']).next().filter(|_| is_static)
    })
}
