//! The SQLite engine: one file in WAL mode, which any number of processes share.

mod scratch;

use std::cell::Cell;
use std::fs::{File, OpenOptions};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use kanbridge_model::search::Query;
use kanbridge_model::{CardId, Code, Error, Result};
use rusqlite::ErrorCode;
use rusqlite::types::{Assign, ValueRef};

pub use self::scratch::Scratch;
use crate::engine::{Columns, Connection, Engine, Lock, Row, Value, Visit, params};
use crate::schema::{MIGRATIONS, known_format};

/// "kanb", which tells our file from another program's.
const APPLICATION_ID: i64 = 0x6b61_6e62;
/// Long enough to outlast a large import, and short of the minute at which clients give up.
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);
/// SQLite cannot tell one process that another has committed.
const POLL_INTERVAL: Duration = Duration::from_millis(25);
const USUAL_CACHE: &str = "PRAGMA cache_size = -2000";

pub(crate) struct Sqlite {
    file: PathBuf,
}

struct SqliteConnection {
    db: rusqlite::Connection,
    bulk: Cell<bool>,
}

impl Sqlite {
    pub(crate) fn open(file: &Path) -> Result<(Self, Box<dyn Connection>)> {
        let engine = Self { file: file.to_owned() };
        let open = || -> Result<SqliteConnection> {
            // SQLite would make the file readable by everyone; its journals copy the mode that is set here.
            drop(private().create_new(true).open(file));
            let connection = engine.open_connection()?;
            if version(&connection.db)? < MIGRATIONS.len() {
                let _alone = engine.lock("migrate")?;
                migrate(&connection.db)?;
            }
            Ok(connection)
        };
        let connection = open().map_err(|error| error.about(file.display()))?;
        Ok((engine, Box::new(connection)))
    }

    /// Neither makes the file nor brings it up to date.
    pub(crate) fn open_to_read(file: &Path) -> Result<Box<dyn Connection>> {
        let open = || {
            if !file.exists() {
                return Err(Error::invalid("there is no store here; check KANBRIDGE_HOME"));
            }
            let connection = Self { file: file.to_owned() }.open_connection()?;
            connection.execute("PRAGMA query_only = ON", &[])?;
            if version(&connection.db)? < MIGRATIONS.len() {
                return Err(Error::invalid("the store has an older format; run kanbridge doctor on it first"));
            }
            Ok(connection)
        };
        Ok(Box::new(open().map_err(|error| error.about(file.display()))?))
    }

    fn open_connection(&self) -> Result<SqliteConnection> {
        let mut db = rusqlite::Connection::open(&self.file).map_err(failure)?;
        db.busy_handler(Some(wait_for_turn)).map_err(failure)?;

        let settings = "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
            PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY;";
        db.execute_batch(settings).and_then(|()| db.execute_batch(USUAL_CACHE)).map_err(failure)?;
        SqliteConnection::new(db)
    }
}

impl Engine for Sqlite {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(self.open_connection()?))
    }

    fn lock(&self, name: &str) -> Result<Lock> {
        let folder = self.file.with_extension("locks");
        let take = || -> std::io::Result<File> {
            std::fs::create_dir_all(&folder)?;
            let file = private().create(true).truncate(false).open(folder.join(name))?;
            file.lock().map(|()| file)
        };
        let failed = |error| Error::new(Code::StoreFailed, format!("cannot lock {}: {error}", folder.display()));
        Ok(Lock { _holder: Box::new(take().map_err(failed)?) })
    }

    fn describe(&self) -> String {
        self.file.display().to_string()
    }

    fn copy_to(&self, file: &Path) -> Result<()> {
        let name = file.to_str().ok_or_else(|| Error::invalid("the file's name is not valid Unicode"))?;
        self.open_connection()?.execute("VACUUM INTO ?1", params![name])?;
        // The copy starts with a rollback journal, under which a restored store's readers would block its writers.
        rusqlite::Connection::open(file)
            .and_then(|copy| copy.execute_batch("PRAGMA journal_mode = WAL"))
            .map_err(failure)
    }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

/// SQLite's own back-off grows to 100 ms, so under load a waiter keeps losing to newcomers. Short naps are fair.
fn wait_for_turn(attempts: i32) -> bool {
    thread_local!(static SINCE: Cell<Instant> = Cell::new(Instant::now()));
    if attempts == 0 {
        SINCE.set(Instant::now());
    }
    let longest = if attempts < 200 { 2_000 } else { 10_000 };
    std::thread::sleep(Duration::from_micros(fastrand::u64(100..longest)));
    SINCE.get().elapsed() < BUSY_TIMEOUT
}

fn version(db: &rusqlite::Connection) -> Result<usize> {
    let sql = "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
        FROM pragma_user_version, pragma_application_id";
    let (version, application, tables): (u32, i64, i64) =
        db.query_row(sql, [], |row| row.try_into()).map_err(failure)?;
    if application != APPLICATION_ID && tables > 0 {
        let problem = "this is another program's database; point KANBRIDGE_HOME at another folder";
        return Err(Error::new(Code::StoreFailed, problem));
    }
    known_format(version as usize)
}

