//! Everything that kanbridge can be asked or told, whichever front end is asking.
//!
//! A read resolves its boards, refreshes the remote ones, and answers from the store.
//! A write is planned, guarded, applied and recorded.
//!
//! Calls block. They are short or bound by a rate limit, and async front ends run them on a pool of threads.

pub mod audit;
pub mod board_page;
mod cache;
mod caller;
mod clock;
pub mod doctor;
pub mod export;
pub mod flow;
mod grant;
pub mod import;
mod ingest;
pub mod mirror;
mod page;
pub mod read;
mod resolve;
mod settings;
mod stateless;
pub mod tokens;
pub mod view;
pub mod workspace;
pub mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

pub use caller::{Caller, Unwatched, Via, Watcher, new_session};
pub use clock::{Clock, SystemClock};
pub use grant::Grant;
pub use kanbridge_model::guard::Role;
use kanbridge_model::{BoardId, ChangeId, Now, Result, TrackerKind};
pub use kanbridge_store::Load;
use kanbridge_store::{CopyProgress, Store};
use kanbridge_trackers::Tracker;
pub use page::{Page, PageArgs};
use parking_lot::Mutex;
use secrecy::ExposeSecret;
pub use settings::Settings;
pub use stateless::Stateless;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The built-in board that every store starts with.
pub const MAIN: &str = "main";

pub struct Service {
    store: Store,
    settings: Arc<Settings>,
    trackers: Vec<Arc<dyn Tracker>>,
    clock: Arc<dyn Clock>,
    cache: cache::Cache,
    /// The mirrors whose older history this process is filling in.
    backfilling: Mutex<BTreeSet<BoardId>>,
    /// What was last asked of each mirror that is read piece by piece, which is what to fill in first.
    asked: Mutex<BTreeMap<BoardId, mirror::Need<'static>>>,
    stopping: AtomicBool,
    this: Weak<Self>,
}

impl Service {
    /// Contacts no tracker.
    pub fn open(settings: Settings, trackers: Vec<Arc<dyn Tracker>>, clock: Arc<dyn Clock>) -> Result<Arc<Self>> {
        let store = match &settings.database_url {
            Some(url) => Store::connect(url.expose_secret())?,
            None => Store::open(&settings.store_file())?,
        };
        if store.latest_change()? == ChangeId(0) {
            store.write(|tx| match tx.latest_change()? {
                ChangeId(0) => write::add_built_in_board(tx, MAIN).map(drop),
                _ => Ok(()),
            })?;
        }
        Ok(Self::over(store, Arc::new(settings), trackers, clock))
    }

    fn over(
        store: Store,
        settings: Arc<Settings>,
        trackers: Vec<Arc<dyn Tracker>>,
        clock: Arc<dyn Clock>,
    ) -> Arc<Self> {
        let (cache, stopping, backfilling, asked) = Default::default();
        Arc::new_cyclic(|this| Self {
            store,
            settings,
            trackers,
            clock,
            cache,
            backfilling,
            asked,
            stopping,
            this: this.clone(),
        })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn now(&self) -> Now {
        self.clock.now()
    }

    /// The number of the latest change by any process.
    pub fn latest_change(&self) -> Result<ChangeId> {
        self.store.latest_change()
    }

    /// Returns the latest change as soon as it is later than `after`, or when the time is up.
    pub fn wait_for_change(&self, after: ChangeId, timeout: std::time::Duration) -> Result<ChangeId> {
        self.store.wait_for_change(after, timeout)
    }

    /// The process is about to end, so a call that is only waiting for a change answers now.
    pub fn stop_waiting(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }

    pub fn load(&self) -> Load {
        self.store.load()
    }

    /// Copies the SQLite store to an unused PostgreSQL database, and returns the number of rows in each table.
    pub fn migrate(settings: &Settings, url: &str, progress: CopyProgress<'_>) -> Result<Vec<(String, usize)>> {
        Store::migrate(&settings.store_file(), url, progress)
    }

    fn tracker(&self, kind: TrackerKind) -> Option<&Arc<dyn Tracker>> {
        self.trackers.iter().find(|tracker| tracker.kind() == kind)
    }

    fn configured_trackers(&self) -> impl Iterator<Item = &Arc<dyn Tracker>> {
        self.trackers.iter().filter(|tracker| tracker.is_configured())
    }
}
