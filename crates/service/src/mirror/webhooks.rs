//! What a webhook's delivery leads to, which is only ever a sync. Nothing of it is stored, so a delivery that is
//! repeated, late or lost changes no answer.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use kanbridge_model::guard::Mode;
use kanbridge_model::{Error, Result, Span, Time, TrackerKind, guard};
use kanbridge_trackers::Depth;
use kanbridge_trackers::webhook::{Subject, Webhook, not_set_up};
use parking_lot::Mutex;

use super::Need;
use crate::resolve::{BoardRef, Remote};
use crate::{Caller, Service, Unwatched};

/// One edit can send several deliveries, and a tracker may send one before it has committed.
const SETTLE: Duration = Duration::from_millis(250);
/// Between rounds, so that a busy board leaves most of the rate limit to callers.
const REST: Duration = Duration::from_secs(1);

/// What is waiting for a sync. However many cues a board or card gets, it waits once.
pub struct Cues {
    waiting: Arc<Mutex<BTreeSet<(TrackerKind, Subject)>>>,
    wake: SyncSender<()>,
}

impl Cues {
    /// The thread that syncs ends when this is dropped.
    pub fn start(service: Arc<Service>) -> Self {
        let (wake, woken) = sync_channel(1);
        let cues = Self { waiting: Arc::default(), wake };
        let waiting = Arc::clone(&cues.waiting);
        std::thread::spawn(move || {
            for () in woken {
                std::thread::sleep(SETTLE);
                let subjects = std::mem::take(&mut *waiting.lock());
                service.catch_up(subjects);
                std::thread::sleep(REST);
            }
        });
        cues
    }

    /// Returns at once: Kanboard holds up its user's edit until the delivery is answered.
    pub fn give(&self, kind: TrackerKind, subject: Subject) {
        self.waiting.lock().insert((kind, subject));
        // If the channel is full, a round is already due.
        let _ = self.wake.try_send(());
    }
}

impl Service {
    /// The key of the board. One that nobody has asked about has no mirror, and gets none.
    fn mirrored_key(&self, kind: TrackerKind, subject: &Subject) -> Result<Option<String>> {
        let Some(tracker) = self.tracker(kind) else { return Ok(None) };
        let fingerprint = tracker.identity()?.fingerprint;
        self.store.read(|tx| {
            let Some(account) = tx.account(&fingerprint)? else { return Ok(None) };
            let mut mirrors = tx.heads(&account.source)?.into_iter().map(|head| head.board);
            let board = match subject {
                Subject::Board(id) => {
                    // A delivery has the bare id, and a key may have a workspace before it.
                    let is_it = |name: &String| name.rsplit('/').next() == Some(id);
                    mirrors.find(|board| board.key.iter().chain(&board.short_link).any(is_it))
                }
                Subject::Card(id) => {
                    let cards = tx.cards_keyed(id)?;
                    mirrors.find(|board| cards.iter().any(|card| card.board == board.id))
                }
            };
            Ok(board.and_then(|board| board.key))
        })
    }

    /// Syncs each board once, however many of the subjects are on it.
    fn catch_up(&self, subjects: BTreeSet<(TrackerKind, Subject)>) {
        let mut synced = BTreeSet::new();
        for (kind, subject) in subjects {
            let outcome = self.mirrored_key(kind, &subject).and_then(|key| {
                let key = key.filter(|key| synced.insert((kind, key.clone())));
                let Some((tracker, key)) = self.tracker(kind).cloned().zip(key) else { return Ok(()) };
                let newest = Need::history(Span { from: self.now().at, to: Time::MAX }, None);
                self.refresh(&Unwatched, &Remote { tracker, key }, Need { cards: Some(Depth::Text), ..newest })
                    .map(drop)
            });
            if let Err(error) = outcome {
                tracing::warn!(tracker = %kind, code = %error.code, "a webhook's sync failed; the next read tries again");
            }
        }
    }

    /// Registers or removes a board's webhook. Returns the board's name, and whether that changed anything.
    pub fn subscribe(
        &self,
        caller: &Caller<'_>,
        hooks: &[Box<dyn Webhook>],
        board: &str,
        wanted: bool,
    ) -> Result<(String, bool)> {
        let board = self.resolve_board(caller, Some(board))?;
        let BoardRef::Remote(remote) = &board else {
            return Err(Error::invalid("a built-in board needs no webhook: its pages already follow every change"));
        };
        let kind = remote.tracker.kind();
        let hook = hooks.iter().find(|hook| hook.kind() == kind).ok_or_else(|| not_set_up(kind))?;
        let (id, _) = self.open_board(caller, &board, Need::default())?;
        let board = self.store.read(|tx| tx.head(id))?.board;
        // A webhook changes no board, and only a person at a shell can ask for one, so it needs no write mode.
        let mode = if self.settings.read_only { Mode::ReadOnly } else { Mode::Open };
        let permit = guard::check(mode, false, self.settings.policy(kind), &board, &[])?;
        Ok((board.name.clone(), hook.subscribe(&permit, board.public_id(), wanted)?))
    }
}
