//! The filter language: `run:last tool:search status:failed slower:500ms since:10m "some text"`.

mod text;
mod words;

use std::str::FromStr;
use std::time::Duration;

use oriel_wire::{Kind, Side};

pub(crate) use self::text::TextPattern;
use self::words::Word;
use crate::nearest;
use crate::{Error, Result, Status, units};

/// The filter language in brief, as plain text in two columns.
pub const FILTER_HELP: &str = "\
Terms must all match. A leading - negates one; a,b matches either; * is a wildcard in names.
  last                   the newest session
  session:ID  run:ID     by id, or last
  server:  client:       by name
  tool:  method:         by name
  status:failed          or ok, error, timeout, abandoned, cancelled, pending
  slower:500ms  faster:  by duration
  larger:10kB            by the size of the result
  since:10m  until:      ago, or 14:30, 2027-01-31
  from:server            or client
  kind:stderr            or notification, http, stray, all; without it, calls alone
  is:live                or ended, pinned, imported, probe, oriel (of the session)
  \"some text\"            in the request or the response, in any letter case";

const KEYS: [&str; 16] = [
    "session", "run", "server", "client", "tool", "method", "status", "slower", "faster", "larger", "since",
    "until", "from", "kind", "is", "id",
];
const MAX_FILTER_BYTES: usize = 8192;
const MAX_WORDS: usize = 64;

/// Terms that must all match, parsed from text. The default has none.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub(crate) terms: Vec<Term>,
}

/// Matches if any of its tests does.
#[derive(Debug, Clone)]
pub(crate) struct Term {
    pub negated: bool,
    pub tests: Vec<Test>,
}

#[derive(Debug, Clone)]
pub(crate) enum Test {
    /// `None` is the newest.
    Session(Option<i64>),
    Run(Option<i64>),
    Server(String),
    Client(String),
    Is(Trait),
    /// Checked, and worked out anew for each query: "10m" moves with the clock.
    Since(String),
    Until(String),
    Id(i64),
    Tool(String),
    Method(String),
    Status(Status),
    Failed,
    Slower(Duration),
    Faster(Duration),
    Larger(u64),
    From(Side),
    /// `None` is every kind.
    Kind(Option<Kind>),
    Text(TextPattern),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trait {
    Live,
    Ended,
    Pinned,
    Imported,
    Probe,
    /// The server is `oriel mcp` or `oriel serve`.
    Oriel,
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::of_words(words::split(text)?, text.len())
    }
}

impl Filter {
    /// Reads command-line arguments, from which a shell has already taken the quotes.
    pub fn from_args(args: &[String]) -> Result<Self> {
        let mut all = Vec::new();
        for arg in args {
            all.extend(words::split_argument(arg, args.len() == 1)?);
        }
        Self::of_words(all, args.iter().map(String::len).sum())
    }

    /// Where a filter picks sessions, a bare number is a session's id, not text to search for.
    pub fn of_session_args(args: &[String]) -> Result<Self> {
        let as_term =
            |arg: &String| arg.parse::<u64>().map_or_else(|_| arg.clone(), |id| format!("session:{id}"));
        Self::from_args(&args.iter().map(as_term).collect::<Vec<_>>())
    }

    /// The same as `session:ID`.
    pub fn session(id: i64) -> Self {
        Self::default().with(Test::Session(Some(id)))
    }

    /// Matches what both match.
    pub fn and(mut self, other: Self) -> Self {
        self.terms.extend(other.terms);
        self
    }

    /// Whether it has no terms at all.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Whether a term searches for text, so that payloads must be read.
    pub fn has_text(&self) -> bool {
        self.tests().any(|test| matches!(test, Test::Text(_)))
    }

    /// Leaves out calls to Oriel's own MCP server, unless the filter picks its sessions in some other way.
    /// `last` then skips them too.
    pub fn without_oriel(mut self) -> Self {
        let picks = |test: &Test| {
            matches!(test, Test::Session(Some(_)) | Test::Server(_) | Test::Id(_) | Test::Is(Trait::Oriel))
        };
        if !self.terms.iter().any(|term| !term.negated && term.tests.iter().any(picks)) {
            self.terms.push(Term { negated: true, tests: vec![Test::Is(Trait::Oriel)] });
        }
        self
    }

    /// Leaves out pinned and imported sessions, unless the filter asks for them by id or with `is:`.
    pub fn sparing_kept_sessions(mut self) -> Self {
        for kept in [Trait::Pinned, Trait::Imported] {
            let mut wanted = self.terms.iter().filter(|term| !term.negated).flat_map(|term| &term.tests);
            if !wanted.any(|test| {
                matches!(test, Test::Session(Some(_))) || matches!(test, Test::Is(it) if *it == kept)
            }) {
                self.terms.push(Term { negated: true, tests: vec![Test::Is(kept)] });
            }
        }
        self
    }

