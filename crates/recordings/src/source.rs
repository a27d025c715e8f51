//! Sessions to read: from the store, or from an export, which is streamed and never imported.

mod feed;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use oriel_mask::{Echoes, Masker};
use oriel_store::{Error, Filter, SessionRow, Store};
use oriel_tool::Context;
use oriel_traffic::transfer::{Item, Reader, TransferError, session_line};
use oriel_wire::{Frame, Micros};

use self::feed::Feed;
use crate::transcript::{Listener, Spot};

/// Takes the work done and its total, which is 0 if it is not known. An error stops the reading.
pub type Watch<'a> = &'a (dyn Fn(u64, u64) -> Result<()> + Sync);

const FRAMES_PER_REPORT: u64 = 2048;

/// The sessions that a check, diff, replay or mock reads.
pub struct Source {
    origin: Origin,
    /// What came before this belongs to an earlier run.
    pub(crate) since: Micros,
    needs_one: bool,
}

enum Origin {
    Store {
        store: Store,
        sessions: Vec<SessionRow>,
    },
    /// `pick` is a session's id or its server's name, from `FILE#PICK`.
    File {
        path: PathBuf,
        pick: Option<String>,
        masker: Masker,
    },
}

impl Source {
    /// As a person names it: a session's id, a filter, or a file. No words are the latest run.
    pub fn named(context: &Context, words: &[String]) -> Result<Self> {
        if let [word] = words
            && let Some(source) = Self::of_file(context, word, Path::new(""))?
        {
            return Ok(source);
        }
        Self::of_filter(context, words)
    }

    /// As a tool's argument names it. A file must be in the project.
    pub fn in_project(context: &Context, name: Option<&str>) -> Result<Self> {
        let Some(name) = name.filter(|it| !it.trim().is_empty()) else {
            return Self::of_filter(context, &[]);
        };
        let Some(source) = Self::of_file(context, name, context.root())? else {
            return Self::of_filter(context, &[name.into()]);
        };
        let root = oriel_os::canonicalize(context.root())?;
        let is_inside = source
            .file()
            .and_then(|it| oriel_os::canonicalize(it).ok())
            .is_some_and(|it| it.starts_with(root));
        ensure!(is_inside, Error::Invalid(format!("{name} is not a file of the project")));
        Ok(source)
    }

    /// The sessions that the filter picks, whole.
    pub fn matching(store: Store, filter: &Filter) -> Result<Self> {
        let mut sessions = store.sessions(filter, None, usize::MAX)?;
        sessions.reverse();
        Ok(Self { origin: Origin::Store { store, sessions }, since: Micros::MIN, needs_one: false })
    }

    /// Leaves out what the sessions did before this run of theirs.
    pub fn within_run(mut self, run: i64) -> Result<Self> {
        if let Origin::Store { store, sessions } = &self.origin
            && sessions.iter().any(|session| session.runs.iter().any(|&other| other < run))
        {
            let run = store.runs(usize::MAX)?.into_iter().find(|it| it.id == run);
            self.since = run.map_or(self.since, |run| run.started_at.0);
        }
        Ok(self)
    }

    /// Refuses to be more than one session.
    pub fn single(self) -> Result<Self> {
        if let Origin::Store { sessions, .. } = &self.origin
            && sessions.len() > 1
        {
            let names = sessions.iter().rev().take(10).map(|it| format!("{} ({})", it.id, it.server));
            let names = names.collect::<Vec<_>>().join(", ");
            bail!(Error::Invalid(format!("{} sessions match; name one by its id: {names}", sessions.len())));
        }
        Ok(Self { needs_one: true, ..self })
    }

