//! Reads recordings. Every query is short, and no transaction outlives a method call.

mod activity;
mod calls;
mod detail;
mod follow;
mod frames;
mod preview;
mod search;
mod selection;
mod session_rows;
mod sessions;
mod stats;
mod tool_lists;

use std::sync::Arc;
use std::time::{Duration, Instant};

use oriel_mask::{KnownSecrets, Masker};
use oriel_wire::Micros;
use parking_lot::Mutex;
use rusqlite::Connection;

pub use self::calls::{CallPage, CallQuery, Cursor};
pub use self::detail::STDERR_LAG;
pub use self::follow::{Follower, Place, Pulse};
pub use self::frames::MaskedFrame;
pub use self::preview::reason_in;
pub use self::session_rows::telling_line;
use crate::database::{Database, PATIENCE};
use crate::{FileId, Home, Result, Writer, presence, units};

const MAX_IDLE_CONNECTIONS: usize = 8;
/// Each has its own page cache, so those that a burst of readers opened are closed again.
const MAX_IDLE_TIME: Duration = Duration::from_secs(5);

/// Cheap to clone, and usable from many threads.
#[derive(Debug, Clone)]
pub struct Store {
    home: Home,
    masker: Masker,
    /// As last read: making them ready for a search costs more than reading them.
    echoed: Arc<Mutex<Arc<KnownSecrets>>>,
    /// Each with when it was last used, the latest last.
    idle: Arc<Mutex<Vec<(Database, Instant)>>>,
}

/// One consistent look at the store.
struct View<'a> {
    sql: &'a Connection,
    file: FileId,
    masker: &'a Masker,
    /// The secrets that frames hold without a name, which `masker` knows.
    echoed: Arc<KnownSecrets>,
    now: Micros,
    /// Sessions that are open in the store, but whose recorder is gone.
    killed: Vec<i64>,
}

impl Store {
    /// Makes the database if it is missing, and settles what killed recorders left. Reads go through `masker`.
    pub fn open(home: Home, masker: Masker) -> Result<Self> {
        let connection = Database::open(&home, PATIENCE)?;
        Writer::settle_leftovers(&home);
        let idle = Arc::new(Mutex::new(vec![(connection, Instant::now())]));
        Ok(Self { home, masker, echoed: Arc::default(), idle })
    }

    /// The same store through another masker, such as [`Masker::off`].
    pub fn with_masker(&self, masker: Masker) -> Self {
        Self { masker, ..self.clone() }
    }

    /// Whether secrets are hidden in what it hands out.
    pub fn is_masking(&self) -> bool {
        !self.masker.is_off()
    }

    /// Its masker, which knows the secrets that recordings hold without a name.
    pub fn masker(&self) -> Result<Masker> {
        self.view(|view| Ok(view.masker.clone()))
    }

    /// The home that it was opened in.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// In bytes.
    pub fn size(&self) -> Result<u64> {
        self.view(|view| crate::write::size_of(view.sql))
    }

    /// Changes when the store is removed or set aside, after which ids start again.
    pub fn file(&self) -> Result<FileId> {
        self.view(|view| Ok(view.file))
    }

    fn view<T>(&self, look: impl FnOnce(&View<'_>) -> Result<T>) -> Result<T> {
        let spare = self.idle.lock().pop();
        let connection = match spare {
            Some((spare, _)) if !spare.has_moved() => spare,
            Some(_) => {
                self.idle.lock().clear();
                Database::open(&self.home, PATIENCE)?
            }
            None => Database::open(&self.home, PATIENCE)?,
        };
        let look = || {
            // Before the snapshot, so that a recorder which has just ended well is seen to have.
            let killed = self.killed_sessions(&connection)?;
            let snapshot = connection.unchecked_transaction()?;
            let echoed = self.echoed_secrets(&snapshot)?;
            let masker = &self.masker.knowing(echoed.clone());
            look(&View { sql: &snapshot, file: connection.file(), masker, echoed, now: units::now(), killed })
        };
        let outcome = look().map_err(|error| connection.diagnose(error));
        let mut idle = self.idle.lock();
        idle.retain(|(_, used)| used.elapsed() < MAX_IDLE_TIME);
        if idle.len() < MAX_IDLE_CONNECTIONS {
            idle.push((connection, Instant::now()));
        }
        outcome
    }

    fn echoed_secrets(&self, connection: &Connection) -> Result<Arc<KnownSecrets>> {
        // DISTINCT would step over a row for each session. This seeks from one value to the next.
        let mut query = connection.prepare_cached(
            "WITH RECURSIVE seen (value) AS (
                SELECT min(value) FROM echoed_secrets UNION ALL
                SELECT (SELECT min(value) FROM echoed_secrets WHERE value > seen.value) FROM seen WHERE value NOTNULL
            ) SELECT value FROM seen WHERE value NOTNULL",
        )?;
        let values: Vec<Vec<u8>> = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let mut known = self.echoed.lock();
        if !known.values().eq(&values) {
            *known = Arc::new(KnownSecrets::exactly(values.iter().map(Vec::as_slice)));
        }
        Ok(known.clone())
    }

    fn killed_sessions(&self, connection: &Connection) -> Result<Vec<i64>> {
        let mut statement = connection.prepare_cached(
            "SELECT recorder, json_group_array(id) FROM sessions WHERE ended_at IS NULL GROUP BY recorder",
        )?;
        let open: Vec<(String, String)> =
            statement.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let mut killed = Vec::new();
        for (_, sessions) in open.iter().filter(|(recorder, _)| !presence::is_alive(&self.home, recorder)) {
            killed.extend(serde_json::from_str::<Vec<i64>>(sessions)?);
        }
        Ok(killed)
    }
}

impl View<'_> {
    /// The rows of a query, each as a tuple.
    fn all<T>(&self, sql: &str, values: impl rusqlite::Params) -> Result<Vec<T>>
    where
        T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>,
    {
        Ok(self
            .sql
            .prepare_cached(sql)?
            .query_map(values, |row| row.try_into())?
            .collect::<Result<_, _>>()?)
    }

    fn ids(&self, sql: &str, values: impl rusqlite::Params) -> Result<Vec<i64>> {
        Ok(self.all(sql, values)?.into_iter().map(|(id,)| id).collect())
    }

    /// The value of a query that gives one row or none.
    fn number(&self, sql: &str, values: impl rusqlite::Params) -> Result<Option<i64>> {
        Ok(self.all::<(Option<i64>,)>(sql, values)?.pop().and_then(|(number,)| number))
    }

    fn mask(&self, text: &str) -> String {
        self.masker.mask_str(text).into_owned()
    }
}

/// Ids for an `IN (…)`.
fn id_list(ids: impl IntoIterator<Item = i64>) -> String {
    ids.into_iter().map(|id| id.to_string()).collect::<Vec<_>>().join(",")
}
