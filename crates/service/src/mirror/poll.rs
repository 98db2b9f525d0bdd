//! Following the boards of a tracker that gives only its newest few events, so that none slips past unseen.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kanbridge_model::{BoardId, Result, Span};
use kanbridge_store::{BoardHead, Lock};
use kanbridge_trackers::{Call, Tracker};

use super::history::Filler;
use super::{Need, Refresh};
use crate::resolve::BoardRef;
use crate::{Caller, Service, Unwatched, Via};

const QUIET: Duration = Duration::from_secs(5);
const BUSY: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(15);
const TICK: Duration = Duration::from_millis(100);
/// A lock is lost unnoticed when the database restarts, so the process that polls takes it anew this often.
const TERM: Duration = Duration::from_secs(120);

impl Service {
    /// Polls the board in effect and every mirrored board of such trackers, one request at a time, until the service
    /// is dropped.
    pub fn follow_history(self: &Arc<Self>) {
        for tracker in self.configured_trackers().filter(|tracker| tracker.events_kept().is_some()) {
            let (service, tracker, mut due) = (Arc::downgrade(self), Arc::clone(tracker), HashMap::new());
            std::thread::spawn(move || {
                let (mut term, mut opened) = (None, false);
                while let Some(round) =
                    service.upgrade().map(|service| service.poll_due(&tracker, &mut due, &mut term, &mut opened))
                {
                    if let Err(error) = &round {
                        tracing::warn!(tracker = %tracker.kind(), code = %error.code, "cannot follow history");
                    }
                    std::thread::sleep(round.unwrap_or(AFTER_FAILURE));
                }
            });
        }
    }

    /// Returns how long to rest. Of the processes that have one credential, one polls and the others wait here.
    fn poll_due(
        &self,
        tracker: &Arc<dyn Tracker>,
        due: &mut HashMap<BoardId, Instant>,
        term: &mut Option<(Lock, Instant)>,
        opened: &mut bool,
    ) -> Result<Duration> {
        let source = self.account(Call::STEADY, &**tracker)?.source;
        if !*opened {
            self.open_board_in_effect(&**tracker)?;
            *opened = true;
        }
        term.take_if(|(_, since)| since.elapsed() > TERM);
        if term.is_none() {
            *term = Some((self.store.lock(&format!("poll-{}", tracker.identity()?.fingerprint))?, Instant::now()));
        }
        let heads = self.store.read(|tx| tx.heads(&source))?;
        due.retain(|board, _| heads.iter().any(|head| head.board.id == *board));
        for head in heads.iter().filter(|head| !head.board.closed) {
            if due.get(&head.board.id).is_none_or(|due| *due <= Instant::now()) {
                let rest = match self.noting_refusal(&**tracker, self.poll(&**tracker, head)) {
                    // A tenth of a page since the last look is a pace at which a quiet rest could miss some.
                    Ok(new) if new * 10 >= tracker.events_kept().unwrap_or(usize::MAX) => BUSY,
                    Ok(_) => QUIET,
                    Err(error) if error.code == kanbridge_model::Code::RefNotResolved => 20 * AFTER_FAILURE,
                    Err(error) => return Err(error),
                };
                due.insert(head.board.id, Instant::now() + rest);
            }
        }
        Ok(due.values().min().map_or(QUIET, |next| next.saturating_duration_since(Instant::now())).clamp(TICK, QUIET))
    }

    fn open_board_in_effect(&self, tracker: &dyn Tracker) -> Result<()> {
        match self.resolve_board(&Caller::new(Via::Shell, ""), None) {
            Ok(BoardRef::Remote(remote)) if remote.tracker.kind() == tracker.kind() => {
                self.refresh(&Unwatched, &remote, Need::default()).map(drop).or_else(only_outage)
            }
            other => other.map(drop).or_else(only_outage),
        }
    }

    /// Fetches the newest events and nothing else. Returns how many were new.
    fn poll(&self, tracker: &dyn Tracker, head: &BoardHead) -> Result<usize> {
        let (board, key, started) = (head.board.id, head.board.public_id(), self.now().at);
        let call = Call { background: true, ..Call::STEADY };
        let filler = Filler::new(Refresh { service: self, tracker, board, key, call, watcher: &Unwatched, started });
        let page = filler.newest_page(&head.sync, Span::ALL)?;
        self.store.write(|tx| {
            let recent = page.span();
            let before = tx.event_count(board, recent)?;
            filler.store(tx, page)?;
            Ok(tx.event_count(board, recent)?.saturating_sub(before))
        })
    }
}

/// A wrong default board must not stop the following of the others.
fn only_outage(error: kanbridge_model::Error) -> Result<()> {
    if error.is_outage() { Err(error) } else { Ok(()) }
}
