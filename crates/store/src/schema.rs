//! Opens the store, and brings its format up to date.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

use crate::{Error, Home, Result};

/// Step `n` takes a store from format `n` to `n + 1`. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema/1.sql"), include_str!("schema/2.sql")];
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"Orie");
pub(crate) const PAGE_BYTES: u64 = 16 << 10;
/// How long a store may stay locked, with no commit, before it counts as unwritable.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) fn connect(home: &Home, patience: Duration) -> Result<Connection> {
    connect_with(home, patience, MIGRATIONS)
}

pub(crate) fn wal_file(home: &Home) -> PathBuf {
    home.store_file().with_extension("db-wal")
}

fn connect_with(home: &Home, patience: Duration, migrations: &[&str]) -> Result<Connection> {
    home.folder("")?;
    let path = home.store_file();
    // SQLite would make the file readable by all. Its side files take this one's mode.
    match Home::private_file().create_new(true).open(&path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(Error::file(path)(error)),
        _ => {}
    }
    let connection = Connection::open(&path)?;
    connection.set_prepared_statement_cache_capacity(64);
    // Otherwise a statement with `LIMIT ?` is compiled anew each time that it is bound.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.busy_timeout(Duration::ZERO)?;
    // A busy timeout would not cover the switch to WAL, so all of this is retried.
    let began = Instant::now();
    loop {
        match prepare(&connection, home, migrations) {
            Ok(()) => break,
            Err(Error::Sqlite(error)) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
                return Err(Error::Foreign(path));
            }
            Err(error) if !error.is_busy() => return Err(error),
            Err(_) if began.elapsed() >= patience => return Err(Error::Stalled(PATIENCE.as_secs())),
            Err(_) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

fn prepare(connection: &Connection, home: &Home, migrations: &[&str]) -> Result<()> {
    let found = format(connection, home, migrations)?;
    // Always overwriting, since a page split leaves copies that a later delete would not know of.
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY",
    )?;
    if found == migrations.len() {
        return Ok(());
    }
    if connection.pragma_query_value(None, "page_count", |row| row.get::<_, i64>(0))? == 0 {
        // Both take effect only before the first page is written.
        connection
            .execute_batch(&format!("PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL"))?;
    }
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    for step in &migrations[format(&transaction, home, migrations)?..] {
        transaction.execute_batch(step)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
    Ok(transaction.commit()?)
}

fn format(connection: &Connection, home: &Home, migrations: &[&str]) -> Result<usize> {
    let (found, application, tables): (u32, u32, u32) = connection.query_row(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id",
        [],
        |row| row.try_into(),
    )?;
    let known = migrations.len() as u32;
    let refusal = if found > known {
        Error::Newer { path: home.store_file(), found, known }
    } else if application != APPLICATION_ID && tables > 0 {
        Error::Foreign(home.store_file())
    } else {
        return Ok(found as usize);
    };
    // Closing would otherwise move the log into a file that must stay untouched.
    let has_log = wal_file(home).metadata().is_ok_and(|log| log.len() > 0);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
    Err(refusal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrates_forward_and_leaves_a_newer_store_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        connect(&home, PATIENCE).unwrap().execute("UPDATE last_entry SET id = 7", []).unwrap();

        let next = [MIGRATIONS, &["ALTER TABLE last_entry ADD COLUMN more DEFAULT 1"]].concat();
        let migrated = connect_with(&home, PATIENCE, &next).unwrap();
        let row: (u32, u32) =
            migrated.query_row("SELECT * FROM last_entry", [], |row| row.try_into()).unwrap();
        assert_eq!(row, (7, 1));
        drop(migrated);

        let before = std::fs::read(home.store_file()).unwrap();
        assert!(matches!(connect(&home, PATIENCE), Err(Error::Newer { .. })));
        assert!(std::fs::read(home.store_file()).unwrap() == before);
    }
}
