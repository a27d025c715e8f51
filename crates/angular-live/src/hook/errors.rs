//! The errors of the app's server and its compiler: read from what they throw or print, and grouped.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use oriel_store::units::{self, Time};
use oriel_tool::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_KEPT: usize = 100;
const MAX_REQUESTS_NAMED: usize = 200;
const MAX_MESSAGE_BYTES: usize = 4000;
const KEPT_MICROSECONDS: i64 = 30 * 60 * 1_000_000;

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ErrorKind {
    #[default]
    Ssr,
    Vite,
}

#[derive(Deserialize)]
pub(super) struct Thrown {
    message: String,
    stack: String,
    cwd: PathBuf,
    request: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Printed {
    text: String,
    cwd: PathBuf,
    request: Option<String>,
}

#[derive(Default, Clone)]
pub(crate) struct ServerError {
    pub id: String,
    pub kind: ErrorKind,
    pub message: String,
    /// Where a compiler says that it is.
    pub place: Option<(PathBuf, u32)>,
    /// A compiler's own excerpt.
    pub frame: String,
    pub stack: String,
    pub count: u64,
    pub last_seen: i64,
    /// The ids of the requests in which it happened, oldest first.
    pub requests: VecDeque<String>,
    /// A later build succeeded.
    pub is_fixed: bool,
}

#[derive(Default)]
pub(crate) struct Errors {
    /// Oldest first.
    kept: Vec<ServerError>,
    made: u64,
    pub dropped: u64,
}

impl ServerError {
    pub fn last_seen(&self) -> Time {
        Time(self.last_seen)
    }

    fn is_same_as(&self, other: &Self) -> bool {
        let top = |it: &Self| it.stack.lines().next().map(|line| line.trim().to_owned());
        (&self.message, &self.place) == (&other.message, &other.place)
            && (self.kind == ErrorKind::Vite || top(self) == top(other))
    }
}

impl Errors {
    /// Newest first.
    pub fn recent(&self) -> impl Iterator<Item = &ServerError> {
        let since = units::now() - KEPT_MICROSECONDS;
        self.kept.iter().rev().filter(move |it| it.last_seen >= since)
    }

    /// Returns how many there were.
    pub fn clear(&mut self) -> usize {
        self.dropped = 0;
        std::mem::take(&mut self.kept).len()
    }

    pub(super) fn add_thrown(&mut self, context: &Context, thrown: Thrown) {
        let Thrown { message, stack, cwd, request } = thrown;
        self.add(context, error_of(&message, &stack), &cwd, request.as_ref());
    }

    pub(super) fn add_printed(&mut self, context: &Context, Printed { text, cwd, request }: &Printed) {
        if text.contains("bundle generation complete") {
            self.kept.iter_mut().for_each(|it| it.is_fixed = it.kind == ErrorKind::Vite);
        }
        for error in errors_in(text) {
            self.add(context, error, cwd, request.as_ref());
        }
    }

