//! The database: boards, mirrors, history and the ledger, behind one transaction type.
//!
//! Each query is written once, in SQL that any `Engine` speaks. Writers take turns, so ids and the change sequence
//! are given out in commit order.

mod accounts;
mod boards;
mod cards;
mod changes;
mod comments;
mod copy;
mod engine;
mod events;
mod ledger;
mod marks;
mod pool;
mod postgres;
mod readings;
mod schema;
mod sqlite;
mod tokens;
mod tx;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use accounts::{Account, Directory};
pub use boards::{BoardHead, SyncState};
pub use cards::KnownCard;
pub use copy::CopyProgress;
pub use engine::Lock;
pub use events::Scan;
use kanbridge_model::{ChangeId, Result};
pub use ledger::{Change, Entry, Undo};
pub use sqlite::Scratch;
pub use tokens::Token;
pub use tx::Tx;

use crate::engine::{Connection, Engine};

pub struct Store {
    engine: Arc<dyn Engine>,
    readers: pool::Pool,
    writer: writer::Writer,
    bell: Arc<changes::Bell>,
}

/// What this process has asked of the store.
#[derive(Debug, Clone, Copy)]
pub struct Load {
    pub readers: usize,
    pub queued_writers: usize,
    pub writes: u64,
    /// Fewer than `writes` when writers shared them.
    pub commits: u64,
}

impl Store {
    /// Opens or makes a SQLite store, and brings it up to date. A newer one is refused untouched.
    pub fn open(file: &Path) -> Result<Self> {
        sqlite::Sqlite::open(file).map(|(engine, first)| Self::new(engine, first))
    }

    /// The same for the PostgreSQL database at `url`. No call on such a store may be made from an async task.
    pub fn connect(url: &str) -> Result<Self> {
        postgres::Postgres::open(url).map(|(engine, first)| Self::new(engine, first))
    }

    /// Where the store is, without any credential.
    pub fn describe(&self) -> String {
        self.engine.describe()
    }

    fn new(engine: impl Engine + 'static, first: Box<dyn Connection>) -> Self {
        let (writer, bell) = Default::default();
        Self { engine: Arc::new(engine), readers: pool::Pool::new(first), writer, bell }
    }

    /// Sees one consistent state, and never waits for a writer.
    pub fn read<T>(&self, work: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        Tx::read(self.readers.borrow(&*self.engine)?.connection(), work)
    }

    /// For a single query, which is consistent without the cost of a transaction.
    pub fn look_up<T>(&self, query: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        Tx::look_up(self.readers.borrow(&*self.engine)?.connection(), query)
    }

    /// The same for an async task: `None` where it would have to wait, for a connection or for a server.
    pub fn look_up_at_once<T>(&self, query: impl FnOnce(&Tx<'_>) -> Result<T>) -> Option<Result<T>> {
        let lent = (!self.engine.is_remote()).then(|| self.readers.borrow_idle())??;
        Some(Tx::look_up(lent.connection(), query))
    }

    /// Waits to be the only holder of `name` among all processes. A holder's death frees it.
    pub fn lock(&self, name: &str) -> Result<Lock> {
        self.engine.lock(name)
    }

    /// Makes the empty `file` a SQLite store that holds one consistent state. Writers do not wait for it.
    pub fn copy_to(&self, file: &Path) -> Result<()> {
        self.engine.copy_to(file)
    }

    /// The number of the latest change by any process.
    pub fn latest_change(&self) -> Result<ChangeId> {
        self.read(|tx| tx.latest_change())
    }

    pub fn load(&self) -> Load {
        Load {
            readers: self.readers.lent(),
            queued_writers: self.writer.queued.load(Ordering::Relaxed),
            writes: self.writer.writes.load(Ordering::Relaxed),
            commits: self.writer.commits.load(Ordering::Relaxed),
        }
    }
}
