//! Copying a whole store from one engine to the other, whatever tables it has.
//!
//! The copy is one transaction, which is read back and compared with its source before it is committed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow;
use std::path::Path;

use kanbridge_model::search::fold;
use kanbridge_model::{ChangeId, Code, Error, Result};

use crate::cards::is_here;
use crate::engine::{Connection, Engine, Value, params};
use crate::postgres::Postgres;
use crate::sqlite::Sqlite;
use crate::tx::Uncommitted;
use crate::{Store, Tx};

/// Told each table's name and how many of its rows have been copied so far.
pub type CopyProgress<'a> = &'a mut dyn FnMut(&str, usize);

struct Table {
    name: String,
    columns: Vec<String>,
}

impl Store {
    /// Copies the SQLite store in `file`, which is only read, to an unused PostgreSQL database.
    /// Returns the number of rows in each table.
    pub fn migrate(file: &Path, url: &str, progress: CopyProgress<'_>) -> Result<Vec<(String, usize)>> {
        let (source, later) = (Sqlite::open_to_read(file)?, Sqlite::open_to_read(file)?);
        let (engine, target) = Postgres::open(url)?;
        let copied = Tx::read(&*source, |from| {
            commit(&*target, |to| {
                // Any command that was pointed at the database has made its first, empty board.
                if to.latest_change()? > ChangeId(1) {
                    let message = "it already holds a kanbridge store that has been used; give an empty database";
                    return Err(Error::invalid(message).about(engine.describe()));
                }
                let copied = copy(from, to, &tables(from)?, progress)?;
                if Tx::read(&*later, |tx| tx.latest_change())? != from.latest_change()? {
                    let message = "the store was changed while it was being copied, so the copy was dropped; stop \
                        the servers and agents that use it, and run this again";
                    return Err(Error::new(Code::Conflict, message));
                }
                Ok(copied)
            })
        })?;
        commit(&*target, |to| copied.iter().try_for_each(|(table, _)| to.execute(&format!("ANALYZE {table}"), &[])))?;
        Ok(copied)
    }
}

/// Makes the empty `file` a SQLite copy of what `source` holds.
pub(crate) fn to_file(source: &dyn Connection, file: &Path) -> Result<()> {
    let (_, target) = Sqlite::open(file)?;
    Tx::read(source, |from| commit(&*target, |to| copy(from, to, &tables(to)?, &mut |_, _| {}))).map(drop)
}

fn commit<T>(connection: &dyn Connection, work: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
    connection.begin(true)?;
    let (result, _) = Tx::write(connection, &Uncommitted::default(), work)?;
    connection.commit().map(|()| result)
}

/// In the order in which they were made, which puts each after those that it refers to.
fn tables(sqlite: &Tx<'_>) -> Result<Vec<Table>> {
    let sql = "SELECT name FROM sqlite_schema JOIN pragma_table_list AS list USING (name)
        WHERE list.type = 'table' AND name NOT LIKE 'sqlite_%' ORDER BY sqlite_schema.rowid";
    let describe = |name: String| {
        let columns = sqlite.all("SELECT name FROM pragma_table_info(?1)", params![name], |mut row| row.take())?;
        Ok(Table { name, columns })
    };
    sqlite.all(sql, &[], |mut row| row.take())?.into_iter().map(describe).collect()
}

fn copy(from: &Tx<'_>, to: &Tx<'_>, tables: &[Table], progress: CopyProgress<'_>) -> Result<Vec<(String, usize)>> {
    to.expect_bulk()?;
    tables.iter().rev().try_for_each(|table| to.execute(&format!("DELETE FROM {}", table.name), &[]))?;
    let mut copied = Vec::new();
    for table in tables {
        let places: Vec<String> = (1..=table.columns.len()).map(|number| format!("?{number}")).collect();
        let insert =
            format!("INSERT INTO {} ({}) VALUES ({})", table.name, table.columns.join(", "), places.join(", "));
        let sent = table.digest(from, |number, row| {
            progress(&table.name, number);
            to.execute(&insert, row)
        })?;
        if table.digest(to, |_, _| Ok(()))? != sent {
            let message = format!("the copy of the table {} differs from its source, so it was dropped", table.name);
            return Err(Error::new(Code::StoreFailed, message));
        }
        copied.push((table.name.clone(), sent.0));
    }
    // Each engine's search index is its own, so it is built afresh.
    let sql = concat!("SELECT id, title, description FROM cards JOIN card_texts ON card_id = id WHERE ", is_here!());
    from.each(sql, &[], |mut row| {
        let (card, title, description) = (row.take()?, row.take::<String>()?, row.take::<String>()?);
        to.connection.index(card, Some((&fold(&title), &fold(&description))))
    })?;
    Ok(copied)
}

impl Table {
    /// The number of rows, and a sum over their values that does not depend on their order.
    fn digest(&self, tx: &Tx<'_>, mut visit: impl FnMut(usize, &[Value<'_>]) -> Result<()>) -> Result<(usize, u64)> {
        let (mut rows, mut sum) = (0, 0_u64);
        tx.connection.query(
            &format!("SELECT {} FROM {}", self.columns.join(", "), self.name),
            &[],
            &mut |mut row| {
                let values = self.columns.iter().map(|_| row.take()).collect::<Result<Vec<Value<'_>>>>()?;
                let mut hasher = DefaultHasher::new();
                for value in &values {
                    match value {
                        Value::Null => 0_u8.hash(&mut hasher),
                        Value::Int(int) => (1_u8, int).hash(&mut hasher),
                        // Adding zero drops the sign of a zero, which SQLite does not keep.
                        Value::Real(real) => (2_u8, (real + 0.0).to_bits()).hash(&mut hasher),
                        Value::Text(text) => (3_u8, text).hash(&mut hasher),
                    }
                }
                (rows, sum) = (rows + 1, sum.wrapping_add(hasher.finish()));
                visit(rows, &values).map(ControlFlow::Continue)
            },
        )?;
        Ok((rows, sum))
    }
}
