//! Keeping what each sync saw, so that a change which the tracker never reports, or later forgets, can still be placed.
//!
//! Only differences are stored: the old state as of the sync before, and the new one as of this sync. A card with no
//! sighting between two syncs was the same at both.

use kanbridge_model::flow::{Whereabouts, sighting};
use kanbridge_model::{Board, BoardId, CardState, EventDetail, Result, Time};
use kanbridge_store::Tx;

/// One reading of a mirror's cards.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Look {
    /// When all of the board's cards were last read.
    previous: Option<Time>,
    at: Time,
}

impl Look {
    pub(crate) fn new(tx: &Tx<'_>, board: BoardId, at: Time) -> Result<Self> {
        Ok(Self { previous: tx.head(board)?.sync.cards_as_of, at })
    }

    pub(crate) fn keep(self, tx: &Tx<'_>, board: &Board, stored: Option<&CardState>, seen: &CardState) -> Result<()> {
        let record = |card, at| {
            let detail = EventDetail { action: "seen".into(), ..EventDetail::default() };
            tx.add_event(board.id, &sighting(card, at), &detail, None)
        };
        match stored.filter(|stored| Whereabouts::of(stored).is_known()) {
            Some(stored) if Whereabouts::of(stored) == Whereabouts::of(seen) => Ok(()),
            Some(stored) => {
                // A card that was read on its own since then may have been elsewhere at the last full sync.
                if let Some(previous) = self.previous.filter(|previous| stored.created_at <= *previous)
                    && !tx.has_sighting_since(stored.id, previous)?
                {
                    record(stored, previous)?;
                }
                record(seen, self.at)
            }
            None if board.tracker.capabilities().forgets && Whereabouts::of(seen).is_known() => record(seen, self.at),
            None => Ok(()),
        }
    }
}
