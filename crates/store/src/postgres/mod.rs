//! The PostgreSQL engine: one database, which any number of replicas share.

mod address;
mod connection;
mod search;
mod session;
mod values;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use kanbridge_model::{Code, Error, Result};
use parking_lot::{Condvar, Mutex};
use tokio_postgres::error::{Severity, SqlState};

use self::address::Address;
use self::connection::PostgresConnection;
use crate::engine::{Connection, Engine, Lock, params};
use crate::schema::{MIGRATIONS, known_format};
use crate::{Tx, copy};

const MOST_IDLE_LOCKERS: usize = 2;

pub(crate) struct Postgres {
    address: Arc<Address>,
    locks: Arc<Locks>,
}

/// Only one thread of a process waits at the server for each name, so waiters do not use up its connections.
#[derive(Default)]
struct Locks {
    wanted: Mutex<BTreeSet<String>>,
    released: Condvar,
    idle: Mutex<Vec<PostgresConnection>>,
}

struct Held {
    locks: Arc<Locks>,
    name: String,
    connection: Option<PostgresConnection>,
}

impl Postgres {
    pub(crate) fn open(url: &str) -> Result<(Self, Box<dyn Connection>)> {
        let address = Arc::new(Address::parse(url)?);
        let connection = PostgresConnection::open(&address)?;
        migrate(&connection).map_err(|error| error.about(&address))?;
        Ok((Self { address, locks: Arc::default() }, Box::new(connection)))
    }
}

impl Engine for Postgres {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(PostgresConnection::open(&self.address)?))
    }

    fn lock(&self, name: &str) -> Result<Lock> {
        self.locks.released.wait_while(&mut self.locks.wanted.lock(), |wanted| !wanted.insert(name.to_owned()));
        let mut held = Held { locks: Arc::clone(&self.locks), name: name.to_owned(), connection: None };
        let idle = self.locks.idle.lock().pop();
        let connection = idle.map_or_else(|| PostgresConnection::open(&self.address), Ok)?;
        connection.first(|session| {
            session.queue("SET lock_timeout = 0", &[])?;
            let sql = "SELECT pg_advisory_lock(hashtextextended(current_schema() || ' lock ' || ?1, 0))";
            session.queue(sql, params![name])?;
            session.settle()
        })?;
        held.connection = Some(connection);
        Ok(Lock { _holder: Box::new(held) })
    }

    fn copy_to(&self, file: &Path) -> Result<()> {
        copy::to_file(&*self.connect()?, file)
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn describe(&self) -> String {
        self.address.to_string()
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // Closing the connection frees the lock just as well.
        let unlocked =
            self.connection.take().filter(|connection| connection.script("SELECT pg_advisory_unlock_all()").is_ok());
        let mut idle = self.locks.idle.lock();
        idle.extend(unlocked);
        idle.truncate(MOST_IDLE_LOCKERS);
        self.locks.wanted.lock().remove(&self.name);
        self.locks.released.notify_all();
    }
}

fn migrate(connection: &PostgresConnection) -> Result<()> {
    if Tx::read(connection, format)? == MIGRATIONS.len() {
        return Ok(());
    }
    // Of the replicas that start together, the first to get its turn does the work and the others find it done.
    connection.begin(true)?;
    let (done, _) = Tx::write(connection, &Default::default(), format)?;
    if done == 0 {
        connection.script("CREATE TABLE kanbridge_format (format BIGINT PRIMARY KEY)")?;
    }
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(done) {
        connection.script(&migration.for_postgres())?;
        connection.execute("INSERT INTO kanbridge_format VALUES (?1)", params![done + 1])?;
    }
    connection.commit()
}

fn format(tx: &Tx<'_>) -> Result<usize> {
    let refused = |why: &str| Err(Error::new(Code::StoreFailed, why));
    if tx.count("SELECT current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')", &[])? == 0 {
        return refused("its encoding cannot hold every character; make the database with ENCODING 'UTF8'");
    }
    let sql = "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()";
    let tables: Vec<String> = tx.all(sql, &[], |mut row| row.take())?;
    if tables.is_empty() {
        return Ok(0);
    }
    if !tables.iter().any(|table| table == "kanbridge_format") {
        return refused("it holds another program's tables; give kanbridge a database or a schema of its own");
    }
    known_format(tx.count("SELECT max(format) FROM kanbridge_format", &[])?)
}

fn is_lost(error: &tokio_postgres::Error) -> bool {
    let severity = error.as_db_error().and_then(|error| error.parsed_severity());
    error.is_closed() || matches!(severity, Some(Severity::Fatal | Severity::Panic))
}

/// Leaves out the server's details, which quote rows.
fn cause(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(error), _) => error.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}

fn failure(error: tokio_postgres::Error) -> Error {
    let message = if is_lost(&error) {
        "the connection to PostgreSQL was lost, so nothing was changed; try again".to_owned()
    } else if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) {
        "another process has kept the store locked for 20 s, so nothing was changed; try again when it is done".into()
    } else {
        format!("the store failed: {}", cause(&error))
    };
    Error::new(Code::StoreFailed, message)
}
