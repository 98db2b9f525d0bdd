//! The ordinary service for one call, over a store in memory that is wiped afterwards.

use std::sync::Arc;

use kanbridge_model::guard::Mode;
use kanbridge_model::{Code, Error, Result, TrackerKind};
use kanbridge_store::Scratch;
use kanbridge_trackers::Environment;
use parking_lot::Mutex;

use crate::mirror::known_account;
use crate::{Clock, Service, Settings};

pub struct Stateless {
    settings: Arc<Settings>,
    clock: Arc<dyn Clock>,
    /// As many as have ever been in use at once, which is for the front end to bound.
    idle: Mutex<Vec<Scratch>>,
}

impl Stateless {
    pub fn new(settings: Settings, clock: Arc<dyn Clock>) -> Self {
        let settings = Arc::new(Settings { stateless: true, long_running: false, ..settings });
        Self { settings, clock, idle: Mutex::default() }
    }

    pub fn mode(&self, tracker: TrackerKind) -> Mode {
        Mode::of(self.settings.read_only, false, self.settings.policy(tracker))
    }

    /// The service has no built-in board, and only those of the `served` trackers that have a credential in `variables`.
    pub fn call<T>(
        &self,
        variables: Environment<'_>,
        served: &[TrackerKind],
        work: impl FnOnce(&Service) -> Result<T>,
    ) -> Result<T> {
        let trackers = served.iter().filter_map(|kind| kanbridge_trackers::of(*kind, variables));
        let trackers = trackers.filter(|tracker| tracker.is_configured()).collect();
        let idle = self.idle.lock().pop();
        let scratch = idle.map_or_else(Scratch::new, Ok)?;
        let result =
            work(&Service::over(scratch.store(), Arc::clone(&self.settings), trackers, Arc::clone(&self.clock)));
        let wiped = scratch.wiped();
        self.idle.lock().extend(wiped);
        result
    }
}

impl Service {
    /// Who the tracker has said that the caller is. What they typed could be a token in the wrong place.
    pub fn confirmed_user(&self, tracker: TrackerKind) -> Option<String> {
        let tracker = &**self.tracker(tracker)?;
        Some(self.store.look_up(|tx| known_account(tx, tracker)).ok()??.name)
    }

    /// Refuses `what` where it would be forgotten at the end of the call.
    pub(crate) fn require_store(&self, what: &str) -> Result<()> {
        if !self.settings.stateless {
            return Ok(());
        }
        Err(Error::new(Code::Unsupported, format!("the gateway keeps nothing between calls, so it has no {what}")))
    }
}
