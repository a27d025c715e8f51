//! Turns a filter into SQL over `entries e` and `sessions s`.

use std::ops::RangeInclusive;
use std::sync::Arc;

use oriel_wire::{Marks, Side};

use super::{View, id_list};
use crate::filter::{Term, Test, TextPattern, Trait};
use crate::{Error, Filter, Result, Status, units};

/// A probe is folded away only when the real session follows it, so that a hung server still shows.
pub(super) const IS_PROBE: &str = "(s.only_probes AND NOT coalesce(s.ending ->> 'crashed', 0)
    AND s.ending ->> 'endedBy' IS NOT 'server' AND EXISTS (SELECT 1 FROM sessions next
        WHERE next.id BETWEEN s.id + 1 AND s.id + 100 AND next.started_at < s.last_at + 10000000
        AND next.about ->> 'command' IS s.about ->> 'command' AND next.about ->> 'url' IS s.about ->> 'url'))";

/// The search for the word spares parsing nearly every session's JSON.
const IS_ORIEL: &str = "(instr(s.server, 'oriel') AND s.server ->> 'name' IS 'oriel')";

/// A filter with `last`, names and times worked out.
#[derive(Debug, Clone)]
pub(super) struct Selection {
    /// The table, with the index that suits the condition.
    pub source: &'static str,
    pub condition: String,
    /// No match lies outside these.
    pub ids: RangeInclusive<i64>,
    /// If only some sessions can match. They are not in the condition, so that a slice names only its own.
    pub sessions: Option<Arc<[Span]>>,
    /// Each with whether it must be present. SQL cannot decide these.
    pub texts: Arc<[(TextPattern, bool)]>,
}

/// A session, and the ids of its first and last entries.
pub(super) type Span = (i64, i64, i64);

impl Selection {
    /// The entries that meet an SQL condition.
    pub fn of_condition(condition: String) -> Self {
        Self { source: "entries e", condition, ids: 0..=i64::MAX, sessions: None, texts: Arc::default() }
    }

    /// Keeps to these sessions, in place of any that it had.
    pub fn within(self, sessions: &[Span]) -> Self {
        let first = sessions.iter().map(|&(_, first, _)| first).min().unwrap_or(1);
        let last = sessions.iter().map(|&(.., last)| last).max().unwrap_or(0);
        let ids = first.max(*self.ids.start())..=last.min(*self.ids.end());
        Self { ids, sessions: Some(sessions.into()), ..self }
    }
}

