//! Maps the stack frames in the probe's answers back to the project's files.
//!
//! `$at` becomes `at` (`file:line`) and `code`, from its first frame in the app's own source. `$stack` becomes
//! `stack`, a list of frames. A frame whose function is `near TEXT` means the nearest line that has the text.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use sourcemap::DecodedMap;
use tokio::sync::Mutex;

use crate::page::{PATIENCE, PageState};

const MARKS: [&str; 2] = ["$at", "$stack"];
const MAX_MAPS: usize = 200;
const MAX_FRAMES: usize = 40;
const MAX_LINES_AWAY: u32 = 40;
pub(crate) const MAX_CODE_CHARS: usize = 200;

/// By script URL, for one document: after a reload the same URL may hold other code.
#[derive(Default)]
pub(crate) struct SourceMaps(Mutex<(Value, Maps)>);

type Maps = HashMap<String, Option<Arc<DecodedMap>>>;

#[derive(Debug, PartialEq)]
struct Frame<'a> {
    function: &'a str,
    url: &'a str,
    line: u32,
    column: u32,
}

struct Place {
    file: String,
    line: u32,
    code: Option<String>,
}

pub(crate) async fn resolve(page: &PageState, answer: &mut Value) {
    let mut urls: Vec<String> = Vec::new();
    for_each_with(&MARKS, answer, &mut |holder| {
        let stacks = MARKS.into_iter().filter_map(|key| holder.get(key)?.as_str());
        urls.extend(stacks.flat_map(frames).map(|frame| frame.url.to_owned()));
    });
    let mut maps = Maps::new();
    if !urls.is_empty() {
        let document =
            page.ask_plainly(PATIENCE, "position", json!({})).await.unwrap_or_default()["document"].take();
        let (known_document, known) = &mut *page.maps.0.lock().await;
        if *known_document != document || known.len() > MAX_MAPS {
            (*known_document, *known) = (document, Maps::new());
        }
        for url in urls {
            if let Entry::Vacant(entry) = known.entry(url.clone()) {
                let Ok(text) = page.ask_plainly(PATIENCE, "sourceMap", json!({ "url": url })).await else {
                    break;
                };
                entry.insert(text.as_str().and_then(decode).map(Arc::new));
            }
        }
        maps.clone_from(known);
    }
    for_each_with(&MARKS, answer, &mut |holder| replace_marks(holder, &maps));
}

fn decode(text: &str) -> Option<DecodedMap> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    match text.strip_prefix("data:") {
        Some(inline) => {
            sourcemap::decode_slice(&BASE64_STANDARD.decode(inline.split_once(',')?.1).ok()?).ok()
        }
        None => sourcemap::decode_slice(text.as_bytes()).ok(),
    }
}

/// Visits each object that has one of the keys.
pub(crate) fn for_each_with(
    keys: &[&str],
    value: &mut Value,
    visit: &mut impl FnMut(&mut Map<String, Value>),
) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_with(keys, item, visit)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| for_each_with(keys, member, visit));
            if members.keys().any(|key| keys.contains(&key.as_str())) {
                visit(members);
            }
        }
        _ => {}
    }
}

fn replace_marks(holder: &mut Map<String, Value>, maps: &Maps) {
    if let Some(Value::String(stack)) = holder.shift_remove("$at")
        && let Some(place) = frames(&stack).filter_map(|frame| locate(&frame, maps)).find(Place::is_own)
    {
        holder.insert("at".into(), format!("{}:{}", place.file, place.line).into());
        holder.extend(place.code.map(|code| ("code".into(), code.into())));
    }
    if let Some(Value::String(stack)) = holder.shift_remove("$stack") {
        holder.insert("stack".into(), readable(frames(&stack), |frame| locate(frame, maps)).into());
    }
}

/// Frames of libraries are only counted.
fn readable<'a>(
    frames: impl Iterator<Item = Frame<'a>>,
    locate: impl Fn(&Frame) -> Option<Place>,
) -> Vec<String> {
    let mut lines = Vec::new();
    let mut library_frames = 0;
    let counted = |count: usize| (count > 0).then(|| format!("({count} in libraries)"));
    for frame in frames {
        let place = match locate(&frame) {
            Some(place) if place.is_own() => format!("{}:{}", place.file, place.line),
            None if !is_library(frame.url) => {
                format!("{}:{}:{}, not mapped", frame.url, frame.line, frame.column)
            }
            _ => {
                library_frames += 1;
                continue;
            }
        };
        lines.extend(counted(std::mem::take(&mut library_frames)));
        lines.push(if frame.function.is_empty() { place } else { format!("{} ({place})", frame.function) });
    }
    lines.extend(counted(library_frames));
    lines
}

fn is_library(path: &str) -> bool {
    ["node_modules/", "/@fs/", "/@vite/", ".angular/cache/", ".oriel-hook.cjs", "webpack/"]
        .iter()
        .any(|part| path.contains(part))
}

impl Place {
    fn is_own(&self) -> bool {
        !is_library(&self.file)
    }
}

