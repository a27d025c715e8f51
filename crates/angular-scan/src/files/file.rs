//! One file, with its text and each reading of it made on first use.

use std::fs::{self, Metadata};
use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use memchr::memchr_iter;
use oxc_span::Span;
use serde_json::Value;

use crate::paths;
use crate::syntax::Module;
use crate::syntax::flows::Flows;
use crate::template::{Dialect, Template};

const MAX_BYTES: u64 = 32 << 20;
/// Lines are counted a block at a time, which is many times quicker than finding each.
const BLOCK_BYTES: usize = 2048;

/// Differs after any write.
#[derive(PartialEq)]
pub struct Stamp {
    inode: u64,
    size: u64,
    changed: Option<SystemTime>,
    modified: Option<SystemTime>,
}

impl Stamp {
    fn of(meta: &Metadata) -> Self {
        Self {
            inode: oriel_os::inode(meta),
            size: meta.len(),
            changed: oriel_os::changed_at(meta),
            modified: meta.modified().ok(),
        }
    }

    /// `None` for a change so recent that a second one could fall in the same tick of the file system's clock.
    pub fn settled(meta: &Metadata) -> Option<Self> {
        let changed = oriel_os::changed_at(meta)?;
        let has_whole_seconds = changed.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() == 0;
        let tick = Duration::from_millis(if has_whole_seconds { 2000 } else { 25 });
        (changed + tick < SystemTime::now()).then(|| Self::of(meta))
    }

    pub fn holds_for(&self, path: &str) -> bool {
        fs::metadata(path).is_ok_and(|meta| Self::of(&meta) == *self)
    }
}

pub struct File {
    pub path: String,
    content: OnceLock<io::Result<(Option<Stamp>, String)>>,
    /// The line on which each block starts.
    block_lines: OnceLock<Vec<u32>>,
    module: OnceLock<Box<Module>>,
    flows: OnceLock<Box<Flows>>,
    json: OnceLock<Box<Result<Value, String>>>,
    templates: [OnceLock<Box<Template>>; 2],
}

impl File {
    pub fn new(path: String) -> Self {
        Self {
            path,
            content: OnceLock::new(),
            block_lines: OnceLock::new(),
            module: OnceLock::new(),
            flows: OnceLock::new(),
            json: OnceLock::new(),
            templates: Default::default(),
        }
    }

    pub fn is_script(&self) -> bool {
        self.path.ends_with(".ts")
    }

    pub fn is_test(&self) -> bool {
        [".test.ts", "_spec.ts", "-spec.ts", ".cy.ts", "/test-setup.ts"]
            .iter()
            .any(|end| self.path.ends_with(end))
    }

    /// The build swaps these files, so what they switch on or leave out can go either way.
    pub fn is_environment(&self) -> bool {
        self.folder().ends_with("/environments")
    }

    pub fn folder(&self) -> &str {
        paths::parent(&self.path)
    }

    pub fn name(&self) -> &str {
        paths::name(&self.path)
    }

    pub fn is_unread(&self) -> bool {
        self.content.get().is_none()
    }

    /// Whether the file was read, and still holds what was read.
    pub fn is_current(&self) -> bool {
        matches!(self.content.get(), Some(Ok((Some(stamp), _))) if stamp.holds_for(&self.path))
    }

    /// Empty if the file cannot be read; [`File::problem`] then says why.
    pub fn text(&self) -> &str {
        self.content.get_or_init(|| read(&self.path)).as_ref().map_or("", |(_, text)| text)
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text().get(span.start as usize..span.end as usize).unwrap_or("")
    }

    pub fn module(&self) -> &Module {
        self.module.get_or_init(|| Box::new(Module::parse(self.text())))
    }

    pub fn flows(&self) -> &Flows {
        self.flows.get_or_init(|| Box::new(Flows::parse(self.text(), self.module())))
    }

    pub fn template(&self, dialect: Dialect) -> &Template {
        self.templates[dialect as usize].get_or_init(|| Box::new(Template::parse(self.text(), dialect)))
    }

    /// Null if the file is not JSON; [`File::problem`] then says why.
    pub fn json(&self) -> &Value {
        let parsed = self.json.get_or_init(|| Box::new(crate::parse_json(self.text())));
        parsed.as_ref().as_ref().unwrap_or(&Value::Null)
    }

    /// What went wrong in reading or parsing so far, and on which line.
    pub fn problem(&self) -> Option<(u32, String)> {
        if let Err(error) = self.content.get()? {
            return Some((1, format!("cannot be read: {error}")));
        }
        if let Some(Err(error)) = self.json.get().map(Box::as_ref) {
            return Some((1, format!("is not valid JSON: {error}")));
        }
        let (offset, error) = self.module.get()?.error.as_ref()?;
        Some((self.line(*offset), format!("does not parse: {error}")))
    }

    /// From 1.
    pub fn line(&self, offset: u32) -> u32 {
        let bytes = self.text().as_bytes();
        let offset = bytes.len().min(offset as usize);
        let block = offset / BLOCK_BYTES;
        let block_lines = || {
            let ends = (BLOCK_BYTES..=bytes.len()).step_by(BLOCK_BYTES);
            let next = |line: &mut u32, end| {
                *line += breaks_in(bytes, end - BLOCK_BYTES..end);
                Some(*line)
            };
            std::iter::once(1).chain(ends.scan(1, next)).collect()
        };
        let first = if block == 0 { 1 } else { self.block_lines.get_or_init(block_lines)[block] };
        first + breaks_in(bytes, block * BLOCK_BYTES..offset)
    }

    /// From 1, in UTF-16 units as editors and SARIF count.
    pub fn column(&self, offset: u32) -> u32 {
        let before = self.slice(Span::new(0, offset));
        let start = memchr::memrchr2(b'\n', b'\r', before.as_bytes()).map_or(0, |at| at + 1);
        let line = &before[start..];
        1 + if line.is_ascii() { line.len() } else { line.encode_utf16().count() } as u32
    }
}

/// A line ends with LF, CRLF or CR.
fn breaks_in(bytes: &[u8], range: Range<usize>) -> u32 {
    let part = &bytes[range.clone()];
    let returns = memchr_iter(b'\r', part).filter(|at| bytes.get(range.start + at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', part).count() + returns.count()) as u32
}

fn read(path: &str) -> io::Result<(Option<Stamp>, String)> {
    let is_misnamed = path.contains(char::REPLACEMENT_CHARACTER);
    let explain = |error| if is_misnamed { io::Error::other("its name is not UTF-8") } else { error };
    let file = fs::File::open(path).map_err(explain)?;
    let meta = file.metadata()?;
    if meta.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    Ok((Stamp::settled(&meta), oriel_os::text::source_of(&file, meta.len())?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn lines_are_counted_across_blocks(text in "[a\r\n]{4000,4200}", offset in 2000..4000_usize) {
            let file = File::new(String::new());
            file.content.get_or_init(|| Ok((None, text.clone())));
            let before = text.replace("\r\n", " \n").replace('\r', "\n");
            prop_assert_eq!(file.line(offset as u32) as usize, before[..offset].split('\n').count());
        }
    }
}
