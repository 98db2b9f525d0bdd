//! The boards that a viewer can switch to.

use kanbridge_model::{Result, TrackerKind};
use kanbridge_trackers::Call;

use super::reference;
use crate::{Caller, Service};

/// The boards of one tracker, each as its name and its reference.
#[derive(Debug)]
pub struct Shelf {
    pub tracker: TrackerKind,
    pub boards: Result<Vec<(String, String)>>,
}

impl Service {
    /// The built-in boards and, if asked for, those of each tracker that has credentials.
    pub fn shelves(&self, caller: &Caller<'_>, with_remote: bool) -> Result<Vec<Shelf>> {
        let call = Call { cancelled: &|| caller.watcher.is_cancelled(), background: false };
        let built_in = self.store.read(|tx| tx.built_in_names())?.into_iter().map(|(_, name)| name);
        let built_in =
            built_in.filter(|name| caller.grant.admits(TrackerKind::Local, name)).map(|name| (name.clone(), name));
        let mut shelves = vec![Shelf { tracker: TrackerKind::Local, boards: Ok(built_in.collect()) }];
        for tracker in self.configured_trackers().filter(|_| with_remote) {
            let boards = self.directory(call, &**tracker, |_| true).map(|(boards, _)| {
                let open = boards
                    .into_iter()
                    .filter(|board| !board.closed && caller.grant.admits_listed(tracker.kind(), board));
                open.map(|board| (board.name, reference(tracker.kind(), &board.key))).collect()
            });
            shelves.push(Shelf { tracker: tracker.kind(), boards });
        }
        Ok(shelves)
    }

    /// Whether the caller may make or import a board.
    pub fn lets_add_boards(&self, caller: &Caller<'_>) -> bool {
        self.lets_set_up(caller) && caller.grant.require_every_board().is_ok()
    }
}