fn locate(frame: &Frame, maps: &Maps) -> Option<Place> {
    let line = frame.line.checked_sub(1)?;
    let token = maps.get(frame.url)?.as_ref()?.lookup_token(line, frame.column.saturating_sub(1))?;
    let source = token.get_source()?;
    let file =
        source.strip_prefix("webpack://").and_then(|rest| rest.split_once('/')).map_or(source, |it| it.1);
    let text_of = |line| token.get_source_view()?.get_line(line);
    let mapped = token.get_src_line();
    let nearest = frame.function.strip_prefix("near ").and_then(|text| {
        let mut around =
            (0..MAX_LINES_AWAY).flat_map(|by| [mapped.saturating_add(by), mapped.saturating_sub(by)]);
        around.find(|&line| text_of(line).is_some_and(|it| it.contains(text)))
    });
    let line = nearest.unwrap_or(mapped);
    let code = text_of(line).map(str::trim);
    Some(Place {
        file: beside_module(frame.url, file).unwrap_or_else(|| file.trim_start_matches("./").to_owned()),
        line: line.saturating_add(1),
        // A line is shown whole or not at all: half a secret would not be masked.
        code: code.filter(|code| code.len() <= MAX_CODE_CHARS).map(str::to_owned),
    })
}

/// Vite serves each source file as a module of its own, whose map names files from that module's folder.
fn beside_module(url: &str, source: &str) -> Option<String> {
    let module =
        url::Url::parse(url).ok().filter(|it| it.path().ends_with(".ts") && !source.starts_with('/'))?;
    let path = percent_encoding::percent_decode_str(module.join(source).ok()?.path())
        .decode_utf8()
        .ok()?
        .into_owned();
    Some(if is_library(&path) { path } else { path.trim_start_matches('/').into() })
}

/// Reads a server's stacks, whose frames name files. A built one's are mapped by the `.map` beside it.
pub(crate) struct OnDisk<'a> {
    pub root: &'a Path,
    maps: Maps,
}

impl<'a> OnDisk<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, maps: Maps::new() }
    }

    /// From the root, if it lies below it.
    pub fn name_of(&self, file: &Path) -> String {
        file.strip_prefix(self.root).unwrap_or(file).to_string_lossy().replace('\\', "/")
    }

    /// The file and line of the first frame in the app's own source, and the stack.
    pub fn read(&mut self, stack: &str) -> (Option<(String, u32)>, Vec<String>) {
        let path_of = |url: &str| match url.starts_with("file:") {
            true => url::Url::parse(url).ok()?.to_file_path().ok(),
            false => Some(Path::new(url).to_owned()).filter(|path| path.is_absolute()),
        };
        let frames = || any_frames(stack).filter(|it| path_of(it.url).is_some()).take(MAX_FRAMES);
        for frame in frames().filter(|frame| !is_library(frame.url)) {
            self.maps.entry(frame.url.into()).or_insert_with(|| {
                let map = Some(path_of(frame.url)?.with_added_extension("map")).filter(|it| it.is_file())?;
                decode(&oriel_os::text::read(map).ok()?).map(Arc::new)
            });
        }
        let place = |frame: &Frame| match self.maps.get(frame.url) {
            Some(Some(_)) => locate(frame, &self.maps),
            _ => Some(Place { file: self.name_of(&path_of(frame.url)?), line: frame.line, code: None }),
        };
        let top = frames().filter_map(|frame| place(&frame)).find(Place::is_own);
        (top.map(|it| (it.file, it.line)), readable(frames(), place))
    }
}

/// Those of a page's own scripts.
fn frames(stack: &str) -> impl Iterator<Item = Frame<'_>> {
    any_frames(stack)
        .filter(|it| it.url.starts_with("http") && !it.url.contains("/__oriel/"))
        .take(MAX_FRAMES)
}

/// V8 writes `at name (url:1:2)` or `at url:1:2`; Firefox and Safari write `name@url:1:2`.
fn any_frames(stack: &str) -> impl Iterator<Item = Frame<'_>> {
    fn frame(line: &str) -> Option<Frame<'_>> {
        let line = line.trim();
        let (function, place) = match line.strip_prefix("at ") {
            Some(rest) => rest.strip_suffix(')').and_then(|it| it.split_once(" (")).unwrap_or(("", rest)),
            None => line.split_once('@')?,
        };
        let (place, column) = place.trim_start_matches("async ").rsplit_once(':')?;
        let (url, line) = place.rsplit_once(':')?;
        Some(Frame { function, url, line: line.parse().ok()?, column: column.parse().ok()? })
    }
    stack.lines().filter_map(frame)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_frames_of_each_engine() {
        let stack = "Error: a@b:1:2\n  at A.b [as c] (http://h:1/@fs/a.js?v=1:3:4)\n  at async http://h:1/b.js:5:6\n\
            go@http://h:1/c.js:7:8\n  at <anonymous>:1:2\n  at x (http://h:1/__oriel/probe.js:1:2)";
        let read: Vec<_> = frames(stack).map(|it| (it.function, it.url, it.line, it.column)).collect();
        assert_eq!(
            read,
            [
                ("A.b [as c]", "http://h:1/@fs/a.js?v=1", 3, 4),
                ("", "http://h:1/b.js", 5, 6),
                ("go", "http://h:1/c.js", 7, 8)
            ]
        );
    }
}
