//! From what a caller wrote to the board or card that they meant.
//!
//! A URL only selects a configured tracker. It never chooses the host that a credential is sent to.

mod board;
mod card;

use std::sync::Arc;

pub(crate) use board::built_in_named;
use kanbridge_model::{BoardId, Card, CardId, Result, TrackerKind};
use kanbridge_store::Tx;
use kanbridge_trackers::Tracker;

use crate::Service;

#[derive(Clone)]
pub(crate) enum BoardRef {
    BuiltIn(BoardId),
    Remote(Remote),
}

#[derive(Clone)]
pub(crate) enum CardRef {
    BuiltIn(CardId),
    Remote(Remote),
}

/// A board or card on a tracker, by its key or short link.
#[derive(Clone)]
pub(crate) struct Remote {
    pub tracker: Arc<dyn Tracker>,
    pub key: String,
}

/// One board of a question, under the name that an error about it should use.
pub(crate) type Named = (String, Result<BoardRef>);

impl Service {
    pub(crate) fn board_ref(&self, id: BoardId) -> Result<BoardRef> {
        let board = self.store.read(|tx| tx.head(id))?.board;
        Ok(self.remote(board.tracker, board.key).map_or(BoardRef::BuiltIn(id), BoardRef::Remote))
    }

    pub(crate) fn card_ref(&self, tx: &Tx<'_>, card: &Card) -> Result<CardRef> {
        let tracker = tx.head(card.board)?.board.tracker;
        Ok(self.remote(tracker, card.key.clone()).map_or(CardRef::BuiltIn(card.id), CardRef::Remote))
    }

    fn remote(&self, tracker: TrackerKind, key: Option<String>) -> Option<Remote> {
        Some(Remote { tracker: Arc::clone(self.tracker(tracker)?), key: key? })
    }
}

/// Clients often fill an optional argument with the empty string.
pub(crate) fn given(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}