impl View<'_> {
    pub(super) fn select(&self, filter: &Filter) -> Result<Selection> {
        let filter = &self.with_ids(filter)?;
        let (mut conditions, mut texts) = (Vec::new(), Vec::new());
        let (mut first, last) = (
            self.number("SELECT min(id) FROM entries", [])?.unwrap_or(1),
            self.number("SELECT max(id) FROM entries", [])?.unwrap_or(0),
        );
        if !filter.names_kind() {
            conditions.push("e.kind = 0".to_owned());
        }

        for term in &filter.terms {
            match &term.tests[..] {
                [Test::Text(pattern)] => texts.push((pattern.clone(), !term.negated)),
                tests if term.negated || is_partial(term) || tests.iter().any(Test::is_about_calls) => {
                    conditions.push(all_of([term].into_iter(), |test| self.entry_test(test))?);
                }
                _ => {}
            }
            if let ([Test::Run(run)], false) = (&term.tests[..], term.negated) {
                let sql = "SELECT min(first_entry) FROM run_sessions WHERE run = ?";
                first = first.max(self.number(sql, [run])?.unwrap_or(0));
            }
        }
        let selection = Selection {
            source: "entries e NOT INDEXED",
            condition: if conditions.is_empty() { "1".into() } else { conditions.join(" AND ") },
            ids: first..=last,
            sessions: None,
            texts: texts.into(),
        };

        // A negated term seldom narrows, so it is checked call by call.
        let narrowing: Vec<Term> =
            filter.of_sessions().terms.into_iter().filter(|term| !term.negated).collect();
        if narrowing.is_empty() {
            return Ok(selection);
        }
        let condition = all_of(narrowing.iter(), |test| self.session_test(test, true))?;
        Ok(selection.within(&self.spans(&condition, [])?))
    }

    /// Of the sessions that meet an SQL condition and have any entries, newest first.
    pub(super) fn spans(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Span>> {
        let sql = format!(
            "SELECT id, (SELECT min(id) FROM entries WHERE session = s.id),
                (SELECT max(id) FROM entries WHERE session = s.id) FROM sessions s WHERE {condition} ORDER BY id DESC"
        );
        let sessions: Vec<(i64, Option<i64>, Option<i64>)> = self.all(&sql, values)?;
        Ok(sessions.into_iter().filter_map(|(id, first, last)| Some((id, first?, last?))).collect())
    }

    /// The filter's terms that are about sessions. A session is `until` a time if all of it is.
    pub(super) fn session_condition(&self, filter: &Filter) -> Result<String> {
        all_of(self.with_ids(&filter.of_sessions())?.terms.iter(), |test| self.session_test(test, false))
    }

    /// An entry's [`Status`], as its number.
    pub(super) fn status_sql(&self) -> String {
        let (given_up, cancelled) = (crate::rows::GIVEN_UP, Status::Cancelled as u8);
        let (abandoned, timeout) = (Status::Abandoned as u8, Status::Timeout as u8);
        format!(
            "CASE WHEN e.outcome = {given_up} THEN {cancelled} WHEN e.outcome THEN e.outcome
                WHEN NOT EXISTS (SELECT 1 FROM sessions s WHERE s.id = e.session AND {}) THEN {abandoned}
                WHEN e.deadline < unixepoch('subsec') * 1e6 THEN {timeout} ELSE 0 END",
            self.is_live_sql()
        )
    }

    pub(super) fn failed_sql(&self) -> String {
        let negotiation = Marks::NEGOTIATION.bits();
        format!("(e.outcome % 2 = 0 AND NOT e.marks & {negotiation} AND {} <> 0)", self.status_sql())
    }

    pub(super) fn is_live_sql(&self) -> String {
        format!("(s.ended_at IS NULL AND s.id NOT IN ({}))", id_list(self.killed.iter().copied()))
    }

    /// Checks the ids of sessions and runs, and puts one in the place of `last`: 0 if there is none.
    pub(super) fn with_ids(&self, filter: &Filter) -> Result<Filter> {
        let counts =
            format!("NOT {IS_PROBE} AND NOT {}", if filter.leaves_out_oriel() { IS_ORIEL } else { "0" });
        let newest_session = format!("SELECT id FROM sessions s WHERE {counts} ORDER BY id DESC LIMIT 1");
        let newest_run = format!(
            "SELECT id FROM runs WHERE EXISTS (SELECT 1 FROM run_sessions JOIN sessions s ON s.id = session
                WHERE run = runs.id AND {counts}) ORDER BY {} DESC, id DESC LIMIT 1",
            crate::clock::activity_sql("runs", self.now)
        );
        let mut filter = filter.clone();
        for test in filter.terms.iter_mut().flat_map(|term| &mut term.tests) {
            let (id, noun, newest) = match test {
                Test::Session(id) => (id, "session", &newest_session),
                Test::Run(id) => (id, "run", &newest_run),
                _ => continue,
            };
            *id = Some(match *id {
                None => self.number(newest, [])?.unwrap_or(0),
                Some(id) => self
                    .number(&format!("SELECT id FROM {noun}s WHERE id = ?"), [id])?
                    .ok_or_else(|| Error::NotFound(format!("there is no {noun} {id}")))?,
            });
        }
        Ok(filter)
    }

    /// With `in_part`, a session matches a time if some of it does.
    fn session_test(&self, test: &Test, in_part: bool) -> Result<String> {
        Ok(match test {
            Test::Session(id) => format!("s.id = {}", id.unwrap_or(0)),
            Test::Run(id) => {
                format!("s.id IN (SELECT session FROM run_sessions WHERE run = {})", id.unwrap_or(0))
            }
            Test::Server(name) => name_test("s.name", name),
            Test::Client(name) => name_test("s.client ->> 'name'", name),
            Test::Is(Trait::Live) => self.is_live_sql(),
            Test::Is(Trait::Ended) => format!("NOT {}", self.is_live_sql()),
            Test::Is(Trait::Pinned) => "s.pinned".into(),
            Test::Is(Trait::Imported) => "s.imported".into(),
            Test::Is(Trait::Probe) => IS_PROBE.into(),
            Test::Is(Trait::Oriel) => IS_ORIEL.into(),
            Test::Since(time) => format!("s.last_at >= {}", units::parse_time(time, self.now)?),
            Test::Until(time) if in_part => format!("s.started_at < {}", units::parse_time(time, self.now)?),
            Test::Until(time) => format!("s.last_at < {}", units::parse_time(time, self.now)?),
            _ => "1".into(),
        })
    }

    fn entry_test(&self, test: &Test) -> Result<String> {
        // An open call has lasted until now, or until its session ended.
        let lasted = |comparison: &str, limit| {
            format!(
                "(e.kind IN (0, 3) AND NOT e.marks & {} AND coalesce(e.duration,
                    (SELECT iif({}, {}, s.last_at) FROM sessions s WHERE s.id = e.session) - e.at) {comparison} {})",
                Marks::SUBSCRIPTION.bits(),
                self.is_live_sql(),
                self.now,
                units::micros(limit),
            )
        };
        Ok(match test {
            Test::Id(id) => format!("e.id = {id}"),
            Test::Run(id) => format!("e.run IS {}", id.unwrap_or(0)),
            Test::Since(time) => format!("e.at >= {}", units::parse_time(time, self.now)?),
            Test::Until(time) => format!("e.at < {}", units::parse_time(time, self.now)?),
            Test::Tool(name) => name_test("e.tool", name),
            Test::Method(name) => name_test("e.method", name),
            Test::Status(status) => format!("{} = {}", self.status_sql(), *status as u8),
            Test::Failed => self.failed_sql(),
            Test::Slower(limit) => lasted(">", *limit),
            Test::Faster(limit) => lasted("<", *limit),
            Test::Larger(bytes) => {
                format!("coalesce(e.reply_bytes, e.bytes) > {}", (*bytes).min(i64::MAX as u64))
            }
            Test::From(side) => format!("e.from_server = {}", u8::from(*side == Side::Server)),
            Test::Kind(Some(kind)) => format!("e.kind = {}", *kind as u8),
            // An exchange that carried messages shows as those messages.
            Test::Kind(None) => format!("NOT e.marks & {}", Marks::CARRIER.bits()),
            // Looked up once, and not for each slice.
            _ => {
                let sql = format!("SELECT id FROM sessions s WHERE {}", self.session_test(test, true)?);
                format!("e.session IN ({})", id_list(self.ids(&sql, [])?))
            }
        })
    }
}