    /// Whether it picks among a session's calls by more than their time.
    pub fn narrows_calls(&self) -> bool {
        self.tests().any(Test::is_about_calls)
    }

    /// Whether every session that it matches, it matches whole.
    pub fn takes_whole_sessions(&self) -> bool {
        !self.narrows_calls()
            && !self.tests().any(|test| matches!(test, Test::Since(_) | Test::Until(_) | Test::Run(_)))
    }

    pub(crate) fn with(mut self, test: Test) -> Self {
        self.terms.push(Term { negated: false, tests: vec![test] });
        self
    }

    /// Calls alone, unless the filter says otherwise; then every kind.
    pub fn or_every_kind(&self) -> Self {
        if self.names_kind() { self.clone() } else { self.clone().with(Test::Kind(None)) }
    }

    /// Whether it has a `status:` term, negated or not.
    pub fn names_status(&self) -> bool {
        self.tests().any(|test| matches!(test, Test::Status(_) | Test::Failed))
    }

    /// Whether it has a `kind:` term, negated or not.
    pub fn names_kind(&self) -> bool {
        self.tests().any(|test| matches!(test, Test::Kind(_)))
    }

    /// Its terms about sessions alone.
    pub(crate) fn of_sessions(&self) -> Self {
        Self {
            terms: self
                .terms
                .iter()
                .filter(|term| !term.tests.iter().any(Test::is_about_calls))
                .cloned()
                .collect(),
        }
    }

    /// Whether it has `-is:oriel`, typed or added by `without_oriel`.
    pub fn leaves_out_oriel(&self) -> bool {
        self.terms.iter().any(|term| term.negated && matches!(term.tests[..], [Test::Is(Trait::Oriel)]))
    }

    pub(crate) fn tests(&self) -> impl Iterator<Item = &Test> {
        self.terms.iter().flat_map(|term| &term.tests)
    }

    fn of_words(words: Vec<Word>, bytes: usize) -> Result<Self> {
        if bytes > MAX_FILTER_BYTES
            || words.iter().map(|word| word.values.len()).sum::<usize>() > 8 * MAX_WORDS
            || words.len() > MAX_WORDS
        {
            return Err(Error::Invalid(format!(
                "a filter may have {MAX_WORDS} terms, {} values and {MAX_FILTER_BYTES} bytes",
                8 * MAX_WORDS
            )));
        }
        let mut terms: Vec<(Option<String>, Term)> = Vec::new();
        for Word { negated, key, values } in words {
            let tests =
                values.iter().map(|value| Test::parse(key.as_deref(), value)).collect::<Result<Vec<_>>>()?;
            // A call has one tool, so `tool:a tool:b` can only mean either. Two patterns can both match.
            let is_plain = !values.iter().any(|it| it.contains('*'))
                && !tests.iter().any(|it| matches!(it, Test::Is(_)));
            let alternative = key.filter(|key| {
                !negated
                    && is_plain
                    && matches!(
                        &**key,
                        "session"
                            | "run"
                            | "server"
                            | "client"
                            | "tool"
                            | "method"
                            | "status"
                            | "kind"
                            | "id"
                    )
            });
            match terms.iter_mut().find(|(earlier, _)| earlier.is_some() && *earlier == alternative) {
                Some((_, term)) => term.tests.extend(tests),
                None => terms.push((alternative, Term { negated, tests })),
            }
        }
        Ok(Self { terms: terms.into_iter().map(|(_, term)| term).collect() })
    }
}

impl Test {
    pub fn is_about_calls(&self) -> bool {
        use Test::{Client, Is, Run, Server, Session, Since, Until};
        !matches!(self, Session(_) | Run(_) | Server(_) | Client(_) | Is(_) | Since(_) | Until(_))
    }

