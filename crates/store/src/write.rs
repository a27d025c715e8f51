//! Commits recordings, beside any number of other writers.

mod entries;
mod lock;
mod prune;
mod recording;
mod runs;
mod sessions;

use std::time::Duration;

use self::lock::Checkpointer;
pub(crate) use self::prune::size_of;
pub use self::prune::{DEFAULT_MAX_STORE, Pruned, max_store_size};
pub use self::recording::Recording;
use crate::database::{Database, PATIENCE};
use crate::presence::Presence;
use crate::{Error, Home, Result, SetAside};

const FIRST_WAIT: Duration = Duration::from_millis(500);

/// Opens the store when it first needs it, so making one cannot fail.
#[derive(Debug)]
pub struct Writer {
    home: Home,
    max_size: u64,
    patience: Duration,
    is_log_held: bool,
    checkpointer: Checkpointer,
    connection: Option<Database>,
    /// How many stores it has left, because they were removed or set aside.
    generation: u32,
    set_aside: Option<SetAside>,
    presence: Option<Presence>,
    listener: Option<Listener>,
}

struct Listener(Box<dyn FnMut(i64) + Send>);

impl std::fmt::Debug for Listener {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Listener")
    }
}

impl Writer {
    /// Opens nothing until the first write. Past `max_size` bytes, old recordings are pruned.
    pub fn new(home: Home, max_size: u64) -> Self {
        Self {
            home,
            max_size,
            patience: PATIENCE,
            is_log_held: false,
            checkpointer: Checkpointer::default(),
            connection: None,
            generation: 0,
            set_aside: None,
            presence: None,
            listener: None,
        }
    }

    /// `listen` gets each session's id after its first commit, on the thread that commits. It must not block.
    pub fn on_new_session(&mut self, listen: impl FnMut(i64) + Send + 'static) {
        self.listener = Some(Listener(Box::new(listen)));
    }

    /// Stores what is new in these recordings, in one transaction.
    ///
    /// After an error their new frames are gone and counted as missed, and commits stop waiting for a
    /// locked store until one has succeeded. If the store is damaged or gone, the sessions go on in a new one,
    /// but for those of an import.
    pub fn commit(&mut self, recordings: &mut [&mut Recording]) -> Result<()> {
        let patience = self.patience;
        let mut outcome = self.store(recordings, patience.min(FIRST_WAIT));
        if matches!(outcome, Err(Error::Stalled(_))) && patience > FIRST_WAIT {
            // A client may kill the tap before its patience runs out.
            self.leave_last_words(recordings);
            outcome = self.store(recordings, patience - FIRST_WAIT);
        }
        if outcome.is_ok() {
            self.patience = PATIENCE;
            // The frames are safe, and the next commit tries again.
            let trimmed = self.keep_within_size();
            let _ = self.checked(trimmed);
            if let Some(connection) = &self.connection {
                self.checkpointer.start_if_due(connection, &self.home);
            }
        } else {
            self.patience = Duration::ZERO;
            recordings.iter_mut().for_each(|recording| recording.drop_pending());
            // A full disk may still have room for the count.
            if self.store(recordings, Duration::ZERO).is_err() {
                self.leave_last_words(recordings);
            }
        }
        outcome
    }

    /// A pinned session is spared when the store makes room. Fails with `NotFound` for an unknown id.
    pub fn set_pinned(&mut self, session: i64, pinned: bool) -> Result<()> {
        let outcome = self.begin().and_then(|transaction| {
            if transaction.execute("UPDATE sessions SET pinned = ? WHERE id = ?", (pinned, session))? == 0 {
                return Err(Error::NotFound(format!("there is no session {session}")));
            }
            Ok(transaction.commit()?)
        });
        self.checked(outcome)
    }

    /// The damaged store that it has come upon since the last call.
    pub(crate) fn take_set_aside(&mut self) -> Option<SetAside> {
        self.set_aside.take().or_else(|| self.connection.as_mut()?.replaced.take())
    }

