//! Who a credential is, their time zone and their last task, kept briefly because each question costs a token check.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use kanbridge_model::{Code, Error, Result, quoted};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::client::{Answers, Client, Rpc, rpc};
use super::wire::{Int, User};
use crate::Call;

const LASTS: Duration = Duration::from_secs(60);
const MOST_KEPT: usize = 4096;

/// By the hash of the credential. One for the process, since the gateway makes a client for each call.
struct Recent<T>(LazyLock<Mutex<HashMap<String, (Instant, T)>>>);

static USERS: Recent<User> = Recent(LazyLock::new(Mutex::default));
static ZONES: Recent<String> = Recent(LazyLock::new(Mutex::default));
/// The task read last and its project, which spares the next look at that task a call.
static LAST_TASKS: Recent<(Int, Int)> = Recent(LazyLock::new(Mutex::default));

impl Client {
    pub(super) fn last_project_of(&self, task: Int) -> Option<Int> {
        LAST_TASKS.get(&self.session().ok()?.fingerprint).filter(|(last, _)| *last == task).map(|(_, project)| project)
    }

    pub(super) fn note_task(&self, task: Int, project: Int) -> Result<()> {
        self.session().map(|session| LAST_TASKS.put(&session.fingerprint, (task, project)))
    }

    pub(super) fn user(&self, call: Call<'_>) -> Result<User> {
        USERS.get_or(&self.session()?.fingerprint, || self.ask(call, rpc!("getMe")))
    }

    pub(super) fn knows_user(&self) -> bool {
        self.session().is_ok_and(|session| USERS.get(&session.fingerprint).is_some())
    }

    pub(super) fn zone(&self, call: Call<'_>) -> Result<TimeZone> {
        let name = ZONES.get_or(&self.session()?.fingerprint, || self.ask(call, rpc!("getTimezone")))?;
        TimeZone::get(&name).map_err(|_| {
            let message = format!("this machine does not know Kanboard's time zone {}; install tzdata", quoted(&name));
            Error::new(Code::InvalidConfig, message)
        })
    }

    /// A request's first call reads dates in the application's zone, and only later ones in the user's.
    pub(super) fn in_user_zone<T: DeserializeOwned>(
        &self,
        rpc: Rpc,
        send: impl FnOnce(&[Rpc]) -> Result<Answers>,
    ) -> Result<T> {
        let mut answers = send(&[rpc!("getTimezone"), rpc])?;
        ZONES.put(&self.session()?.fingerprint, answers.take()?);
        answers.take()
    }
}

impl<T: Clone> Recent<T> {
    fn get(&self, fingerprint: &str) -> Option<T> {
        self.0.lock().get(fingerprint).filter(|(at, _)| at.elapsed() < LASTS).map(|(_, value)| value.clone())
    }

    fn get_or(&self, fingerprint: &str, fetch: impl FnOnce() -> Result<T>) -> Result<T> {
        self.get(fingerprint).map_or_else(|| fetch().inspect(|value| self.put(fingerprint, value.clone())), Ok)
    }

    fn put(&self, fingerprint: &str, value: T) {
        let mut kept = self.0.lock();
        if kept.len() >= MOST_KEPT {
            kept.clear();
        }
        kept.insert(fingerprint.to_owned(), (Instant::now(), value));
    }
}
