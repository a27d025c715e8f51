//! The edits that wrap and unwrap a server. Each is the other's exact reverse.

use std::ops::Range;
use std::path::Path;

use crate::Launch;
use crate::tree::Syntax;

/// A list that wrapping had to add is padded, as in `[ "tap" ]`. One that was there but empty never is.
const ADDED_LIST: (&str, &str) = ("[ ", " ]");

/// The tap to put in.
#[derive(Debug)]
pub struct Tap {
    /// The binary's absolute path.
    pub oriel: String,
    /// Where it records, if not in the default place. Clients pass few variables on.
    pub home: Option<String>,
}

/// One server's new command.
#[derive(Debug)]
pub struct Change {
    pub line: usize,
    /// The command and its arguments, without secrets.
    pub before: Vec<String>,
    pub after: Vec<String>,
    edits: Vec<Edit>,
}

type Edit = (Range<usize>, String);

/// `text` with changes that were made for it.
pub fn apply<'a>(text: &str, changes: impl IntoIterator<Item = &'a Change>) -> String {
    let mut edits: Vec<&Edit> = changes.into_iter().flat_map(|change| &change.edits).collect();
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in edits {
        edited.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    edited + &text[copied..]
}

impl Tap {
    /// What goes in front of a server's command.
    pub fn words(&self, name: &str, needs_home: bool) -> Vec<String> {
        let mut words = vec![self.oriel.clone(), "tap".into()];
        match name {
            "" => {}
            _ if name.starts_with('-') => words.push(format!("--name={name}")),
            _ => words.extend(["--name".into(), name.into()]),
        }
        let home = self.home.iter().filter(|_| needs_home);
        words.extend(home.flat_map(|home| ["--home".into(), home.clone()]));
        words.push("--".into());
        words
    }
}

impl Launch {
    /// `None` if it has a tap already. One whose binary has gone is pointed at this one.
    pub fn wrap(&self, text: &str, name: &str, tap: &Tap) -> Option<Change> {
        let mut edits = vec![(self.spans[0].clone(), quoted(&tap.oriel))];
        if self.is_wrapped() {
            let words = [std::slice::from_ref(&tap.oriel), &self.words[1..]].concat();
            return self.has_lost_its_tap().then(|| self.change(&words, edits));
        }
        let mut words = tap.words(name, self.variable("ORIEL_HOME").is_none());
        let flags: Vec<String> = words[1..].iter().map(|word| quoted(word)).collect();
        let front = format!("{}, {}", flags.join(", "), &text[self.spans[0].clone()]);
        let (at, inserted) = match (&self.list, self.spans.get(1)) {
            (_, Some(first)) => (first.start, format!("{front},{}", separator_before(text, first.start))),
            (Some(empty), None) => (empty.start + 1, front),
            (None, None) => {
                let (at, key) = self.key_for_args(text);
                (at, [&key, ADDED_LIST.0, &front, ADDED_LIST.1].concat())
            }
        };
        edits.push((at..at, inserted));
        words.extend_from_slice(&self.words);
        Some(self.change(&words, edits))
    }

    /// `None` if it has no tap.
    pub fn unwrap(&self, text: &str) -> Option<Change> {
        let (own, list) = (self.own_start()?, self.list.as_ref()?);
        let tap = self.tap_start()?;
        let gaps = self.spans[tap.max(1)..=own].windows(2).map(|pair| pair[0].end..pair[1].start);
        // Comments that were put among the tap's words stay.
        let comments = |gap: &str| without_comma(gap).trim_start().to_owned();
        let kept: String = gaps.map(|gap| comments(&text[gap])).collect();
        if tap > 0 {
            let removal = (self.spans[tap].start..self.spans[own].start, kept);
            return Some(self.change(&[&self.words[..tap], &self.words[own..]].concat(), vec![removal]));
        }

        let (first, last) = (self.spans[1].start, self.spans[own].end);
        let next = self.spans.get(own + 1).map(|span| span.start);
        let rest = &text[last..next.unwrap_or(list.end - 1)];
        let (at, key) = self.key_for_args(text);
        let was_added = kept.is_empty()
            && text.get(at..first) == Some(&(key + ADDED_LIST.0))
            && &text[last..list.end] == ADDED_LIST.1;
        let lead = &text[list.start + 1..first];
        let removal = match next {
            Some(next) => (first..next, kept + &comments(rest)),
            None if was_added => (at..list.end, String::new()),
            // The client has since given each word a line.
            None if !lead.is_empty()
                && lead.trim().is_empty()
                && kept.is_empty()
                && comments(rest).is_empty() =>
            {
                (list.clone(), "[]".into())
            }
            None => (first..list.end - 1, kept + &without_comma(rest)),
        };
        let command = (self.spans[0].clone(), text[self.spans[own].clone()].to_owned());
        Some(self.change(&self.words[own..], vec![command, removal]))
    }

    /// Whether it is wrapped by a binary that has been moved or removed.
    pub fn has_lost_its_tap(&self) -> bool {
        let binary = Path::new(self.command());
        self.is_wrapped()
            && self.words[1] == "tap"
            && !self.command().contains('$')
            && binary.is_absolute()
            && !binary.exists()
    }

    /// Where a missing `args` goes, and what is written before its list.
    fn key_for_args(&self, text: &str) -> (usize, String) {
        let command = &self.spans[0];
        let line = &text[self.line.start..command.start];
        match &self.syntax {
            Syntax::Json => {
                let has_own_line =
                    ["\"command\"", "\"path\""].iter().any(|key| line.trim_start().starts_with(key))
                        && !line.contains('{');
                let gap = if has_own_line { new_line(text, line) } else { " ".into() };
                (command.end, format!(",{gap}\"args\": "))
            }
            Syntax::Toml { is_inline, dotted } => {
                let path: String = dotted.iter().map(|key| toml_key(key) + ".").collect();
                if *is_inline {
                    return (command.end, format!(", {path}args = "));
                }
                let end = text[command.end..].find(['\r', '\n']).map_or(text.len(), |it| command.end + it);
                (end, format!("{}{path}args = ", new_line(text, line)))
            }
        }
    }

    fn change(&self, words: &[String], edits: Vec<Edit>) -> Change {
        Change {
            line: self.line.number,
            before: self.scrubbed(&self.words),
            after: self.scrubbed(words),
            edits,
        }
    }
}

/// The file's line ending, and the indentation of `line`.
fn new_line(text: &str, line: &str) -> String {
    let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    format!("{}{indent}", if is_crlf { "\r\n" } else { "\n" })
}

/// What keeps an element where it is when others are put before it.
fn separator_before(text: &str, element: usize) -> String {
    let before = text[..element].trim_end_matches([' ', '\t']);
    if before.ends_with('\n') { new_line(text, &text[before.len()..element]) } else { " ".into() }
}

/// The space and comments between two elements.
fn without_comma(gap: &str) -> String {
    let mut rest = gap.trim_start();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(',') {
            return [&gap[..gap.len() - rest.len()], after].concat();
        }
        let comment = rest.strip_prefix("/*").map_or_else(|| rest.split_once('\n'), |it| it.split_once("*/"));
        rest = comment.map_or("", |(_, after)| after.trim_start());
    }
    gap.into()
}

/// A string in both JSON and TOML, which forbids one more character.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', r"\u007f")
}

fn toml_key(key: &str) -> String {
    let is_bare = !key.is_empty() && key.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    if is_bare { key.into() } else { quoted(key) }
}
