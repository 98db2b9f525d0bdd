//! A store in memory that is wiped after each use, so that a stateless server can run the ordinary code.
//!
//! Everything happens inside one transaction that is never committed, which makes wiping a rollback. The schema and
//! the prepared statements stay, and they are what is costly.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use kanbridge_model::search::Query;
use kanbridge_model::{CardId, Code, Error, Result};
use parking_lot::{Condvar, Mutex};

use super::{SqliteConnection, failure};
use crate::Store;
use crate::engine::{Connection, Engine, Lock, Value, Visit};
use crate::schema::MIGRATIONS;

pub struct Scratch(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    freed: Condvar,
}

/// A database in memory has one connection, so transactions take turns on it.
struct State {
    connection: SqliteConnection,
    /// A thread may read inside its own transaction, as it could on a second connection.
    user: Option<ThreadId>,
    depth: usize,
    /// Few calls search, so the index is written only when one does.
    unindexed: Vec<(CardId, Option<(String, String)>)>,
}

struct Handle {
    shared: Arc<Shared>,
    /// Whether the open transaction writes.
    open: Cell<Option<bool>>,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let db = rusqlite::Connection::open_in_memory().map_err(failure)?;

        let schema: String = MIGRATIONS.iter().map(|migration| migration.for_sqlite()).collect();
        // Most tables hold a row or two, so small pages are less to keep and to copy.
        let setup =
            format!("PRAGMA page_size = 1024; PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = OFF; {schema} BEGIN");
        db.execute_batch(&setup).map_err(failure)?;
        let state = State { connection: SqliteConnection::new(db)?, user: None, depth: 0, unindexed: Vec::new() };
        Ok(Self(Arc::new(Shared { state: Mutex::new(state), freed: Condvar::new() })))
    }

    pub fn store(&self) -> Store {
        Store::new(Self(Arc::clone(&self.0)), self.handle())
    }

    /// Empty again, or `None` if it cannot be trusted to be, as when a `Store` of it is still about.
    pub fn wiped(mut self) -> Option<Self> {
        let State { connection, unindexed, .. } = Arc::get_mut(&mut self.0)?.state.get_mut();
        *unindexed = Vec::new();
        connection.execute("ROLLBACK", &[]).and_then(|()| connection.execute("BEGIN", &[])).ok()?;
        Some(self)
    }

    fn handle(&self) -> Box<dyn Connection> {
        Box::new(Handle { shared: Arc::clone(&self.0), open: Cell::new(None) })
    }
}

impl Engine for Scratch {
    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(self.handle())
    }

    /// It has one user, who has nobody to wait for.
    fn lock(&self, _: &str) -> Result<Lock> {
        Ok(Lock { _holder: Box::new(()) })
    }

    fn describe(&self) -> String {
        "memory".into()
    }

    fn copy_to(&self, _: &Path) -> Result<()> {
        Err(nothing_lasts())
    }
}

impl Handle {
    fn with<T>(&self, work: impl FnOnce(&SqliteConnection) -> T) -> T {
        let mut state = self.shared.state.lock();
        // Writers who share a commit hand the transaction from thread to thread.
        state.user = Some(thread::current().id());
        work(&state.connection)
    }

    fn end(&self, statements: &[&str]) -> Result<()> {
        let Some(wrote) = self.open.take() else { return Ok(()) };
        let mut state = self.shared.state.lock();
        state.depth -= 1;
        self.shared.freed.notify_all();
        statements.iter().filter(|_| wrote).try_for_each(|sql| state.connection.execute(sql, &[]))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.reset();
    }
}

impl Connection for Handle {
    fn begin(&self, write: bool) -> Result<()> {
        let (mut state, me) = (self.shared.state.lock(), Some(thread::current().id()));
        self.shared.freed.wait_while(&mut state, |state| state.depth > 0 && state.user != me);
        if write {
            state.connection.execute("SAVEPOINT call", &[])?;
        }
        (state.user, state.depth) = (me, state.depth + 1);
        self.open.set(Some(write));
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        self.end(&["RELEASE call"])
    }

    fn reset(&self) -> bool {
        self.end(&["ROLLBACK TO call", "RELEASE call"]).is_ok()
    }

    fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        self.with(|connection| connection.execute(sql, params))
    }

    fn settle(&self) -> Result<()> {
        Ok(())
    }

    fn await_commit(&self) -> Result<()> {
        Err(nothing_lasts())
    }

    fn query(&self, sql: &str, params: &[Value<'_>], visit: Visit<'_>) -> Result<()> {
        self.with(|connection| connection.query(sql, params, visit))
    }

    fn expect_bulk(&self) -> Result<()> {
        Ok(())
    }

    fn index(&self, card: CardId, title_and_description: Option<(&str, &str)>) -> Result<()> {
        let words = title_and_description.map(|(title, description)| (title.to_owned(), description.to_owned()));
        self.shared.state.lock().unindexed.push((card, words));
        Ok(())
    }

    fn search(&self, query: &Query, cards: RangeInclusive<CardId>, visit: Visit<'_>) -> Result<()> {
        let unindexed = std::mem::take(&mut self.shared.state.lock().unindexed);
        for (card, words) in &unindexed {
            self.with(|connection| {
                connection.index(*card, words.as_ref().map(|(title, description)| (&**title, &**description)))
            })?;
        }
        self.with(|connection| connection.search(query, cards, visit))
    }
}

fn nothing_lasts() -> Error {
    Error::new(Code::Unsupported, "this server keeps nothing between calls")
}

#[cfg(test)]
mod tests {
    use kanbridge_model::{ChangeId, TrackerKind};

    use super::*;
    use crate::{SyncState, Tx};

    fn add_board(tx: &Tx<'_>) -> Result<()> {
        tx.add_board(TrackerKind::Local, "", "private", &SyncState::default()).map(drop)
    }

    fn boards(store: &Store) -> usize {
        store.read(|tx| tx.built_in_names()).unwrap().len()
    }

    #[test]
    fn nothing_outlasts_a_wipe_and_a_store_still_in_use_is_never_handed_on() {
        let scratch = Scratch::new().unwrap();
        scratch.store().write(add_board).unwrap();
        assert_eq!(boards(&scratch.store()), 1);

        let scratch = scratch.wiped().unwrap();
        let store = scratch.store();
        assert_eq!((boards(&store), store.latest_change().unwrap()), (0, ChangeId(0)));
        assert!(scratch.wiped().is_none());
    }

    #[test]
    fn threads_take_turns_and_a_failed_write_is_undone_alone() {
        let store = Scratch::new().unwrap().store();
        thread::scope(|scope| {
            for number in 0..20 {
                let (store, outcome) = (&store, if number % 2 == 0 { Ok(()) } else { Err(nothing_lasts()) });
                scope.spawn(move || store.write(|tx| add_board(tx).and(store.latest_change()).and(outcome)));
            }
        });
        assert_eq!(boards(&store), 10);
    }
}
