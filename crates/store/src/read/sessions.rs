//! Lists of sessions and runs.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use oriel_wire::Micros;
use rustc_hash::FxHashSet;

use super::Store;
use super::search::Order;
use super::selection::{IS_PROBE, Selection};
use crate::filter::{Test, Trait};
use crate::units::Time;
use crate::{CallRow, Error, Filter, Result, RunRow, SessionRow};

const SESSIONS_PER_VIEW: usize = 256;
/// A search of many sessions goes on in a new view after this long.
const VIEW_TIME: Duration = Duration::from_millis(20);

impl Store {
    /// Newest first. Terms about calls pick the sessions that hold such a call, and `status:failed` also
    /// those whose server crashed. Probes show only when asked for by id or with `is:probe`.
    pub fn sessions(&self, filter: &Filter, before: Option<i64>, limit: usize) -> Result<Vec<SessionRow>> {
        let ids = self.session_ids(filter, before, limit)?;
        let pages = ids.chunks(SESSIONS_PER_VIEW).map(|ids| self.view(|view| view.sessions(ids)));
        Ok(pages.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// The ids of what [`Self::sessions`] lists.
    pub fn session_ids(&self, filter: &Filter, before: Option<i64>, limit: usize) -> Result<Vec<i64>> {
        let asks_for_probes =
            filter.tests().any(|test| matches!(test, Test::Is(Trait::Probe) | Test::Session(Some(_))));
        let unfolded = if asks_for_probes { "1".into() } else { format!("NOT {IS_PROBE}") };
        let candidates: Vec<(i64, bool)> = self.view(|view| {
            let sql = format!(
                "SELECT id, coalesce(ending ->> 'crashed', 0) FROM sessions s
                 WHERE id < ? AND {} AND {unfolded} ORDER BY id DESC LIMIT ?",
                view.session_condition(filter)?
            );
            let limit = i64::try_from(limit).ok().filter(|_| !filter.narrows_calls()).unwrap_or(-1);
            view.all(&sql, (before.unwrap_or(i64::MAX), limit))
        })?;
        if !filter.narrows_calls() {
            return Ok(candidates.into_iter().map(|(id, _)| id).collect());
        }
        let call_terms = || filter.terms.iter().filter(|term| term.tests.iter().any(Test::is_about_calls));
        let only_failed = call_terms().all(|term| term.tests.iter().any(|test| matches!(test, Test::Failed)));
        let wants_unfailed =
            call_terms().any(|term| term.negated && matches!(term.tests[..], [Test::Failed]));

        let failed = Filter::default().with(Test::Failed);
        let (selection, failed) = self.view(|view| Ok((view.select(filter)?, view.select(&failed)?)))?;
        let (mut ids, mut searched) = (Vec::new(), 0);
        while ids.len() < limit && searched < candidates.len() {
            // Few at first, since the newest may be enough.
            let count =
                (limit - ids.len()).max(searched).min(SESSIONS_PER_VIEW).min(candidates.len() - searched);
            let sessions = &candidates[searched..][..count];
            searched += count;
            let holding = |selection, is_needed: bool| {
                self.holding(selection, sessions.iter().filter(|_| is_needed).map(|&(id, _)| id))
            };
            let matching = holding(&selection, !(wants_unfailed && only_failed))?;
            let failing = holding(&failed, wants_unfailed)?;
            let matches = sessions.iter().filter(|(id, crashed)| {
                if wants_unfailed {
                    !crashed && !failing.contains(id) && (only_failed || matching.contains(id))
                } else {
                    (*crashed && only_failed) || matching.contains(id)
                }
            });
            ids.extend(matches.map(|&(id, _)| id));
        }
        ids.truncate(limit);
        Ok(ids)
    }

    /// `None` is the newest.
    pub fn session(&self, id: Option<i64>) -> Result<SessionRow> {
        let newest = || {
            let ids = self.session_ids(&Filter::default().with(Test::Session(None)), None, 1)?;
            ids.first().copied().ok_or_else(|| Error::NotFound("nothing has been recorded yet".into()))
        };
        let id = id.map_or_else(newest, Ok)?;
        self.view(|view| view.session(id))
    }

    /// What a list of calls does not show by itself: missed frames, and servers that crashed.
    pub fn caveats(&self, filter: &Filter, calls: &[CallRow]) -> Result<Vec<String>> {
        let mut ids: BTreeSet<i64> = calls.iter().map(|call| call.session).collect();
        // A server that did not start may have no calls at all.
        ids.extend(self.session_ids(&filter.of_sessions(), None, 1)?);
        let ids: Vec<i64> = ids.into_iter().collect();
        let mut caveats = Vec::new();
        for session in self.view(|view| view.sessions(&ids))?.into_iter().rev() {
            let name = format!("Session {} ({})", session.id, session.server);
            if session.missed_frames > 0 {
                caveats.push(format!(
                    "{name} missed {} of its frames while the store could not be written.",
                    session.missed_frames
                ));
            }
            if let Some(ending) = session.ending.as_ref().filter(|_| session.crashed) {
                let stderr =
                    session.telling_stderr().map(|line| format!("; stderr: {line}")).unwrap_or_default();
                caveats.push(format!("{name}: {ending}{stderr}"));
            }
        }
        Ok(caveats)
    }

    /// Those with an id above `after`, and those of `earlier` that are no longer live. Oldest first.
    pub fn sessions_changed(
        &self,
        after: i64,
        earlier: impl IntoIterator<Item = i64>,
    ) -> Result<Vec<SessionRow>> {
        self.view(|view| {
            let sql = format!(
                "SELECT id FROM sessions WHERE id > ? UNION
                 SELECT id FROM sessions s WHERE id IN (SELECT value FROM json_each(?)) AND NOT {}",
                view.is_live_sql()
            );
            let ids = view.ids(&sql, (after, format!("[{}]", super::id_list(earlier))))?;
            Ok(view.sessions(&ids)?.into_iter().rev().collect())
        })
    }

    /// The most recently active first.
    pub fn runs(&self, limit: usize) -> Result<Vec<RunRow>> {
        self.view(|view| {
            let members = format!(
                "SELECT s.id, s.name, {} AND run = (SELECT max(run) FROM run_sessions WHERE session = s.id)
                 FROM run_sessions JOIN sessions s ON s.id = session WHERE run = ? AND NOT {IS_PROBE}",
                view.is_live_sql()
            );
            let rows: Vec<(i64, Option<String>, Micros, Micros)> = view.all(
                &format!(
                    "SELECT id, client, started_at, last_at FROM runs ORDER BY {} DESC, id DESC LIMIT ?",
                    crate::clock::activity_sql("runs", view.now)
                ),
                [i64::try_from(limit).unwrap_or(-1)],
            )?;
            let run = |(id, client, started_at, last_at): (_, Option<String>, _, _)| {
                let sessions: Vec<(i64, String, bool)> = view.all(&members, [id])?;
                let servers: IndexSet<&str> = sessions.iter().map(|(_, name, _)| &**name).collect();
                Ok(RunRow {
                    id,
                    client: client.map(|name| view.mask(&name)),
                    started_at: Time(started_at),
                    last_at: Time(last_at),
                    sessions: sessions.iter().map(|&(id, ..)| id).collect(),
                    servers: servers.into_iter().map(|name| view.mask(name)).collect(),
                    live: sessions.iter().any(|&(.., is_live)| is_live),
                })
            };
            rows.into_iter().map(run).collect()
        })
    }

    /// Those of these sessions that have an entry in the selection.
    fn holding(&self, selection: &Selection, sessions: impl Iterator<Item = i64>) -> Result<FxHashSet<i64>> {
        let ids = format!("[{}]", super::id_list(sessions));
        let spans = self.view(|view| view.spans("s.id IN (SELECT value FROM json_each(?))", [ids]))?;
        let searches: Vec<_> =
            spans.iter().map(|&span| (span.0, selection.clone().within(&[span]))).collect();
        let mut steps = searches
            .iter()
            .flat_map(|(id, own)| own.slices(Order::NewestFirst).map(move |slice| (*id, own, slice)))
            .peekable();
        let mut found = FxHashSet::default();
        while steps.peek().is_some() {
            self.view(|view| {
                let began = Instant::now();
                while began.elapsed() < VIEW_TIME
                    && let Some((id, own, slice)) = steps.next()
                {
                    if !found.contains(&id) {
                        view.scan(own, &slice, (Order::NewestFirst, 1), "1", |_| {
                            found.insert(id);
                            Ok(())
                        })?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(found)
    }
}
