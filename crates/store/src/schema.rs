//! Brings the store's format up to date.

use std::path::Path;

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::{Error, Result};

/// Step `n` takes a store from format `n` to `n + 1`. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema/1.sql"), include_str!("schema/2.sql")];
const APPLICATION_ID: u32 = u32::from_be_bytes(*b"Orie");
pub(crate) const PAGE_BYTES: u64 = 16 << 10;

pub(crate) fn prepare(connection: &Connection, path: &Path) -> Result<()> {
    migrate(connection, path, MIGRATIONS)
}

fn migrate(connection: &Connection, path: &Path, migrations: &[&str]) -> Result<()> {
    let found = format(connection, path, migrations)?;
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
    for step in &migrations[format(&transaction, path, migrations)?..] {
        transaction.execute_batch(step)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
    Ok(transaction.commit()?)
}

fn format(connection: &Connection, path: &Path, migrations: &[&str]) -> Result<usize> {
    let (found, application, tables): (u32, u32, u32) = connection.query_row(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id",
        [],
        |row| row.try_into(),
    )?;
    let known = migrations.len() as u32;
    if found > known {
        Err(Error::Newer { path: path.into(), found, known })
    } else if application != APPLICATION_ID && tables > 0 {
        Err(Error::Foreign(path.into()))
    } else {
        Ok(found as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Home;
    use crate::database::{Database, PATIENCE};

    #[test]
    fn migrates_forward_and_leaves_a_newer_store_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let database = Database::open(&home, PATIENCE).unwrap();
        database.execute("UPDATE last_entry SET id = 7", []).unwrap();

        let next = [MIGRATIONS, &["ALTER TABLE last_entry ADD COLUMN more DEFAULT 1"]].concat();
        migrate(&database, &home.store_file(), &next).unwrap();
        let row: (u32, u32) =
            database.query_row("SELECT * FROM last_entry", [], |row| row.try_into()).unwrap();
        assert_eq!(row, (7, 1));
        drop(database);

        let before = std::fs::read(home.store_file()).unwrap();
        assert!(matches!(Database::open(&home, PATIENCE), Err(Error::Newer { .. })));
        assert!(std::fs::read(home.store_file()).unwrap() == before);
    }
}