/// Whether a term about sessions can also split one.
fn is_partial(term: &Term) -> bool {
    term.tests.iter().any(|test| matches!(test, Test::Run(_) | Test::Since(_) | Test::Until(_)))
}

fn all_of<'a>(
    terms: impl Iterator<Item = &'a Term>,
    sql_of: impl Fn(&Test) -> Result<String>,
) -> Result<String> {
    let mut conditions = Vec::new();
    for term in terms {
        let any = term.tests.iter().map(&sql_of).collect::<Result<Vec<_>>>()?.join(" OR ");
        conditions.push(format!("({any}){}", if term.negated { " IS NOT TRUE" } else { "" }));
    }
    Ok(if conditions.is_empty() { "1".into() } else { conditions.join(" AND ") })
}

/// Names ignore ASCII case, and `*` stands for anything.
fn name_test(column: &str, name: &str) -> String {
    // Written as hex, text cannot be read as SQL.
    let literal = |text: &str| {
        format!("CAST(x'{}' AS TEXT)", text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>())
    };
    if !name.contains('*') {
        return format!("{column} = {} COLLATE NOCASE", literal(name));
    }
    let pattern = name.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_").replace('*', "%");
    format!(r"{column} LIKE {} ESCAPE '\'", literal(&pattern))
}
