//! Checking each connection: what is set, whether it works, as whom, and how to fix it.

use kanbridge_model::guard::Mode;
use kanbridge_model::{Result, TrackerKind, counted};
use kanbridge_trackers::{Call, Tracker};
use serde::Serialize;

use crate::Service;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Working,
    Unused,
    Failing,
}

#[derive(Debug, Serialize)]
pub struct Checkup {
    pub tracker: TrackerKind,
    pub health: Health,
    /// Only names: a value could be a credential.
    pub set: Vec<&'static str>,
    pub unset: Vec<&'static str>,
    pub finding: String,
    pub writes: &'static str,
    pub advice: Vec<String>,
}

impl Service {
    pub fn doctor(&self) -> Result<Vec<Checkup>> {
        let boards = self.store.read(|tx| tx.built_in_names())?.len();
        let finding = format!("{boards} built-in, in {}", self.store.describe());
        let local = self.checkup(TrackerKind::Local, Health::Working, finding);
        Ok([local].into_iter().chain(self.trackers.iter().map(|tracker| self.examine(&**tracker))).collect())
    }

    fn examine(&self, tracker: &dyn Tracker) -> Checkup {
        let probe = || -> Result<String> {
            let (me, boards) = (tracker.me(Call::STEADY)?, tracker.boards(Call::STEADY)?);
            let open = boards.iter().filter(|board| !board.closed).count();
            let (name, address) = (me.handle.unwrap_or(me.name), tracker.identity()?.address);
            Ok(format!("signed in to {address} as {name}, who sees {}", counted(open, "open board")))
        };
        let (health, finding) = match probe() {
            Ok(finding) => (Health::Working, finding),
            Err(error) => (if tracker.is_configured() { Health::Failing } else { Health::Unused }, error.message),
        };
        let mut checkup = self.checkup(tracker.kind(), health, finding);
        for (name, is_set) in tracker.variables() {
            if is_set { &mut checkup.set } else { &mut checkup.unset }.push(name);
        }
        if matches!(self.mode(tracker.kind()), Mode::Off | Mode::ReadOnly) {
            checkup.advice.extend(tracker.read_only_advice().map(str::to_owned));
        }
        checkup
    }

    fn checkup(&self, tracker: TrackerKind, health: Health, finding: String) -> Checkup {
        let (mode, rules) = (self.mode(tracker), &self.settings.policy(tracker).autonomous);
        let empty = [
            ("allow", rules.allow.is_empty()),
            ("scope.boards", rules.scope.boards.is_empty()),
            ("scope.lists", rules.scope.lists.is_empty()),
        ];
        let empty = empty.into_iter().filter(|(_, is_empty)| *is_empty && mode == Mode::Autonomous);
        let advice =
            empty.map(|(key, _)| format!("{tracker}.autonomous.{key} is empty, which permits nothing")).collect();
        Checkup { tracker, health, set: Vec::new(), unset: Vec::new(), finding, writes: mode.word(), advice }
    }
}