fn migrate(db: &rusqlite::Connection) -> Result<()> {
    // Changing the journal mode skips the busy handler, and another process may be reading the version.
    let mut attempts = 0;
    while let Err(error) = db.execute_batch("PRAGMA journal_mode = WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || !wait_for_turn(attempts) {
            return Err(failure(error));
        }
        attempts += 1;
    }
    for (done, migration) in MIGRATIONS.iter().enumerate().skip(version(db)?) {
        let stamp = format!("PRAGMA user_version = {}; PRAGMA application_id = {APPLICATION_ID}", done + 1);
        db.execute_batch(&format!("BEGIN IMMEDIATE; {} {stamp}; COMMIT", migration.for_sqlite())).map_err(failure)?;
    }
    Ok(())
}

impl SqliteConnection {
    fn new(db: rusqlite::Connection) -> Result<Self> {
        db.set_prepared_statement_cache_capacity(100);
        // Otherwise a statement with a bound LIMIT is compiled again on every use.
        db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).map_err(failure)?;
        Ok(Self { db, bulk: Cell::new(false) })
    }
}

impl Connection for SqliteConnection {
    fn begin(&self, write: bool) -> Result<()> {
        self.execute(if write { "BEGIN IMMEDIATE" } else { "BEGIN" }, &[])
    }

    fn commit(&self) -> Result<()> {
        self.execute("COMMIT", &[])
    }

    fn reset(&self) -> bool {
        (self.db.is_autocommit() || self.db.execute_batch("ROLLBACK").is_ok())
            && (!self.bulk.take() || self.db.execute_batch(USUAL_CACHE).is_ok())
    }

    fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        let mut statement = self.db.prepare_cached(sql).map_err(failure)?;
        statement.execute(rusqlite::params_from_iter(params)).map(drop).map_err(failure)
    }

    fn settle(&self) -> Result<()> {
        Ok(())
    }

    fn await_commit(&self) -> Result<()> {
        std::thread::sleep(POLL_INTERVAL);
        Ok(())
    }

    fn query(&self, sql: &str, params: &[Value<'_>], visit: Visit<'_>) -> Result<()> {
        let mut statement = self.db.prepare_cached(sql).map_err(failure)?;
        let mut rows = statement.query(rusqlite::params_from_iter(params)).map_err(failure)?;
        while let Some(row) = rows.next().map_err(failure)? {
            if visit(Row::new(row))?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn expect_bulk(&self) -> Result<()> {
        self.bulk.set(true);
        self.db.execute_batch("PRAGMA cache_size = -100000").map_err(failure)
    }

    fn index(&self, card: CardId, title_and_description: Option<(&str, &str)>) -> Result<()> {
        match title_and_description {
            Some((title, description)) => self.execute(
                "INSERT OR REPLACE INTO search (rowid, title, description) VALUES (?1, ?2, ?3)",
                params![card, title, description],
            ),
            None => self.execute("DELETE FROM search WHERE rowid = ?1", params![card]),
        }
    }

    fn search(&self, query: &Query, cards: RangeInclusive<CardId>, visit: Visit<'_>) -> Result<()> {
        // Folded words hold no quotes, so each term stays one phrase whatever was typed.
        let phrase = |term: &kanbridge_model::search::Term| {
            format!("\"{}\"{}", term.words.join(" "), if term.prefix { "*" } else { "" })
        };
        let phrases = query.terms.iter().map(phrase).collect::<Vec<_>>().join(" ");
        self.query(
            "SELECT rowid, -bm25(search, 5.0, 1.0) FROM search WHERE search MATCH ?1 AND rowid BETWEEN ?2 AND ?3",
            params![phrases, cards.start(), cards.end()],
            visit,
        )
    }
}

impl rusqlite::ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Null => parameter.assign_null(),
            Self::Int(int) => parameter.assign_int(*int),
            Self::Real(real) => parameter.assign_real(*real),
            Self::Text(text) => parameter.assign_transient_text(text),
        }
    }
}

impl Columns for rusqlite::Row<'_> {
    fn value(&self, column: usize) -> Option<Value<'_>> {
        Some(match self.get_ref(column).ok()? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(int) => Value::Int(int),
            ValueRef::Real(real) => Value::Real(real),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Value::Text(str::from_utf8(bytes).ok()?.into()),
        })
    }

    fn integer(&self, column: usize) -> Option<Option<i64>> {
        self.get_ref(column).ok()?.as_i64_or_null().ok()
    }
}

fn failure(error: rusqlite::Error) -> Error {
    let message = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => format!(
            "another process has kept the store locked for {} s, so nothing was changed; try again when it is done",
            BUSY_TIMEOUT.as_secs()
        ),
        Some(ErrorCode::DiskFull) => "the disk is full, so nothing was changed; free some space and try again".into(),
        Some(ErrorCode::SystemIoFailure) => {
            format!("the store's disk failed or is full ({error}); nothing was changed")
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            format!("the store cannot be opened for writing ({error}); check the permissions of KANBRIDGE_HOME")
        }
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            format!("the store is damaged ({error}); restore a backup")
        }
        _ => format!("the store failed: {error}"),
    };
    Error::new(Code::StoreFailed, message)
}