    /// Sets the store aside if the outcome shows that it is damaged.
    fn checked<T>(&mut self, outcome: Result<T>) -> Result<T> {
        let Some(connection) = &self.connection else { return outcome };
        outcome.map_err(|error| connection.diagnose(error)).inspect_err(|error| {
            if let Error::SetAside(damaged) = error {
                self.set_aside = Some(damaged.clone());
            }
        })
    }

    /// Closes the books of recorders that were killed or could not write. It never waits.
    pub(crate) fn settle_leftovers(home: &Home) {
        if !crate::presence::leftovers(home).is_empty() {
            let mut writer = Self { patience: Duration::ZERO, ..Self::new(home.clone(), u64::MAX) };
            // Readers also work out for themselves which recorders are gone.
            let _ = writer.settle();
        }
    }

    /// Notes the sessions beside the store, for the next process that can write it, in case this one never can.
    fn leave_last_words(&mut self, recordings: &[&mut Recording]) {
        // An import that fails says so, and leaves nothing.
        let records: Vec<_> =
            recordings.iter().map(|it| it.record_if_missed()).filter(|it| !it.imported).collect();
        if let (Some(presence), Ok(json)) = (&mut self.presence, serde_json::to_vec(&records)) {
            presence.leave(&json);
        }
    }

    fn store(&mut self, recordings: &mut [&mut Recording], patience: Duration) -> Result<()> {
        self.patience = patience;
        // An import is whole or nothing, so it stays with the store that it began in.
        let may_move = recordings.iter().all(|recording| !recording.is_imported());
        let mut attempt = || {
            if self.connection.as_ref().is_some_and(Database::has_moved) {
                may_move.then(|| self.leave_store()).ok_or(Error::Moved)?;
            }
            let outcome = self.write(recordings);
            self.checked(outcome)
        };
        match attempt() {
            Err(Error::SetAside(_)) if may_move => attempt(),
            outcome => outcome,
        }
    }

    fn leave_store(&mut self) {
        // Its file may have gone with the store, and its last words name that store's sessions.
        self.presence.take().iter_mut().for_each(Presence::take_back);
        self.connection = None;
        self.generation += 1;
    }

    fn write(&mut self, recordings: &mut [&mut Recording]) -> Result<()> {
        recordings.iter_mut().for_each(|recording| recording.move_to(self.generation));
        let connected = self.connect().map(drop);
        // A store that must stay untouched gets no file beside it either.
        if self.presence.is_none() && !matches!(connected, Err(Error::Newer { .. } | Error::Foreign(_))) {
            self.presence = Some(Presence::announce(&self.home)?);
        }
        connected?;
        let recorder = self.presence.as_ref().map(|presence| presence.name.clone()).unwrap_or_default();
        let transaction = self.begin()?;
        let receipts = recordings
            .iter()
            .map(|recording| recording.write(&transaction, &recorder))
            .collect::<Result<Vec<_>>>()?;
        transaction.commit()?;
        self.presence.iter_mut().for_each(Presence::take_back);
        for (recording, receipt) in recordings.iter_mut().zip(receipts) {
            let is_new = recording.id().is_none();
            recording.mark_stored(receipt);
            if let (Some(Listener(listen)), Some(id), true) = (&mut self.listener, recording.id(), is_new) {
                listen(id);
            }
        }
        Ok(())
    }

    fn connect(&mut self) -> Result<&Database> {
        connected(&mut self.connection, &self.home, self.patience)
    }

    fn begin(&mut self) -> Result<rusqlite::Transaction<'_>> {
        let connection = connected(&mut self.connection, &self.home, self.patience)?;
        lock::begin(connection, self.patience, &mut self.is_log_held)
    }
}

fn connected<'a>(slot: &'a mut Option<Database>, home: &Home, patience: Duration) -> Result<&'a Database> {
    let connection = match slot.take() {
        Some(connection) => connection,
        None => {
            let connection = Database::open(home, patience)?;
            lock::take_charge(&connection)?;
            connection
        }
    };
    Ok(slot.insert(connection))
}