    fn add(&mut self, context: &Context, mut error: ServerError, cwd: &Path, request: Option<&String>) {
        // Masked before it is cut: half a secret would not be recognised.
        error.message = context.masker().mask_str(&error.message).into_owned();
        error.message.truncate(error.message.floor_char_boundary(MAX_MESSAGE_BYTES));
        error.place = error.place.map(|(file, line)| (cwd.join(file), line));
        match self.kept.iter().position(|it| it.is_same_as(&error)) {
            Some(index) => error = self.kept.remove(index),
            None => {
                self.made += 1;
                error.id = format!("s{}", self.made);
            }
        }
        (error.count, error.last_seen, error.is_fixed) = (error.count + 1, units::now(), false);
        error.requests.extend(request.cloned());
        if error.requests.len() > MAX_REQUESTS_NAMED {
            error.requests.pop_front();
        }
        if self.kept.len() == MAX_KEPT {
            self.kept.remove(0);
            self.dropped += 1;
        }
        self.kept.push(error);
    }
}

fn is_frame(line: &str) -> bool {
    line.starts_with(char::is_whitespace) && line.trim_start().starts_with("at ")
}

/// From `src/a.ts:3:14`, with or without a colon after it.
fn place_in(text: &str) -> Option<(PathBuf, u32)> {
    let mut parts = text.trim().trim_end_matches(':').rsplitn(3, ':');
    let (_column, line): (u32, u32) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let file = parts.next()?;
    Some((file.split('?').next().unwrap_or(file).into(), line))
}

/// A Vite plugin's error reaches the app as any other, when the app imports the file.
fn error_of(message: &str, stack: &str) -> ServerError {
    let is_from_vite =
        stack.lines().find(|line| is_frame(line)).is_some_and(|it| it.contains("PluginContext"));
    let stack: Vec<_> = stack.lines().filter(|line| is_frame(line)).collect();
    let error =
        ServerError { message: message.trim().into(), stack: stack.join("\n"), ..ServerError::default() };
    if !is_from_vite {
        return error;
    }
    let message = error.message.trim_start_matches("Error: ").to_owned();
    let place = message.split_once(": ").and_then(|(start, _)| place_in(start));
    ServerError { kind: ErrorKind::Vite, message, place, ..ServerError::default() }
}

fn errors_in(text: &str) -> Vec<ServerError> {
    // An app's own logger may use the word too, but not after a cross.
    if !["✘ [ERROR] ", "X [ERROR] "].iter().any(|mark| text.contains(mark)) {
        return logged_error(text).into_iter().collect();
    }
    let mut errors: Vec<ServerError> = Vec::new();
    for error in text.split("[ERROR] ").skip(1).map(esbuild_error) {
        // The browser's build and the server's each print the same error.
        if !errors.iter().any(|it| it.is_same_as(&error)) {
            errors.push(error);
        }
    }
    errors
}

/// A message, a blank line, the place, and an excerpt.
fn esbuild_error(block: &str) -> ServerError {
    let block = block.split("[WARNING] ").next().unwrap_or(block);
    let (message, rest) = block.split_once("\n\n").unwrap_or((block, ""));
    let mut lines = rest.lines().skip_while(|line| place_in(line).is_none());
    ServerError {
        kind: ErrorKind::Vite,
        message: message.split(" [plugin ").next().unwrap_or(message).trim().into(),
        place: lines.next().and_then(place_in),
        frame: lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"),
        ..ServerError::default()
    }
}

/// What Vite's logger or `console.error` makes of an error.
fn logged_error(text: &str) -> Option<ServerError> {
    let after = |mark: &str| text.split_once(mark).map(|(_, rest)| rest);
    let of_vite = after("Internal server error: ").or_else(|| after("Pre-transform error: ")).or_else(|| {
        after("Error when evaluating SSR module ").and_then(|rest| Some(rest.split_once(": ")?.1))
    });
    let lines: Vec<&str> = of_vite.unwrap_or(text).lines().collect();
    let is_detail =
        |line: &&str| is_frame(line) || line.starts_with("  Plugin: ") || line.starts_with("  File: ");
    let end = lines.iter().position(is_detail).or(of_vite.map(|_| lines.len()))?;
    // Other output of the same moment may stand before it.
    let start = match of_vite {
        Some(_) => 0,
        None => lines[..end].iter().rposition(|line| line.contains("Error"))?,
    };
    let mut error =
        error_of(lines[start..end].join("\n").trim_start_matches("ERROR "), &lines[end..].join("\n"));
    if let Some(at) = lines.iter().position(|line| line.starts_with("  File: ")) {
        error.kind = ErrorKind::Vite;
        error.place = place_in(&lines[at]["  File: ".len()..]).or(error.place);
        error.frame =
            lines[at + 1..].iter().take_while(|it| !is_frame(it)).copied().collect::<Vec<_>>().join("\n");
    } else if text.contains("Pre-transform error: ") {
        error.kind = ErrorKind::Vite;
    }
    Some(error)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const ESBUILD: &str = "✘ [ERROR] TS1109: Expression expected. [plugin angular-compiler]\n\n    C:\\a b.ts:21:18:\n      \
        21 │ const a = ;\n         ╵           ^\n\n\n▲ [WARNING] Unused\n\n    b.ts:1:1:\n\n✘ [ERROR] No file\n\n✘ [ERROR] No file\n\n";
    const VITE: &str = "1:02:03 PM [vite] Internal server error: Failed to resolve import \"./x\"\n  \
        Plugin: vite:import-analysis\n  File: /p/a.ts?v=1:3:9\n  3  |  import './x';\n      at go (/p/vite.js:1:2)\n";
    const LOGGED: &str =
        "GET /a\nERROR TypeError: no é\n    at A.b (/p/a.ts:1:2)\n    at /p/b.ts:3:4 {\n  code: 1\n}\n";

    fn read(text: &str) -> Vec<String> {
        let line = |it: &ServerError| {
            let (file, line) = it.place.clone().unwrap_or_default();
            let counts = (it.frame.lines().count(), it.stack.lines().count());
            format!("{:?} {} @{}:{line} {counts:?}", it.kind, it.message, file.display())
        };
        errors_in(text).iter().map(line).collect()
    }

    #[test]
    fn reads_what_each_program_prints() {
        assert_eq!(
            read(ESBUILD),
            ["Vite TS1109: Expression expected. @C:\\a b.ts:21 (2, 0)", "Vite No file @:0 (0, 0)"]
        );
        assert_eq!(read(VITE), ["Vite Failed to resolve import \"./x\" @/p/a.ts:3 (1, 1)"]);
        assert_eq!(read(LOGGED), ["Ssr TypeError: no é @:0 (0, 2)"]);
        assert!(read("Trace: here\n    at a (/p/a.ts:1:2)\n[ERROR] from the app's logger\n").is_empty());
    }

    #[test]
    fn a_vite_plugins_error_is_a_compile_error() {
        let stack = "Error: …\n    at TransformPluginContext._formatLog (file:///p/vite/node.js:8865:39)";
        let error = error_of("Error: /p/a.page.ts:6:19: Expression expected.", stack);
        assert_eq!((error.kind, error.place), (ErrorKind::Vite, Some(("/p/a.page.ts".into(), 6))));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn any_piece_of_output_yields_only_its_own_words(from in 0..500usize, length in 0..500usize) {
            let text: String = [ESBUILD, VITE, LOGGED].concat().chars().skip(from).take(length).collect();
            for error in errors_in(&text) {
                prop_assert!(text.contains(&error.message));
            }
        }
    }
}