    fn parse(key: Option<&str>, value: &str) -> Result<Self> {
        let Some(key) = key else { return TextPattern::new(value).map(Self::Text) };
        if value.is_empty() && KEYS.contains(&key) {
            return Err(Error::Invalid(format!("{key}: needs a value, with no space after the colon")));
        }
        let id = || {
            value
                .trim_start_matches('#')
                .parse()
                .map_err(|_| Error::Invalid(format!("{key}:{value} is not an id")))
        };
        let id_or_last = || (!value.eq_ignore_ascii_case("last")).then(id).transpose();
        let time = || units::parse_time(value, units::now()).map(|_| value.to_owned());
        let (live, ended) = (("live", Self::Is(Trait::Live)), ("ended", Self::Is(Trait::Ended)));
        Ok(match key {
            "session" => Self::Session(id_or_last()?),
            "run" => Self::Run(id_or_last()?),
            "id" => Self::Id(id()?),
            "server" => Self::Server(value.into()),
            "client" => Self::Client(value.into()),
            "tool" => Self::Tool(value.into()),
            "method" => Self::Method(value.into()),
            "slower" => Self::Slower(units::parse_duration(value)?),
            "faster" => Self::Faster(units::parse_duration(value)?),
            "larger" => Self::Larger(units::parse_size(value)?),
            "since" => Self::Since(time()?),
            "until" => Self::Until(time()?),
            "status" => {
                let statuses = Status::ALL.map(|status| (status.name(), Self::Status(status)));
                choose(
                    key,
                    value,
                    [("failed", Self::Failed)].into_iter().chain(statuses).chain([live, ended]),
                )?
            }
            "from" => {
                choose(key, value, [("client", Side::Client), ("server", Side::Server)]).map(Self::From)?
            }
            "kind" => {
                let kinds =
                    ["call", "notification", "stderr", "http", "stray"].into_iter().zip(Kind::ALL.map(Some));
                choose(key, value, kinds.chain([("all", None)])).map(Self::Kind)?
            }
            "is" => {
                let others = [
                    ("pinned", Trait::Pinned),
                    ("imported", Trait::Imported),
                    ("probe", Trait::Probe),
                    ("oriel", Trait::Oriel),
                ];
                choose(
                    key,
                    value,
                    [live, ended].into_iter().chain(others.map(|(name, it)| (name, Self::Is(it)))),
                )?
            }
            _ => {
                let hint = nearest(key, &KEYS).map_or(format!("The keys are {}.", KEYS.join(", ")), |near| {
                    format!("Did you mean {near}:{value}?")
                });
                return Err(Error::Invalid(format!(
                    "\"{key}\" is not a filter key. {hint} To search for the text, write '\"{key}:{value}\"'."
                )));
            }
        })
    }
}

fn choose<T>(key: &str, value: &str, choices: impl IntoIterator<Item = (&'static str, T)>) -> Result<T> {
    let mut names = Vec::new();
    for (name, choice) in choices {
        if name.eq_ignore_ascii_case(value) {
            return Ok(choice);
        }
        names.push(name);
    }
    let hint = nearest(value, &names).map_or(String::new(), |near| format!(" Did you mean {key}:{near}?"));
    Err(Error::Invalid(format!("{key}:{value} is not one of {}.{hint}", names.join(", "))))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn error(text: &str) -> String {
        text.parse::<Filter>().unwrap_err().to_string()
    }

    #[test]
    fn mistakes_name_their_fix() {
        assert!(error("staus:failed").contains("Did you mean status:failed?"));
        assert!(error("status:canceled").contains("Did you mean status:cancelled?"));
        assert!(error("slower:500").contains("\"500\" is not a duration"));
        assert!(error("since:10").contains("\"10\" is not a time"));
        assert!(error("tool: search").contains("needs a value"));
        assert!(error("\"open").contains("quote"));
    }

    #[test]
    fn only_plain_values_of_one_key_are_alternatives() {
        let terms = |text: &str| text.parse::<Filter>().unwrap().terms.len();
        assert_eq!(["tool:a tool:b", "session:1 session:2,3"].map(terms), [1, 1]);
        assert_eq!(
            ["server:m* server:*v2", "tool:a tool:*", "status:live status:error"].map(terms),
            [2, 2, 2]
        );
    }

    #[test]
    fn reads_times_as_people_type_them() {
        for time in [
            "10m",
            "1.5H",
            "2d",
            "9:30",
            "14:30:05",
            "2027-01-31",
            "2027-01-31T14:30",
            "2027-01-31T14:30:00Z",
        ] {
            assert!(format!("since:{time}").parse::<Filter>().is_ok(), "{time}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_text_is_always_one_search_for_itself(text in "\\PC{1,20}") {
            let quoted = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
            let filter: Filter = quoted.parse().unwrap();
            let tests: Vec<_> = filter.tests().collect();
            let [Test::Text(pattern)] = tests[..] else { panic!("{tests:?}") };
            let in_json = serde_json::to_string(&text).unwrap();
            let in_json_in_json = serde_json::to_string(&in_json).unwrap();
            for haystack in [text, in_json, in_json_in_json] {
                prop_assert!(pattern.is_in(haystack.as_bytes()), "{haystack}");
            }
        }

        #[test]
        fn any_input_parses_or_is_explained(text in "([a-z:,\"\\\\ *é-]|since:|tool:|slower:|9999999999|d){0,12}") {
            if let Err(error) = text.parse::<Filter>() {
                prop_assert!(matches!(error, Error::Invalid(_)));
            }
        }
    }
}