    /// The export's path. `None` for the store and for stdin.
    pub fn file(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File { path, .. } if path != Path::new("-") => Some(path),
            _ => None,
        }
    }

    fn of_file(context: &Context, word: &str, folder: &Path) -> Result<Option<Self>> {
        if word == "last" || word.parse::<u64>().is_ok() {
            return Ok(None);
        }
        let exists = |name: &str| name == "-" || !name.is_empty() && folder.join(name).exists();
        let (name, pick) = match word.rsplit_once('#') {
            _ if exists(word) => (word, None),
            Some((name, pick)) if exists(name) => (name, Some(pick.into())),
            // Anything else would be text to search for, which is seldom what was meant.
            _ if word.contains([':', '"']) && !Path::new(word).is_absolute() => return Ok(None),
            _ => bail!(Error::NotFound(format!(
                "there is no file {word}; a session is named by its id, by last, or by a filter such as server:NAME"
            ))),
        };
        let origin = Origin::File { path: folder.join(name), pick, masker: context.masker().clone() };
        Ok(Some(Self { origin, since: Micros::MIN, needs_one: false }))
    }

    fn of_filter(context: &Context, words: &[String]) -> Result<Self> {
        let store = oriel_traffic::tools::store(context)?;
        let filter = if words.is_empty() { "run:last".parse()? } else { Filter::of_session_args(words)? };
        let source = Self::matching(store, &filter.without_oriel())?;
        let Origin::Store { sessions, .. } = &source.origin else { return Ok(source) };
        let why = if words.is_empty() { "nothing has been recorded yet" } else { "no session matches" };
        ensure!(!sessions.is_empty(), Error::NotFound(why.into()));
        let latest = sessions.iter().filter_map(|it| it.runs.iter().max()).min().copied();
        match latest.filter(|_| words.is_empty()) {
            Some(run) => source.within_run(run),
            None => Ok(source),
        }
    }

    pub(crate) fn read(&self, watch: Watch<'_>, listener: Listener<'_>) -> Result<()> {
        let read = |feed: &mut Feed| match &self.origin {
            Origin::Store { store, sessions } => read_store(store, sessions, watch, feed),
            Origin::File { path, pick, masker } => self
                .read_export(path, pick.as_deref(), masker, watch, feed)
                .with_context(|| format!("cannot use {}", path.display())),
        };
        feed::run(read, listener)
    }

    fn read_export(
        &self,
        path: &Path,
        pick: Option<&str>,
        masker: &Masker,
        watch: Watch<'_>,
        feed: &mut Feed,
    ) -> Result<()> {
        let (input, size) = open(path)?;
        let (mut reader, mut names) = (Reader::new(input), Vec::new());
        let (mut picked, mut is_wanted, mut echoes) = (0, false, Echoes::default());
        while let Some(item) = reader.next_item()? {
            let line = reader.line();
            if line % FRAMES_PER_REPORT == 0 {
                watch(reader.position(), size)?;
            }
            match item {
                Item::Frame { row, gap } if is_wanted => {
                    feed.gap(gap)?;
                    // The file's call ids are those of another store.
                    let spot = Spot { frame: row.number, at: row.at.0, line: Some(line), call: None };
                    row.secret_values().for_each(|secret| echoes.add(secret));
                    let push = |frame: Frame<'_>| {
                        let masker = echoes.masker_for(frame.bytes, masker);
                        let (bytes, tail) = (masker.mask(frame.bytes), masker.mask(frame.tail));
                        feed.frame(spot, &Frame { bytes: &bytes, tail: &tail, ..frame })
                    };
                    row.with_frame(push).map_err(|error| TransferError::at_line(line, error))??;
                }
                Item::Session(mut session) => {
                    session.server = masker.mask_str(&session.server).into_owned();
                    if let Some(ending) = &mut session.ending {
                        ending.reason = masker.mask_str(&ending.reason).into_owned();
                    }
                    names.push(format!("#{} ({})", session.id, session.server));
                    let is_picked =
                        pick.is_none_or(|pick| pick == session.server || pick.parse() == Ok(session.id));
                    picked += u64::from(is_picked);
                    is_wanted = is_picked && (picked == 1 || !self.needs_one);
                    if is_wanted {
                        feed.session(session, Some(line))?;
                    }
                }
                Item::Frame { .. } | Item::End => {}
            }
        }
        ensure!(!names.is_empty(), "it holds no session");
        let names = names.join(", ");
        ensure!(picked > 0, "it holds no such session, but {names}");
        ensure!(
            picked == 1 || !self.needs_one,
            "it holds several sessions; add one's id to the file's name: {names}"
        );
        Ok(())
    }
}

/// With the size of a file, or 0.
fn open(path: &Path) -> Result<(Box<dyn Read>, u64)> {
    if path == Path::new("-") {
        return Ok((Box::new(io::stdin().lock()), 0));
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    Ok((Box::new(file), size))
}

fn read_store(store: &Store, sessions: &[SessionRow], watch: Watch<'_>, feed: &mut Feed) -> Result<()> {
    let (mut done, total) = (0, sessions.iter().map(|it| it.frames).sum());
    for session in sessions {
        feed.session(session_line(session.clone(), &Filter::default()).into(), None)?;
        // No further than when its row was read, so that the two agree about a live session.
        let last = session.frames + session.missed_frames + session.pruned_frames;
        store.each_frame(session.id, 1..=last, |stored| {
            done += 1;
            if done % FRAMES_PER_REPORT == 0 {
                watch(done, total)?;
            }
            let spot = Spot { frame: stored.number, at: stored.frame.at, line: None, call: stored.call };
            feed.frame(spot, &stored.frame)
        })?;
    }
    Ok(())
}
